"""The model's reply on its way to the client, byte for byte. No thread is held while the model thinks or writes."""

import asyncio
import json
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress

import httpx
from django.db import InterfaceError, OperationalError
from django.http import StreamingHttpResponse

from memories.providers.chat import ChatError, Endpoint
from memories.providers.chat.errors import chat_error
from memories.providers.chat.relay import answer_to, parts_of
from memories.providers.faults import EndpointError, Fault
from memories.text.chat_reply import ReplyReader
from memoryhub.compat.openai.errors import error_body, refusal_of
from memoryhub.server.clients import Client
from memoryhub.server.waiting import Waiting

logger = logging.getLogger(__name__)

PASSED_HEADERS = ("content-type", "content-encoding", "retry-after", "x-should-retry", "x-ratelimit-")
MAX_ERROR_BYTES = 2**20
STORE_PAUSES = (0.5, 2.5, 5)
SHORTEST_KEY = 8  # a server that needs none is often given a word, such as "ollama"


class RelayedReply(Waiting, StreamingHttpResponse):
    """`finish` runs on the pool once the model has accepted the request, however its answer then ends."""

    def __init__(self, endpoint: Endpoint, request: httpx.Request, finish: Callable[[ReplyReader], None]) -> None:
        # nginx would otherwise hold the tokens back until its buffer was full.
        super().__init__(headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"})
        self._endpoint, self._request, self._finish = endpoint, request, finish
        self._reader: ReplyReader | None = None

    async def wait(self, client: Client) -> None:
        self._client, parts = client, self._parts()
        # Started here, the generator is closed, and the model's connection with it, even if no one ever reads on.
        await anext(parts)
        self.streaming_content = parts

    async def _parts(self) -> AsyncIterator[bytes]:
        """The first is empty, and says that the status and the headers are set."""
        streamed = begun = False
        try:
            async with answer_to(self._endpoint, self._request) as answer:
                if not answer.is_success:
                    refusal = await self._refusal(answer)
                    yield b""
                    yield refusal
                    return
                self._copy_head(answer)
                streamed, begun = "event-stream" in self["Content-Type"], True
                self._reader = reader = ReplyReader(streamed=streamed)
                yield b""
                async with aclosing(_whole_lines(answer) if streamed else parts_of(answer)) as parts:
                    async for part in parts:
                        reader.feed(part)
                        # The turn is stored before the client sees the end, so that its next request finds it.
                        end = max(part.rfind(b"data:"), 0) if reader.done else len(part)
                        yield part[:end]
                        if reader.done:
                            await self._store()
                            yield part[end:]
        except ChatError as error:
            logger.warning("A chat's model failed: %s", error.code)
            body = json.dumps(error_body(refusal_of(error))).encode()
            if not begun:
                self.status_code, self["Content-Type"] = refusal_of(error).status, "application/json"
                yield b""
                yield body
            elif not streamed:
                raise  # only a broken connection can now tell the client that the body is not whole
            elif not reader.done:
                await self._store()
                yield b"\n\ndata: " + body + b"\n\n"
        finally:
            await self._store()

    async def _refusal(self, answer: httpx.Response) -> bytes:
        if answer.status_code < 400:  # a redirect, which the client must not follow with our key
            raise chat_error(EndpointError(Fault.NOT_UNDERSTOOD, answer.status_code))
        body, key = b"".join([part async for part in parts_of(answer, MAX_ERROR_BYTES)]), self._endpoint.api_key
        logger.info("A chat's model answered HTTP %d", answer.status_code)
        self._copy_head(answer)
        return body.replace(key.encode(), b"[redacted]") if len(key) >= SHORTEST_KEY else body

    def _copy_head(self, answer: httpx.Response) -> None:
        self.status_code, self["Content-Type"] = answer.status_code, "application/json"
        for name, value in answer.headers.items():
            if name.startswith(PASSED_HEADERS):
                self[name] = value

    async def _store(self) -> None:
        """A later request will not offer this turn again, so a database that is restarting is waited for."""
        reader, self._reader = self._reader, None
        if reader is None:
            return None
        try:
            for pause in STORE_PAUSES:
                with suppress(OperationalError, InterfaceError):
                    return await self._client.run(self._finish, reader)
                await asyncio.sleep(pause)
            await self._client.run(self._finish, reader)
        except Exception:
            logger.exception("A chat's turn could not be stored")


async def _whole_lines(answer: httpx.Response) -> AsyncGenerator[bytes, None]:
    """No client acts on half a line, and after one it could not read the error that ends a broken stream."""
    begun = bytearray()
    async with aclosing(parts_of(answer)) as parts:
        async for part in parts:
            if end := max(part.rfind(b"\n"), part.rfind(b"\r")) + 1:
                yield bytes(begun) + part[:end]
                begun.clear()
            begun += part[end:]
    yield bytes(begun)
