"""Who may listen. A socket's credentials are checked when it opens and again before anything is sent."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any
from urllib.parse import parse_qsl, urlsplit
from uuid import UUID

from django.conf import settings
from django.contrib.auth import get_user
from django.http import HttpRequest
from django.http.request import split_domain_port, validate_host

from tenants.errors import Forbidden, Unauthenticated
from tenants.keys import authenticate
from tenants.models import Membership, Scope, Tenant
from tenants.scope import tenant_scope
from tenants.sign_in.policy import missing_step


@dataclass(frozen=True)
class Audience:
    """`subject_id` confines a bound key to the events of its own user or agent."""

    tenant: Tenant
    subject_id: UUID | None = None


def admit(scope: dict[str, Any]) -> Audience:
    headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
    if not validate_host(split_domain_port(headers.get("host", ""))[0], settings.ALLOWED_HOSTS):
        raise Forbidden("This server does not answer to that host name.")
    origin = headers.get("origin")
    if origin is not None and not _is_ours(origin, headers.get("host", "")):
        raise Forbidden("The page that opened this socket is on another site.")
    if "authorization" in headers:
        return _by_key(headers["authorization"])
    # A browser always names its origin, and cookies are for browsers only.
    if origin is None:
        raise Unauthenticated("Send an API key.")
    slug = dict(parse_qsl(scope["query_string"].decode("latin-1"))).get("tenant")
    return _by_session(scope["cookies"].get(settings.SESSION_COOKIE_NAME), slug)


def _is_ours(origin: str, host: str) -> bool:
    try:
        return origin in settings.CSRF_TRUSTED_ORIGINS or urlsplit(origin).netloc == host != ""
    except ValueError:
        return False


def _by_key(authorization: str) -> Audience:
    scheme, _, secret = authorization.partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthenticated("Send the API key as a bearer token.")
    key = authenticate(secret.strip())
    if Scope.READ not in key.scopes:
        raise Forbidden("This needs a key with the read scope.")
    return Audience(key.tenant, key.subject_id)


def _by_session(session_key: str | None, slug: str | None) -> Audience:
    # The session is loaded afresh, so that signing out or changing the password ends the socket too.
    request = HttpRequest()
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(session_key)
    user = get_user(request)
    if user.pk is None:
        raise Unauthenticated("Sign in first.")
    memberships = Membership.objects.filter(user_id=user.pk, tenant__suspended=False)
    matching = [each for each in memberships.select_related("tenant") if slug in (None, each.tenant.slug)]
    if len(matching) != 1:
        raise Forbidden("Name one of your tenants with ?tenant=SLUG.")
    with tenant_scope(matching[0].tenant):
        if missing_step(request, user):
            raise Forbidden("This session has not signed in as the tenant requires.")
    return Audience(matching[0].tenant)
