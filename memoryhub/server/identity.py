"""Who a connection is counted against."""

import hashlib
from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.core.cache.backends.locmem import LocMemCache
from django.db import Error as DatabaseError
from django.http import parse_cookie

from memoryhub.api.problems import refusal_for
from memoryhub.compat.oauth import tokens
from memoryhub.middleware import PROBES
from memoryhub.server.clients import Client, client_named
from tenants.errors import Refusal, Unauthenticated
from tenants.keys import authenticate
from tenants.operator_keys import authenticate_operator, is_operator_secret

# Clients' names by a hash of their credentials. This grants no access: every view checks the credentials itself.
_names = LocMemCache("clients", {"TIMEOUT": 300, "OPTIONS": {"MAX_ENTRIES": 10_000}})


async def identify(scope: dict[str, Any], headers: dict[str, str]) -> tuple[Client, Refusal | None]:
    """The client, and, if it is known only by its address, why."""
    if scope["path"] in PROBES:
        return client_named("probes"), Unauthenticated("A probe takes no upload.")
    address = (scope.get("client") or [""])[0]
    secret = headers.get("authorization", "").strip().partition(" ")[2].strip()
    session_key = "" if secret else parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME, "")
    if not (secret or session_key):
        return client_named(f"address {address}"), Unauthenticated("Send an API key as `Authorization: Bearer KEY`.")
    digest = hashlib.sha256(f"{secret}\n{session_key}".encode()).hexdigest()
    if (name := _names.get(digest)) is None:
        try:
            name = await client_named(f"lookups for {address}").run(_look_up, secret, session_key)
        except (Refusal, DatabaseError) as error:
            return client_named(f"address {address}"), refusal_for(error)
        _names.set(digest, name)
    return client_named(name), None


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
