"""Each client's share of the threads that run Django."""

import asyncio
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from channels.db import database_sync_to_async
from django.conf import settings

T = TypeVar("T")
THREADS_PER_CLIENT = max(settings.WEB_THREADS * 3 // 4, 1)

# Each thread keeps its database connection, so this bounds those too.
_pool = ThreadPoolExecutor(settings.WEB_THREADS, "web")


class Client:
    """A tenant, an operator key, a signed-in member of staff, or an address that shows no valid credentials."""

    def __init__(self) -> None:
        self.connections: Counter[str] = Counter()  # by ASGI's scope type
        self.body_bytes = 0
        self._threads = asyncio.Semaphore(THREADS_PER_CLIENT)

    async def run(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call it on the pool, once this client has a thread to spare."""
        call = database_sync_to_async(function, thread_sensitive=False, executor=_pool)
        async with self._threads:
            running = asyncio.ensure_future(call(*arguments))
            try:
                return await asyncio.shield(running)
            except asyncio.CancelledError:
                # The client has gone, but a thread can't be stopped. It counts until it is free.
                await asyncio.wait([running])
                raise


_clients: WeakValueDictionary[str, Client] = WeakValueDictionary()


def client_named(name: str) -> Client:
    return _clients.get(name) or _clients.setdefault(name, Client())
