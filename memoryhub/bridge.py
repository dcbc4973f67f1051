"""Carries HTTP requests from the event loop to Django's WSGI app, on a pool of threads."""

import asyncio
import contextvars
import io
from typing import Any

from a2wsgi import WSGIMiddleware
from a2wsgi.wsgi import build_environ

SMALL_BODY = 64 * 1024


class Bridge(WSGIMiddleware):
    """a2wsgi streams, which takes five trips between threads for a request. A small API call needs only one."""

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
        start, content = await asyncio.get_running_loop().run_in_executor(
            self.executor, contextvars.copy_context().run, self._answer, environ
        )
        await send(start)
        return await send({"type": "http.response.body", "body": content})

    def _answer(self, environ: Any) -> tuple[dict[str, Any], bytes]:
        start: dict[str, Any] = {"type": "http.response.start"}

        def start_response(status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
            start["status"] = int(status[:3])
            start["headers"] = [(key.encode("latin1").lower(), text.strip().encode("latin1")) for key, text in headers]

        response: Any = self.app(environ, start_response)
        try:
            return start, b"".join(response)
        finally:
            response.close()


def _is_small_call(scope: Any) -> bool:
    """Under `/v1`, only a GET can answer with a file."""
    if scope.get("method") != "POST" or not scope["path"].startswith("/v1/"):
        return False
    length = next((value for name, value in scope["headers"] if name == b"content-length"), b"")
    return length.isdigit() and len(length) < 10 and int(length) <= SMALL_BODY
