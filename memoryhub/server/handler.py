"""Django's ASGI handler, with the middleware and the view run on the thread pool.

The event loop reads each body and sends each reply, so a slow client holds no thread of the pool. Left to itself,
Django would run every request on a new thread, with a new database connection and no bound on either.
"""

import os
from collections.abc import AsyncIterator, Iterator
from typing import IO, Any

from asgiref.sync import sync_to_async
from django.core.handlers.asgi import ASGIHandler
from django.core.signals import request_started
from django.db import close_old_connections, reset_queries

from memoryhub.server.waiting import Waiting

# The pool sees to its own connections. These would start a thread for each request, to look at that thread's.
for _receiver in (close_old_connections, reset_queries):
    request_started.disconnect(_receiver)


class PooledHandler(ASGIHandler):
    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async=False)

    def create_request(self, scope: Any, body_file: IO[bytes]) -> Any:
        request, error = super().create_request(scope, body_file)
        if request and "HTTP_TRANSFER_ENCODING" in request.META:  # parsers read a body of no stated length as empty
            request.META["CONTENT_LENGTH"] = str(body_file.seek(0, os.SEEK_END))
            body_file.seek(0)
        return request, error

    async def get_response_async(self, request: Any) -> Any:
        client = request.scope["memoryhub.client"]
        response: Any = await client.run(self.get_response, request)
        if isinstance(response, Waiting):
            await response.wait(client)
        if response.streaming and not response.is_async:  # Django would read all of it into memory first
            response.streaming_content = _part_by_part(response.streaming_content)
        return response


async def _part_by_part(parts: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Each part is made on a thread of the request's own, outside the pool and outside any tenant's scope."""
    while (part := await sync_to_async(lambda: next(parts, None))()) is not None:
        yield part
