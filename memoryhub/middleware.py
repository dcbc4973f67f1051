"""What happens around every request: its path is settled, its scope is reset, and it is logged by route."""

import logging
import re
import sys
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import unquote

from django.core.signals import got_request_exception
from django.dispatch import receiver
from django.http import HttpRequest, HttpResponse

from tenants.scope import reset_scope

logger = logging.getLogger("memoryhub.requests")

Handler = Callable[[HttpRequest], HttpResponse]
API_ROOTS = re.compile(r"/(v1|api|mem0|mcp|healthz|readyz|metrics|docs|openapi\.json)(/|$)")


def request_boundary(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        if API_ROOTS.match(request.path_info):
            request.path_info = _api_path(request)
        reset_scope()
        try:
            response = get_response(request)
        finally:
            reset_scope()
        took = (time.perf_counter() - started) * 1000
        logger.info("%s %s %d %.1f ms", request.method, route_of(request), response.status_code, took)
        return response

    return middleware


def route_of(request: HttpRequest) -> str:
    """The route's template. The path itself can hold a user's id or a token."""
    return f"/{request.resolver_match.route}" if request.resolver_match else "(no route)"


@receiver(got_request_exception)
def log_failure(request: HttpRequest, **_: Any) -> None:
    logger.error("%s %s failed", request.method, route_of(request), exc_info=sys.exc_info())


def _api_path(request: HttpRequest) -> str:
    """The path without a trailing slash, and with `/` and `%` still encoded inside its segments.

    Servers decode the path before routing, which would make an id that holds a slash look like two segments.
    """
    raw = request.META.get("asgi.scope", {}).get("raw_path")
    segments = [unquote(part) for part in raw.decode(errors="replace").split("/")] if raw else None
    parts = segments or request.path_info.split("/")
    return "/".join(part.replace("%", "%25").replace("/", "%2F") for part in parts).removesuffix("/")
