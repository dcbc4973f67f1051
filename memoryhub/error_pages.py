"""Errors that no view handled: a problem for programs, a page for people."""

from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views import csrf, defaults

from memoryhub.api.problems import problem_response
from memoryhub.compat.openai.errors import error_response
from memoryhub.middleware import API_ROOTS
from tenants.errors import Invalid, NotFound


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    if request.path_info.startswith("/openai/"):  # several SDKs call the Responses API unless they are told otherwise
        return error_response(NotFound("Of OpenAI's APIs, only /openai/v1/chat/completions and its models are served."))
    if API_ROOTS.match(request.path_info):
        return problem_response(NotFound("There is nothing at this address. /docs lists the routes."))
    return defaults.page_not_found(request, exception)


def form_expired(request: HttpRequest, reason: str = "") -> HttpResponse:
    """The portal answers no form with a page, since reloading that would ask to send the form again."""
    if request.path_info.startswith("/portal/"):
        return redirect("portal:expired")
    return csrf.csrf_failure(request, reason)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if not isinstance(exception, DisallowedHost):
        return defaults.bad_request(request, exception)
    detail = "Host: this server does not answer to that name. Its operator can add it to MEMORYHUB_ALLOWED_HOSTS."
    return problem_response(Invalid(detail, "host_not_allowed"))
