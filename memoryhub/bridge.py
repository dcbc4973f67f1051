"""Carries HTTP requests from the event loop to Django's WSGI app, on a pool of threads."""

import asyncio
import contextvars
import io
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from a2wsgi import WSGIMiddleware
from a2wsgi.wsgi import build_environ

from memories.providers.cores import usable_cores
from memories.recall.query_vector import in_turn
from memories.store.sql import keep_index_plans
from memoryhub.afterwards import chores_held
from memoryhub.head_start import Early, HeadStart
from memoryhub.middleware import ARRIVED
from memoryhub.turns import Turns

SMALL_BODY = 64 * 1024
# These take turns, on a few threads of their own.
RECALL_PATHS = ("/v1/memories/retrieve", "/v1/context")
RECALLS_AT_ONCE = min(max(usable_cores(), 2), 4)

Answer = tuple[dict[str, Any], bytes]


class Bridge(WSGIMiddleware):
    """a2wsgi streams, which takes five trips between threads for a request. A small API call needs only one."""

    def __init__(self, app: Any, threads: int, *, take_turns: bool) -> None:
        super().__init__(app, workers=threads)
        own = ThreadPoolExecutor(RECALLS_AT_ONCE, "recall", keep_index_plans)
        self._turns: Turns[Answer] = Turns(own, spare=self.executor)
        self._take_turns, self._recalls, self._head_start = take_turns, 0, HeadStart()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        if not _is_small_call(scope):
            return await super().__call__(scope, receive, send)
        body, more = b"", True
        while more:
            message = await receive()
            if message["type"] != "http.request":  # the client has gone
                return None
            body, more = body + message.get("body", b""), message.get("more_body", False)
        environ = build_environ(scope, io.BytesIO(body))  # type: ignore[arg-type]
        if not (self._take_turns and environ["PATH_INFO"] in RECALL_PATHS):
            return await _send(send, *await self._start(environ))
        with chores_held(environ):
            start, content = await self._recall(environ, body)
            self._head_start.note(environ, start["status"])
            return await _send(send, start, content)

    async def _recall(self, environ: Any, body: bytes) -> Answer:
        environ[ARRIVED] = time.perf_counter()
        early, busy = self._head_start.offer(environ, body), self._recalls > 0
        if early and busy and not self._head_start.line_up(early):
            early = None
        answer, wake = self._turns.join(partial(contextvars.copy_context().run, self._in_turn, environ, early, busy))
        if early and not busy:
            self._head_start.embed_now(early, wake)
        else:
            wake()
        self._recalls += 1
        try:
            return await answer
        finally:
            self._recalls -= 1

    def _in_turn(self, environ: Any, early: Early | None, busy: bool) -> Answer:
        in_turn.set(busy)
        if early and (not busy or self._head_start.embed_from(early)):
            early.expect()
        return self._answer(environ)

    def _start(self, environ: Any) -> asyncio.Future[Answer]:
        context = contextvars.copy_context()
        return asyncio.get_running_loop().run_in_executor(self.executor, context.run, self._answer, environ)

    def _answer(self, environ: Any) -> Answer:
        start: dict[str, Any] = {"type": "http.response.start"}

        def start_response(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            start["status"] = int(status[:3])
            start["headers"] = [(key.encode("latin1").lower(), text.strip().encode("latin1")) for key, text in headers]

        response: Any = self.app(environ, start_response)
        try:
            return start, b"".join(response)
        finally:
            response.close()


async def _send(send: Any, start: dict[str, Any], content: bytes) -> None:
    await send(start)
    await send({"type": "http.response.body", "body": content})


def _is_small_call(scope: Any) -> bool:
    """Under `/v1`, only a GET can answer with a file."""
    if scope.get("method") != "POST" or not scope["path"].startswith("/v1/"):
        return False
    length = next((value for name, value in scope["headers"] if name == b"content-length"), b"")
    return length.isdigit() and len(length) < 10 and int(length) <= SMALL_BODY
