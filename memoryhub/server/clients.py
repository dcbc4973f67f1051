"""Who a connection is counted against, and each client's share of the threads that run Django."""

import asyncio
import hashlib
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from channels.db import database_sync_to_async
from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.core.cache.backends.locmem import LocMemCache
from django.db import Error as DatabaseError
from django.http import parse_cookie

from memoryhub.api.problems import refusal_for
from memoryhub.compat.oauth import tokens
from memoryhub.middleware import PROBES
from tenants.errors import Refusal, Unauthenticated
from tenants.keys import authenticate
from tenants.operator_keys import authenticate_operator, is_operator_secret

T = TypeVar("T")
THREADS_PER_CLIENT = max(settings.WEB_THREADS * 3 // 4, 1)

# Each thread keeps its database connection, so this bounds those too.
_pool = ThreadPoolExecutor(settings.WEB_THREADS, "web")
# Clients' names by a hash of their credentials. This grants no access: every view checks the credentials itself.
_names = LocMemCache("clients", {"TIMEOUT": 300, "OPTIONS": {"MAX_ENTRIES": 10_000}})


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


async def identify(scope: dict[str, Any], headers: dict[str, str]) -> tuple[Client, Refusal | None]:
    """The client, and, if it is known only by its address, why."""
    if scope["path"] in PROBES:
        return _named("probes"), Unauthenticated("A probe takes no upload.")
    address = (scope.get("client") or [""])[0]
    secret = headers.get("authorization", "").strip().partition(" ")[2].strip()
    session_key = "" if secret else parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME, "")
    if not (secret or session_key):
        return _named(f"address {address}"), Unauthenticated("Send an API key as `Authorization: Bearer KEY`.")
    digest = hashlib.sha256(f"{secret}\n{session_key}".encode()).hexdigest()
    if (name := _names.get(digest)) is None:
        try:
            name = await _named(f"lookups for {address}").run(_look_up, secret, session_key)
        except (Refusal, DatabaseError) as error:
            return _named(f"address {address}"), refusal_for(error)
        _names.set(digest, name)
    return _named(name), None


def _look_up(secret: str, session_key: str) -> str:
    if is_operator_secret(secret):
        return f"operator {authenticate_operator(secret).id}"
    if secret.startswith(tokens.ACCESS_PREFIX):
        return f"tenant {tokens.key_behind(tokens.claims_of('access', secret)).tenant_id}"
    if secret:
        return f"tenant {authenticate(secret).tenant_id}"
    if user_id := import_module(settings.SESSION_ENGINE).SessionStore(session_key).get(SESSION_KEY):
        return f"staff {user_id}"
    raise Unauthenticated("Sign in first.")


def _named(name: str) -> Client:
    return _clients.get(name) or _clients.setdefault(name, Client())
