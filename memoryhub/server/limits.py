"""ASGI middleware that bounds what one client can hold: connections, bytes of request bodies, and time spent idle."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings

from memories.transfer import limits as import_limits
from memoryhub.api.problems import problem_response
from memoryhub.compat.openai.errors import error_response
from memoryhub.server.clients import Client
from memoryhub.server.identity import identify
from tenants.errors import Refusal, TimedOut, TooLarge, TooMany

logger = logging.getLogger(__name__)

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

MAX_CONNECTIONS = {"http": 500, "websocket": 1000}
STALL_SECONDS = 60
MAX_BODY: int = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
# A chat's history comes whole at each turn, with its pictures.
CHAT_PATH, MAX_CHAT_BODY = "/openai/v1/chat/completions", 50 * import_limits.MIB
# Of all the bodies that a client has in progress, which wait in temporary files.
MAX_BYTES, MAX_ANONYMOUS_BYTES = 2 * import_limits.FILE_BYTES, 10 * MAX_BODY


class ClientLimits:
    """Puts the `Client` in the scope, as `memoryhub.client`, and whether it is `memoryhub.identified`."""

    def __init__(self, app: Callable[[Message, Receive, Send], Awaitable[None]]) -> None:
        self.app = app

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        kind = scope["type"]
        if kind not in MAX_CONNECTIONS:
            return await self.app(scope, receive, send)
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        client, anonymous = await identify(scope, headers)
        scope = scope | {"memoryhub.client": client, "memoryhub.identified": not anonymous}
        is_chat = scope["path"] == CHAT_PATH
        exchange = _Exchange(client, anonymous, headers, receive, send, MAX_CHAT_BODY if is_chat else MAX_BODY)
        client.connections[kind] += 1
        try:
            if client.connections[kind] > MAX_CONNECTIONS[kind]:
                raise TooMany(f"A client may have {MAX_CONNECTIONS[kind]} requests in progress.", retry_after=1)
            if kind == "websocket":  # uvicorn's pings end one that stalls
                return await self.app(scope, receive, send)
            exchange.check_size(int(headers.get("content-length", 0)))
            return await self.app(scope, exchange.receive, exchange.send)
        except Refusal as refusal:
            logger.info("A request was refused before it reached a view: %s", refusal.code)
            if kind == "websocket":
                return await send({"type": "websocket.close"})
            return await _refuse(refusal, send, is_chat)
        finally:
            client.connections[kind] -= 1
            client.body_bytes -= exchange.received


class _Exchange:
    """One request's messages. Django reads the whole body before any view checks a key, so the size is bounded here."""

    def __init__(
        self,
        client: Client,
        anonymous: Refusal | None,
        headers: dict[str, str],
        receive: Receive,
        send: Send,
        most: int,
    ) -> None:
        self._client, self._anonymous, self._receive, self._send = client, anonymous, receive, send
        self._is_upload = headers.get("content-type", "").startswith("multipart/")
        self._most, self._more_body = most, True
        self.received = 0

    def check_size(self, size: int) -> None:
        if size > self._most and not self._is_upload:
            raise TooLarge(f"The body is larger than the limit of {self._most // import_limits.MIB} MB.")
        if size > MAX_BODY and self._anonymous:
            raise self._anonymous
        if size > import_limits.FILE_BYTES + import_limits.MIB:
            raise TooLarge(f"file: larger than the limit of {import_limits.FILE_BYTES // import_limits.GIB} GiB.")

    async def receive(self) -> Message:
        if not self._more_body:  # Django now listens for a disconnect, for as long as the reply takes
            return await self._receive()
        try:
            async with asyncio.timeout(STALL_SECONDS):
                message = await self._receive()
        except TimeoutError:
            raise TimedOut(f"No more of the body arrived for {STALL_SECONDS} seconds.") from None
        self._more_body, size = message.get("more_body", False), len(message.get("body", b""))
        self.received += size
        self._client.body_bytes += size
        self.check_size(self.received)
        if size and self._client.body_bytes > (MAX_ANONYMOUS_BYTES if self._anonymous else MAX_BYTES):
            raise TooMany("This client is sending too much at once. Wait for its other requests.", retry_after=5)
        return message

    async def send(self, message: Message) -> None:
        try:
            async with asyncio.timeout(STALL_SECONDS):
                await self._send(message)
        except TimeoutError:
            raise asyncio.CancelledError from None  # Django takes it for a disconnect, and closes the response


async def _refuse(refusal: Refusal, send: Send, is_chat: bool) -> None:
    response = error_response(refusal) if is_chat else problem_response(refusal)
    if isinstance(refusal, TimedOut):
        response["Connection"] = "close"
    headers = [(name.encode(), value.encode()) for name, value in response.items()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": response.content})
