"""Coming and going: opening a link, choosing a language and closing the visit."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from memories.privacy.portal import end_visit, link_works, open_link, tenant_of
from memoryhub.portal.access import VISIT_COOKIE, Visit, closed, public_page, set_cookie, visitor_page
from tenants.scope import tenant_scope

RECEIPT_COOKIE = "memoryhub_receipt"


@public_page
def open_page(request: HttpRequest, token: str) -> HttpResponse:
    """Only the button uses the link up, so that a mail program's scanner can't."""
    tenant = tenant_of(token)
    if tenant is None:
        return closed(request, 410)
    with tenant_scope(tenant):
        if request.method != "POST":
            return (
                render(request, "portal/open.html", {"tenant": tenant}) if link_works(token) else closed(request, 410)
            )
        visit = open_link(token)
    if visit is None:
        return closed(request, 410)
    response = redirect("portal:memories")
    set_cookie(request, response, VISIT_COOKIE, visit)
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
        return redirect("portal:memories")
    end_visit(request.COOKIES[VISIT_COOKIE])
    response = closed(request, 200)
    response.delete_cookie(VISIT_COOKIE, "/portal/")
    return response
