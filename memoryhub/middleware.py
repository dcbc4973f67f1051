"""What happens around every request: its path is settled, its scope is reset, and it is logged by route."""

import logging
import re
import sys
import time
import uuid
from collections.abc import Callable
from http import HTTPMethod
from typing import Any
from urllib.parse import unquote

from django.core.signals import got_request_exception
from django.db import InterfaceError, OperationalError
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse

from memoryhub.api.problems import problem_response, refusal_for
from memoryhub.logs import request_id
from tenants.scope import reset_scope

logger = logging.getLogger("memoryhub.requests")

Handler = Callable[[HttpRequest], HttpResponse]
API_ROOTS = re.compile(r"/(v1|api|mem0|openai|mcp|healthz|readyz|metrics|docs|openapi\.json)(/|$)")
PROBES = ("/healthz", "/readyz")
UUID_SHAPE = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}")
DATABASE_DOWN = "memoryhub.database_down"


def request_boundary(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        if API_ROOTS.match(request.path_info):
            request.path_info = _api_path(request)
        if request.path_info in PROBES:  # they come to a node's own address, which need not be an allowed host
            request.META["HTTP_HOST"] = "localhost"
        reset_scope()
        own_id = _request_id(request)
        token = request_id.set(own_id)
        try:
            response = get_response(request)
            if request.META.get(DATABASE_DOWN):
                response = _unavailable(request)
            response["X-Request-ID"] = own_id
            _log_request(request, response, time.perf_counter() - started)
        finally:
            request_id.reset(token)
            reset_scope()
        return response

    return middleware


def route_of(request: HttpRequest) -> str:
    """The route's template. The path itself can hold a user's id or a token."""
    return f"/{request.resolver_match.route}" if request.resolver_match else "(no route)"


@receiver(got_request_exception)
def log_failure(request: HttpRequest, **_: Any) -> None:
    if isinstance(sys.exception(), OperationalError | InterfaceError):
        request.META[DATABASE_DOWN] = True
    else:
        logger.error("%s %s failed", method_of(request), route_of(request), exc_info=sys.exception())


def _request_id(request: HttpRequest) -> str:
    """A proxy's own id is kept if it is a UUID, which can hold no one's text."""
    given = request.META.get("HTTP_X_REQUEST_ID", "")
    return given if UUID_SHAPE.fullmatch(given) else uuid.uuid4().hex


def method_of(request: HttpRequest) -> str:
    return str(request.method) if request.method in HTTPMethod.__members__ else "OTHER"


def _log_request(request: HttpRequest, response: HttpResponse, seconds: float) -> None:
    method, route, status = method_of(request), route_of(request), response.status_code
    fields = {"method": method, "route": route, "status": status, "duration_ms": round(seconds * 1000, 1)}
    level = logging.DEBUG if request.path_info in PROBES else logging.INFO
    logger.log(level, "%s %s %d", method, route, status, extra={"fields": fields})


def _unavailable(request: HttpRequest) -> HttpResponse:
    if API_ROOTS.match(request.path_info):
        return problem_response(refusal_for(OperationalError()))
    # Plain text, since a page's layout reads the database too.
    text = "The database is unavailable. Try again shortly.\n数据库暂时不可用，请稍后重试。\n"
    return HttpResponse(text, status=503, content_type="text/plain; charset=utf-8", headers={"Retry-After": "2"})


def _api_path(request: HttpRequest) -> str:
    """The path without a trailing slash, and with `/` and `%` still encoded inside its segments.

    Servers decode the path before routing, which would make an id that holds a slash look like two segments.
    """
    raw = getattr(request, "scope", {}).get("raw_path")
    segments = [unquote(part) for part in raw.decode(errors="replace").split("/")] if raw else None
    parts = segments or request.path_info.split("/")
    return "/".join(part.replace("%", "%25").replace("/", "%2F") for part in parts).removesuffix("/")
