"""Shows a new key, secret or link once, on a page of its own, so that reloading it makes nothing."""

import secrets

from django.http import HttpResponse
from django.shortcuts import redirect, render

from memoryhub import sealed
from memoryhub.console.access import ConsoleRequest, page, url_for
from tenants.models import Role


def show_secret(request: ConsoleRequest, secret: str, *, title: object, intro: object, done: str) -> HttpResponse:
    """Lead to the page. `done` is the address that it leads on to."""
    token = secrets.token_urlsafe(24)
    sealed.put(_key(request, token), {"secret": secret, "title": str(title), "intro": str(intro), "done": done})
    return redirect(url_for(request, "secret", token=token))


@page(Role.OWNER, ("GET",))
def secret(request: ConsoleRequest) -> HttpResponse:
    return render(request, "console/secret.html", sealed.take(_key(request, request.GET.get("token", ""))))


def _key(request: ConsoleRequest, token: str) -> str:
    return f"{request.session.session_key}:{request.tenant.id}:{token}"
