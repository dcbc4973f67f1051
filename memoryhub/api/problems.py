"""Errors as RFC 9457 problems."""

import logging
from http import HTTPStatus
from typing import Any

from django.core.exceptions import RequestDataTooBig, SuspiciousOperation
from django.db import InterfaceError, OperationalError
from django.http import Http404, JsonResponse, UnreadablePostError
from rest_framework import exceptions

from tenants.errors import Invalid, NotFound, Refusal, TooLarge, Unavailable

logger = logging.getLogger(__name__)

MAX_CAUSES = 5


def problem_of(refusal: Refusal) -> dict[str, Any]:
    return {
        "type": "about:blank",
        "title": HTTPStatus(refusal.status).phrase,
        "status": refusal.status,
        "code": refusal.code,
        "detail": refusal.detail.encode(errors="backslashreplace").decode(),
    }


def problem_response(refusal: Refusal) -> JsonResponse:
    response = JsonResponse(
        problem_of(refusal),
        status=refusal.status,
        content_type="application/problem+json",
        json_dumps_params={"ensure_ascii": False},
    )
    if refusal.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    if refusal.retry_after is not None:
        response["Retry-After"] = str(refusal.retry_after)
    return response


def refusal_for(error: BaseException) -> Refusal:
    """What to tell the caller about any error. One that is our own fault is logged."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, exceptions.ValidationError):
        return Invalid(" ".join(_causes(error.detail)[:MAX_CAUSES]))
    if isinstance(error, exceptions.APIException):
        return refusal_with(error.status_code, str(error.detail), error.default_code)
    if isinstance(error, Http404):
        return NotFound("There is nothing at this address.")
    if isinstance(error, RequestDataTooBig):
        return TooLarge("The request is too large.")
    if isinstance(error, SuspiciousOperation | UnreadablePostError):
        return Invalid(f"The request could not be read ({type(error).__name__}).")
    if isinstance(error, OperationalError | InterfaceError):
        logger.warning("The database did not serve a request: %s", type(error.__cause__ or error).__name__)
        return Unavailable("The database is unavailable. Try again shortly.", "database_unavailable", retry_after=2)
    logger.error("A request failed", exc_info=error)
    return refusal_with(500, "The server failed. Its log says where.", "internal_error")


def refusal_with(status: int, detail: str, code: str) -> Refusal:
    refusal = Refusal(detail, code)
    refusal.status = status
    return refusal


def _causes(detail: Any, path: str = "") -> list[str]:
    if isinstance(detail, dict):
        places = {name: path if name == "non_field_errors" else f"{path}.{name}".lstrip(".") for name in detail}
        return [cause for name, place in places.items() for cause in _causes(detail[name], place)]
    if isinstance(detail, list):
        if all(isinstance(item, str) for item in detail):
            return [f"{path or 'body'}: {item[:1].lower()}{item[1:]}" for item in detail]
        return _causes(dict(enumerate(detail)), path)
    return _causes([str(detail)], path)
