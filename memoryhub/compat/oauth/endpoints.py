"""What an assistant calls with no person present: discovery, registration, and getting and revoking tokens."""

from collections.abc import Callable
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST, require_safe
from oauthlib.oauth2 import OAuth2Error
from pydantic import ValidationError

from memoryhub.compat.oauth import clients
from memoryhub.compat.oauth.server import BASIC_SCOPES, SCOPES, server_for
from memoryhub.links import public_url

GRANT_TYPES = ["authorization_code", "refresh_token"]


def challenge_for(request: HttpRequest, error: str = "", scope: str = " ".join(BASIC_SCOPES)) -> str:
    """The `WWW-Authenticate` header, from which a client learns where to sign in."""
    fields = {"error": error, "resource_metadata": public_url(request, reverse("oauth:resource")), "scope": scope}
    return "Bearer " + ", ".join(f'{name}="{value}"' for name, value in fields.items() if value)


@require_safe
def resource_metadata(request: HttpRequest) -> HttpResponse:
    """RFC 9728."""
    issuer = public_url(request)
    return JsonResponse(
        {
            "resource": f"{issuer}/mcp",
            "resource_name": "memoryhub",
            "authorization_servers": [issuer],
            "scopes_supported": BASIC_SCOPES,
            "bearer_methods_supported": ["header"],
        }
    )


@require_safe
def server_metadata(request: HttpRequest) -> HttpResponse:
    """RFC 8414."""
    issuer, endpoints = public_url(request), ("authorization", "token", "registration", "revocation")
    return JsonResponse(
        {
            "issuer": issuer,
            **{f"{name}_endpoint": issuer + reverse(f"oauth:{name}") for name in endpoints},
            "scopes_supported": SCOPES,
            "response_types_supported": ["code"],
            "response_modes_supported": ["query"],
            "grant_types_supported": GRANT_TYPES,
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": clients.AUTH_METHODS,
            "revocation_endpoint_auth_methods_supported": clients.AUTH_METHODS,
            "client_id_metadata_document_supported": True,
            "authorization_response_iss_parameter_supported": True,
        }
    )


@csrf_exempt
@never_cache
@require_POST
def register(request: HttpRequest) -> HttpResponse:
    try:
        asked = clients.Registration.model_validate_json(request.body)
    except ValidationError as error:
        first = error.errors()[0]
        field = str(first["loc"][0]) if first["loc"] else "body"
        code = "invalid_redirect_uri" if field == "redirect_uris" else "invalid_client_metadata"
        return _error(code, f"{field}: {first['msg']}.")
    client = clients.register(asked)
    reply = {"token_endpoint_auth_method": "none", **asked.model_dump(exclude_none=True), "client_id": client.client_id}
    reply |= {"client_secret": client.secret, "client_secret_expires_at": 0} if client.secret else {}
    return JsonResponse(reply | {"grant_types": GRANT_TYPES, "response_types": ["code"]}, status=201)


@csrf_exempt
@require_POST
def token(request: HttpRequest) -> HttpResponse:
    return _answer(request, server_for(request).create_token_response)


@csrf_exempt
@require_POST
def revoke(request: HttpRequest) -> HttpResponse:
    return _answer(request, server_for(request).create_revocation_response)


def _answer(request: HttpRequest, endpoint: Callable[..., tuple[dict[str, str], str, int]]) -> HttpResponse:
    form = urlencode(list(request.POST.lists()), doseq=True)
    given = {"Authorization": request.headers.get("Authorization", "")}
    try:
        headers, body, status = endpoint(public_url(request, request.path), "POST", form, given)
    except OAuth2Error as error:
        return _error(error.error, error.description, error.status_code)
    return HttpResponse(body, status=status, headers=headers)


def _error(code: str, description: str, status: int = 400) -> HttpResponse:
    return JsonResponse({"error": code, "error_description": description}, status=status)
