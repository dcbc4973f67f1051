"""Coming and going: opening a link, choosing a language, being refused and closing the visit."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render

from memories.privacy.portal import end_visit, link_works, open_link, opened_from, tenant_of, visitor
from memoryhub.portal.access import (
    RECEIPT_COOKIE,
    VISIT_COOKIE,
    Visit,
    closed,
    explain,
    public_page,
    set_cookie,
    show,
    visitor_page,
)
from memoryhub.repeats import once
from tenants.models import Tenant
from tenants.scope import tenant_scope


@public_page
def open_page(request: HttpRequest, token: str) -> HttpResponseBase:
    """Only the button uses the link up, so that a mail program's scanner can't."""
    tenant = tenant_of(token)
    if tenant is None:
        return closed(request, 410)
    return once(request, token, lambda: _open(request, tenant, token))


def _open(request: HttpRequest, tenant: Tenant, link: str) -> HttpResponse:
    present = request.COOKIES.get(VISIT_COOKIE, "")
    with tenant_scope(tenant):
        if opened_from(present, link):
            token: str | None = present
        elif request.method == "POST":
            token = open_link(link)
        else:
            return render(request, "portal/open.html", {"tenant": tenant}) if link_works(link) else closed(request, 410)
        person = visitor(token) if token else None
    if token is None or person is None:
        return closed(request, 410)
    if token != present and (former := tenant_of(present)):
        with tenant_scope(former):
            end_visit(present)
    response = Visit(tenant, person, token).go_to("memories")
    set_cookie(request, response, VISIT_COOKIE, token)
    response.delete_cookie(RECEIPT_COOKIE, "/portal/")
    return response


@public_page
def language(request: HttpRequest) -> HttpResponse:
    back = request.POST.get("back", "")
    response = HttpResponse(status=302, headers={"Location": "/portal/"})
    if back.startswith("/portal/") and back.isascii() and back.isprintable():
        response["Location"] = back
    if request.POST.get("language") in dict(settings.LANGUAGES):
        set_cookie(request, response, settings.LANGUAGE_COOKIE_NAME, request.POST["language"])
    return response


@visitor_page
def leave(request: HttpRequest, visit: Visit) -> HttpResponse:
    if request.method != "POST":
        return visit.go_to("memories")
    end_visit(visit.token)
    response = redirect("portal:closed")
    response.delete_cookie(VISIT_COOKIE, "/portal/")
    return response


@visitor_page
def notice(request: HttpRequest, visit: Visit) -> HttpResponse:
    """Where a form that was refused leads."""
    cause = request.GET.get("cause", "")
    return show(request, visit, "notice", 404 if cause == "not_found" else 409, notice=explain(cause))


@public_page
def expired(request: HttpRequest) -> HttpResponse:
    return render(request, "403_csrf.html", status=403)
