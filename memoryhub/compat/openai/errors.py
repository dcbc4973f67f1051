"""Errors in the shape that OpenAI's clients read."""

from typing import Any

from django.http import JsonResponse

from memories.providers.chat import ChatError
from memoryhub.api.problems import refusal_with
from tenants.errors import Refusal

_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}
_STATUSES = {"model_token_cap": 429, "model_timeout": 504}


def error_body(refusal: Refusal) -> dict[str, Any]:
    kind = _TYPES.get(refusal.status, "invalid_request_error" if refusal.status < 500 else "server_error")
    return {"error": {"message": refusal.detail, "type": kind, "param": None, "code": refusal.code}}


def error_response(refusal: Refusal) -> JsonResponse:
    headers = {} if refusal.retry_after is None else {"Retry-After": str(refusal.retry_after)}
    return JsonResponse(error_body(refusal), status=refusal.status, headers=headers)


def refusal_of(error: ChatError) -> Refusal:
    return refusal_with(_STATUSES.get(error.code, 502), str(error), error.code)
