"""The two clients. They differ only in how they wait."""

import asyncio
import itertools
import os
import time
from collections.abc import AsyncIterator, Awaitable, Iterator
from typing import Any, Self

import httpx

from memoryhub_client.calls import Call, Outcome, pause_before_retry, reply_of
from memoryhub_client.errors import JobFailed, MemoryhubError
from memoryhub_client.fields import Json
from memoryhub_client.routes import Routes

PAGE = 200


def _http_options(url: str | None, api_key: str | None, timeout: float) -> dict[str, Any]:
    api_key = api_key or os.environ.get("MEMORYHUB_API_KEY")
    if not api_key:
        raise MemoryhubError("Pass api_key, or set MEMORYHUB_API_KEY.")
    url = url or os.environ.get("MEMORYHUB_URL", "http://127.0.0.1:8000")
    return {"base_url": url, "headers": {"Authorization": f"Bearer {api_key}"}, "timeout": timeout}


def _pauses(timeout: float) -> Iterator[float]:
    """How long to wait before each look at a job."""
    deadline = time.monotonic() + timeout
    yield 0
    for look in itertools.count():
        if time.monotonic() > deadline:
            return
        yield min(0.05 * (look + 1), 1)


def _succeeded(job: Json) -> bool:
    if job["status"] == "failed":
        raise JobFailed(job)
    return bool(job["status"] == "succeeded")


def _job_id(started: Json | str) -> str:
    return started if isinstance(started, str) else started["job_id"]


class Memoryhub(Routes[Json, Iterator[Json]]):
    """`url` and `api_key` default to MEMORYHUB_URL and MEMORYHUB_API_KEY. Safe to share between threads."""

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, timeout: float = 60, retries: int = 4
    ) -> None:
        self.http = httpx.Client(**_http_options(url, api_key, timeout))
        self.retries = retries

    def send(self, call: Call) -> Json:
        request, tries = call.request(self.http), 0
        while True:
            tries += 1
            try:
                outcome: Outcome = self.http.send(request)
            except httpx.TransportError as error:
                outcome = error
            if (pause := pause_before_retry(outcome, tries, self.retries)) is None:
                return reply_of(outcome)
            time.sleep(pause)

    def items(self, path: str, **query: Any) -> Iterator[Json]:
        query = {"limit": PAGE, **query}
        while True:
            page = self.send(Call("GET", path, query=query))
            yield from page["items"]
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

    def wait(self, started: Json | str, *, timeout: float = 300) -> Json:
        """The finished job, given a reply that names it or its id. Raises `JobFailed` or `TimeoutError`."""
        for pause in _pauses(timeout):
            time.sleep(pause)
            if _succeeded(job := self.job(_job_id(started))):
                return job
        raise TimeoutError(f"Job {_job_id(started)} has not finished.")

    def close(self) -> None:
        self.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncMemoryhub(Routes[Awaitable[Json], AsyncIterator[Json]]):
    """`Memoryhub`, with each call awaited and each list read with `async for`."""

    def __init__(
        self, url: str | None = None, api_key: str | None = None, *, timeout: float = 60, retries: int = 4
    ) -> None:
        self.http = httpx.AsyncClient(**_http_options(url, api_key, timeout))
        self.retries = retries

    async def send(self, call: Call) -> Json:
        request, tries = call.request(self.http), 0
        while True:
            tries += 1
            try:
                outcome: Outcome = await self.http.send(request)
            except httpx.TransportError as error:
                outcome = error
            if (pause := pause_before_retry(outcome, tries, self.retries)) is None:
                return reply_of(outcome)
            await asyncio.sleep(pause)

    async def items(self, path: str, **query: Any) -> AsyncIterator[Json]:
        query = {"limit": PAGE, **query}
        while True:
            page = await self.send(Call("GET", path, query=query))
            for item in page["items"]:
                yield item
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

    async def wait(self, started: Json | str, *, timeout: float = 300) -> Json:
        for pause in _pauses(timeout):
            await asyncio.sleep(pause)
            if _succeeded(job := await self.job(_job_id(started))):
                return job
        raise TimeoutError(f"Job {_job_id(started)} has not finished.")

    async def close(self) -> None:
        await self.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
