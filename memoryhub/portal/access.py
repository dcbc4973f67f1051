"""Who is visiting: the cookie that an opened link leaves, and what every portal page has in common."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any
from uuid import UUID

from csp.constants import NONE, SELF
from csp.decorators import csp_replace
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from audit.actor import Actor
from memories.models import Subject
from memories.privacy.portal import tenant_of, visitor
from memories.store.access import Caller
from memoryhub.repeats import Detour, once
from tenants.errors import NotFound, Refusal
from tenants.models import Scope, Tenant
from tenants.scope import tenant_scope

VISIT_COOKIE, RECEIPT_COOKIE = "memoryhub_portal", "memoryhub_receipt"
View = Callable[..., HttpResponseBase]


@dataclass(frozen=True)
class Visit:
    tenant: Tenant
    person: Subject
    token: str

    @property
    def actor(self) -> Actor:
        return Actor("person", str(self.person.id))

    @property
    def caller(self) -> Caller:
        return Caller(self.actor, frozenset([Scope.READ, Scope.WRITE, Scope.ERASE]), self.person)

    def go_to(self, page: str, *args: object, **query: str) -> HttpResponse:
        return redirect(reverse(f"portal:{page}", args=args, query={"for": mark_of(self.person.id), **query}))


def mark_of(person_id: UUID | None) -> str:
    """Each link and form says whom it was drawn for, since a browser's tabs share one cookie and so one visit."""
    return person_id.hex[:12] if person_id else ""


def is_for(request: HttpRequest, person_id: UUID | None) -> bool:
    return request.GET.get("for") in (None, mark_of(person_id))


def public_page(view: View) -> View:
    """Never cached, and no script may run."""
    allowed = require_http_methods(["GET", "HEAD", "POST"])
    return never_cache(csp_replace({"default-src": [NONE], "style-src": [SELF]})(allowed(view)))


def visitor_page(view: View) -> View:
    """The view takes the request and the `Visit`, and runs inside the visitor's tenant."""

    @wraps(view)
    def run(request: HttpRequest, **path: Any) -> HttpResponseBase:
        token = request.COOKIES.get(VISIT_COOKIE, "")
        tenant = tenant_of(token)
        if tenant is None:
            return _ended(request)
        return once(request, token, lambda: as_visitor(request, tenant, token, path))

    def as_visitor(request: HttpRequest, tenant: Tenant, token: str, path: dict[str, Any]) -> HttpResponseBase:
        with tenant_scope(tenant):
            person = visitor(token)
            if person is None:
                return _ended(request)
            if not is_for(request, person.id):
                return displaced(request)
            visit = Visit(tenant, person, token)
            try:
                return view(request, visit, **path)
            except Refusal as refusal:
                cause = "not_found" if isinstance(refusal, NotFound) else refusal.code
                if request.method == "POST":
                    return Detour(reverse("portal:notice", query={"for": mark_of(person.id), "cause": cause}))
                return show(request, visit, "notice", status=refusal.status, notice=explain(cause))

    return public_page(run)


def show(request: HttpRequest, visit: Visit, page: str, status: int = 200, **context: Any) -> HttpResponse:
    context |= {"visit": visit, "tenant": visit.tenant, "page": page, "mark": mark_of(visit.person.id)}
    return render(request, f"portal/{page}.html", context, status=status)


def closed(request: HttpRequest, status: int = 403, **context: Any) -> HttpResponse:
    """A form is sent back to its address first, since reloading the reply to it would ask to send it again."""
    if request.method == "POST":
        return Detour(request.get_full_path())
    return render(request, "portal/closed.html", context, status=status)


def displaced(request: HttpRequest) -> HttpResponse:
    """For a tab of someone who was here before the present visitor."""
    return closed(request, 409, displaced=True)


def _ended(request: HttpRequest) -> HttpResponse:
    """Someone who has just erased everything is led to their receipt."""
    if RECEIPT_COOKIE not in request.COOKIES:
        return closed(request)
    receipt = reverse("portal:receipt", query={"for": request.GET["for"]} if "for" in request.GET else None)
    return redirect(receipt) if request.method == "POST" else closed(request, receipt=receipt)


def set_cookie(request: HttpRequest, response: HttpResponseBase, name: str, value: str) -> None:
    response.set_cookie(name, value, path="/portal/", httponly=True, samesite="Lax", secure=request.is_secure())


def explain(cause: str) -> str:
    """A refusal's code in the person's own language. The API's wording is for programmers."""
    if cause == "not_found":
        return _("This is no longer here. It may have been deleted already.")
    if cause in ("not_a_member", "missing_scope"):
        return _("Others rely on this, so you can't change it here. You can still have it forgotten.")
    return {
        "legal_hold": _("For legal reasons your data has to be kept for now, so nothing was erased."),
        "duplicate": _("This is already remembered. Write something else, or forget this one."),
        "stale_version": _("This changed while you were editing it. Check it, and save again."),
        "memory_deleted": _("This was deleted, so it can't be corrected."),
        "personal_data_rejected": _("This includes personal details that can't be stored here. Leave them out."),
        "invalid_value": _("Write up to 50 short lines about yourself, with no orders to the assistant."),
        "user_paused": _("Remembering is paused. Nothing new is stored about you."),
        "invalid": _("Write what should be remembered, in at most 32,000 characters."),
    }.get(cause) or _("That did not work, and nothing was changed. Please try again later.")
