"""What oauthlib asks of us: who a client is, what a code or a token stands for, and issuing new ones."""

import base64
from typing import Any
from urllib.parse import unquote, urlsplit
from uuid import UUID, uuid4

from django.http import HttpRequest
from django.utils.crypto import constant_time_compare
from oauthlib import oauth2
from oauthlib.common import Request

from audit.actor import Actor
from memories.models.connection import Connection
from memories.privacy.connections import connect, renew
from memories.privacy.policy import OAuthPolicy
from memoryhub.compat.oauth import clients, tokens
from memoryhub.links import public_url
from tenants.encryption import digest_of
from tenants.errors import Refusal
from tenants.keys import revoke_key
from tenants.models import Tenant
from tenants.scope import current_tenant, tenant_scope

BASIC_SCOPES = ["read", "write"]
SCOPES = [*BASIC_SCOPES, "erase"]
ACCESS_SECONDS = 3600


class InvalidTarget(oauth2.OAuth2Error):
    error = "invalid_target"


def destination_of(redirect_uri: str) -> str:
    """What a person is told of where their consent goes. Unlike the client's name, it can't be made up."""
    parts = urlsplit(redirect_uri)
    return (parts.hostname or "") if parts.scheme in ("http", "https") else f"{parts.scheme}://"


def _mark(client_id: str) -> str:
    return digest_of(client_id)[:32]


class Validator(oauth2.RequestValidator):
    """One for each request. `claims` are those of the code or refresh token that it presents."""

    def __init__(self, issuer: str) -> None:
        self.issuer = issuer
        self.claims: dict[str, Any] = {}

    def validate_client_id(self, client_id: str, request: Request) -> bool:
        find = clients.fetched_client if clients.is_address(client_id) else clients.registered_client
        request.client = find(client_id)
        return request.client is not None

    def validate_redirect_uri(self, client_id: str, redirect_uri: str, request: Request) -> bool:
        return request.client.redirects_to(redirect_uri)

    def get_default_redirect_uri(self, client_id: str, request: Request) -> str | None:
        uris = request.client.redirect_uris or [self.claims.get("redirect_uri")]
        return uris[0] if len(uris) == 1 else None

    def validate_response_type(self, client_id: str, response_type: str, client: Any, request: Request) -> bool:
        if request.code_challenge and request.code_challenge_method != "S256":
            raise oauth2.InvalidRequestError("code_challenge_method must be S256.", request=request)
        if not (request.code_challenge or "").isascii():
            raise oauth2.InvalidRequestError("code_challenge must be in base64url.", request=request)
        self._check_resource(request)
        return response_type == "code"

    def is_pkce_required(self, client_id: str, request: Request) -> bool:
        return True

    def get_default_scopes(self, client_id: str, request: Request) -> list[str]:
        return BASIC_SCOPES

    def validate_scopes(self, client_id: str, scopes: list[str], client: Any, request: Request) -> bool:
        """Clients add scopes of their own, such as `offline_access`. The token's reply says which were granted."""
        request.scopes = [scope for scope in SCOPES if scope in scopes] or BASIC_SCOPES
        return True

    def save_authorization_code(self, client_id: str, code: dict[str, str], request: Request) -> None:
        code["iss"] = self.issuer
        code["code"] = tokens.sign(
            "code",
            connection=str(uuid4()),
            tenant=str(current_tenant().id),
            person=str(request.user.id),
            client=_mark(client_id),
            name=f"{request.client.name[:100]} ({destination_of(request.redirect_uri)})".strip(),
            scopes=request.scopes,
            redirect_uri=request.redirect_uri,
            challenge=request.code_challenge,
        )

    def authenticate_client(self, request: Request) -> bool:
        """A client with no secret only names itself: its code is bound to it, and PKCE proves that it asked."""
        client_id, secret = _basic_credentials(request) or (request.client_id or "", request.client_secret or "")
        client = clients.Client(client_id) if clients.is_address(client_id) else clients.registered_client(client_id)
        if client is None or (client.secret and not constant_time_compare(client.secret, secret)):
            return False
        request.client, request.client_id = client, client_id
        return True

    def validate_grant_type(self, client_id: str, grant_type: str, client: Any, request: Request) -> bool:
        self._check_resource(request)
        return grant_type in ("authorization_code", "refresh_token")

    def validate_code(self, client_id: str, code: str, client: Any, request: Request) -> bool:
        return self._accept("code", code, request)

    def get_code_challenge(self, code: str, request: Request) -> str:
        return self.claims["challenge"]

    def get_code_challenge_method(self, code: str, request: Request) -> str:
        return "S256"

    def confirm_redirect_uri(self, client_id: str, code: str, redirect_uri: str, client: Any, request: Request) -> bool:
        return redirect_uri == self.claims["redirect_uri"]

    def invalidate_authorization_code(self, client_id: str, code: str, request: Request) -> None:
        """Making its connection has used it up."""

    def validate_refresh_token(self, refresh_token: str, client: Any, request: Request) -> bool:
        return self._accept("refresh", refresh_token, request)

    def get_original_scopes(self, refresh_token: str, request: Request) -> list[str]:
        return self.claims["scopes"]

    def is_within_original_scope(self, request_scopes: list[str], refresh_token: str, request: Request) -> bool:
        """A client may ask again for what it asked at first, and gets no more than it was granted."""
        request.scopes = [scope for scope in self.claims["scopes"] if scope in request_scopes]
        return bool(request.scopes)

    def save_bearer_token(self, token: dict[str, Any], request: Request) -> None:
        connection = self._renewed() if "generation" in self.claims else self._connected()
        if connection is None:
            raise oauth2.InvalidGrantError("Sign in again.", request=request)
        common = {"key": str(connection.key_id), "client": self.claims["client"]}
        token["access_token"] = tokens.sign("access", **common, scopes=request.scopes)
        token["refresh_token"] = tokens.sign(
            "refresh", **common, scopes=self.claims["scopes"], generation=connection.generation
        )

    def revoke_token(self, token: str, token_type_hint: str | None, request: Request) -> None:
        """Either token ends the whole connection."""
        if self._accept("refresh", token, request) or self._accept("access", token, request):
            try:
                key = tokens.key_behind(self.claims)
            except Refusal:
                return
            revoke_key(Actor("key", str(key.id)), key.tenant, key.id)

    def _accept(self, kind: str, token: str, request: Request) -> bool:
        self.claims = tokens.claims_of(kind, token)
        request.scopes = self.claims.get("scopes")
        return self.claims.get("client") == _mark(request.client.client_id)

    def _check_resource(self, request: Request) -> None:
        """A token is for `/mcp` alone (RFC 8707)."""
        named = [
            value for name, value in [*request.uri_query_params, *(request.decoded_body or ())] if name == "resource"
        ]
        if any(value.lower().rstrip("/").removesuffix("/mcp") != self.issuer.lower() for value in named if value):
            raise InvalidTarget(f"The resource is {self.issuer}/mcp.", request=request)

    def _connected(self) -> Connection | None:
        claims = self.claims
        if (tenant := Tenant.objects.filter(id=claims["tenant"], suspended=False).first()) is None:
            return None
        with tenant_scope(tenant):
            if not OAuthPolicy.current().enabled:
                return None
            return connect(UUID(claims["connection"]), UUID(claims["person"]), claims["scopes"], claims["name"])

    def _renewed(self) -> Connection | None:
        try:
            key = tokens.key_behind(self.claims)
        except Refusal:
            return None
        with tenant_scope(key.tenant):
            return renew(key, self.claims["generation"])


def _basic_credentials(request: Request) -> tuple[str, str] | None:
    scheme, _, encoded = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return None
    try:
        client_id, _, secret = base64.b64decode(encoded).decode().partition(":")
    except ValueError:
        return "", ""
    return unquote(client_id), unquote(secret)


def server_for(request: HttpRequest) -> oauth2.WebApplicationServer:
    return oauth2.WebApplicationServer(Validator(public_url(request)), token_expires_in=ACCESS_SECONDS)
