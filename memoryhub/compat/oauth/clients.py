"""Who is asking: a client that has registered itself (RFC 7591), or one whose id is the address of its metadata."""

import json
import secrets
from dataclasses import dataclass
from typing import Annotated, Literal, get_args
from urllib.parse import urlsplit

import httpx
from django.utils.crypto import salted_hmac
from oauthlib.uri_validate import is_absolute_uri
from pydantic import AfterValidator, BaseModel, Field

from memoryhub.compat.oauth import tokens
from tenants.outbound import guarded_client

AuthMethod = Literal["none", "client_secret_post", "client_secret_basic"]
AUTH_METHODS = get_args(AuthMethod)
FETCH_SECONDS = 5
MAX_METADATA_BYTES = 64 * 1024
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
# A browser acts on these itself, and hands them to no app.
_BROWSERS_OWN = ("javascript", "vbscript", "data", "file", "blob", "about", "ftp", "ws", "wss")


def _safe_redirect(uri: str) -> str:
    parts = urlsplit(uri)
    if not (is_absolute_uri(uri) and uri.isprintable()) or "@" in parts.netloc or parts.scheme in _BROWSERS_OWN:
        raise ValueError("give an absolute address with no fragment and no user name")
    if (parts.scheme == "http" and parts.hostname not in _LOOPBACK) or (parts.scheme == "https" and not parts.hostname):
        raise ValueError("use https, an app's own scheme, or http on this computer")
    return uri


class Metadata(BaseModel):
    """The members that matter here. Any others are ignored."""

    client_name: str | None = Field(None, max_length=200)
    redirect_uris: list[Annotated[str, Field(max_length=500), AfterValidator(_safe_redirect)]] = Field(
        min_length=1, max_length=10
    )


class Registration(Metadata):
    token_endpoint_auth_method: AuthMethod | None = None


@dataclass(frozen=True)
class Client:
    client_id: str
    name: str = ""
    redirect_uris: tuple[str, ...] = ()
    secret: str = ""

    def redirects_to(self, uri: str) -> bool:
        return uri in self.redirect_uris or (
            _is_safe(uri) and _on_any_port(uri) in map(_on_any_port, self.redirect_uris)
        )


def register(asked: Registration) -> Client:
    """The id itself holds the registration, so that strangers can't fill a table."""
    has_secret = asked.token_endpoint_auth_method not in (None, "none")
    claims = {"name": asked.client_name, "uris": asked.redirect_uris, "secret": has_secret, "n": secrets.token_hex(8)}
    client = registered_client(tokens.sign("client", **claims))
    assert client
    return client


def registered_client(client_id: str) -> Client | None:
    if not (claims := tokens.claims_of("client", client_id)):
        return None
    secret = salted_hmac("memoryhub.oauth.secret", client_id, algorithm="sha256").hexdigest() * claims["secret"]
    return Client(client_id, _shown(claims["name"]), tuple(claims["uris"]), secret)


def is_address(client_id: str) -> bool:
    return client_id.startswith("https://") and "/" in client_id.removeprefix("https://").rstrip("/")


def fetched_client(client_id: str) -> Client | None:
    """Through the outbound guard, and only for a person who has signed in."""
    try:
        with guarded_client(timeout=FETCH_SECONDS) as http:
            reply = http.get(client_id, headers={"Accept": "application/json"})
        document = (
            json.loads(reply.content) if reply.status_code == 200 and len(reply.content) <= MAX_METADATA_BYTES else None
        )
        metadata = Metadata.model_validate(document)
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, RecursionError):
        return None
    if not document or document.get("client_id") != client_id:
        return None
    return Client(client_id, _shown(metadata.client_name), tuple(metadata.redirect_uris))


def _shown(name: str | None) -> str:
    return "".join(filter(str.isprintable, name or ""))


def _is_safe(uri: str) -> bool:
    try:
        return bool(_safe_redirect(uri))
    except ValueError:
        return False


def _on_any_port(uri: str) -> object:
    """An app on the person's own computer listens on whichever port is free (RFC 8252)."""
    parts = urlsplit(uri)
    return (parts.hostname, parts.path, parts.query) if parts.scheme == "http" else uri
