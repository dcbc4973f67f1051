"""The decorators that every console view wears. They check the role and keep the view inside its tenant's scope."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from audit.actor import Actor
from memories.store.access import Caller
from memoryhub.console.accounts import send_to
from memoryhub.console.refusals import explain
from memoryhub.repeats import Detour, once
from tenants.errors import Forbidden, NotFound, Refusal
from tenants.models import Membership, Role, Tenant
from tenants.scope import tenant_scope
from tenants.sign_in.policy import Step, missing_step, refreshing_step

View = Callable[..., HttpResponseBase]
READ = ("GET", "HEAD")
FORM = ("GET", "HEAD", "POST")
ACTION = ("POST",)
OPERATOR = "operator"
_RANKS = [Role.AUDITOR, Role.EDITOR, Role.OWNER]


class ConsoleRequest(HttpRequest):
    """A request as a console view gets it. The operator's pages have no tenant or role."""

    user: User
    actor: Actor
    caller: Caller
    tenant: Tenant
    role: Role
    memberships: list[Membership]


def has_role(request: ConsoleRequest, role: Role) -> bool:
    return _RANKS.index(request.role) >= _RANKS.index(role)


def url_for(request: ConsoleRequest, name: str, /, *args: object, **query: Any) -> str:
    """The address of a page of the request's tenant."""
    return reverse(f"console:{name}", args=[request.tenant.slug, *args], query=query)


def back(request: ConsoleRequest) -> HttpResponse:
    """Return to the page that the request came from."""
    return redirect(_origin(request))


def _origin(request: HttpRequest) -> str:
    origin = request.headers.get("Referer", "")
    return origin if url_has_allowed_host_and_scheme(origin, request.get_host()) else reverse("console:home")


def page(role: Role, methods: tuple[str, ...] = READ) -> Callable[[View], View]:
    """Let in the tenant's members with this role or a higher one. The view must return its reply fully drawn."""

    def decorate(view: View) -> View:
        @wraps(view)
        def as_member(request: ConsoleRequest, slug: str, **kwargs: Any) -> HttpResponseBase:
            _admit(request, slug, role)
            with tenant_scope(request.tenant):
                if step := missing_step(request, request.user):
                    return _require(request, step)
                return view(request, **kwargs)

        return _guarded(as_member, role, methods)

    return decorate


def operator_page(methods: tuple[str, ...] = READ) -> Callable[[View], View]:
    """Let in the installation's operator, who reads no tenant's data without a role in it."""

    def decorate(view: View) -> View:
        @wraps(view)
        def as_operator(request: ConsoleRequest, **kwargs: Any) -> HttpResponseBase:
            if not request.user.is_superuser:
                raise Forbidden(_("Only the installation's operator may do this."))
            return view(request, **kwargs)

        return _guarded(as_operator, OPERATOR, methods)

    return decorate


def freshly_signed_in(view: View) -> View:
    """For what destroys data or gives access. Put it below `page`, so that the role is checked first."""

    @wraps(view)
    def if_fresh(request: ConsoleRequest, **kwargs: Any) -> HttpResponseBase:
        step = refreshing_step(request, request.user)
        if step is None:
            return view(request, **kwargs)
        # An action has no page of its own to come back to.
        is_page = request.resolver_match and "GET" in request.resolver_match.func.methods  # type: ignore[attr-defined]
        return Detour(send_to(step, request.path if is_page else _origin(request))["Location"])

    return if_fresh


def _require(request: ConsoleRequest, step: Step) -> HttpResponse:
    if step is Step.ENROL and "X-Live-Update" not in request.headers:
        messages.info(request, _("This tenant requires two-step sign-in. Set it up to go on."))
    then = request.path if request.method == "GET" else url_for(request, "overview")
    return Detour(send_to(step, then)["Location"])


def _admit(request: ConsoleRequest, slug: str, role: Role) -> None:
    request.memberships = list(request.user.memberships.select_related("tenant").order_by("tenant__slug"))
    membership = next((each for each in request.memberships if each.tenant.slug == slug), None)
    if membership is None:
        raise NotFound("There is no such tenant.")
    if membership.tenant.suspended:
        raise Forbidden("The tenant is suspended.", "tenant_suspended")
    request.tenant, request.role = membership.tenant, Role(membership.role)
    if not has_role(request, role):
        raise Forbidden(_("Your role does not allow this. An owner can change your role."))


def _guarded(view: View, role: str, methods: tuple[str, ...]) -> View:
    @never_cache
    @login_required
    @require_http_methods(list(methods))
    @wraps(view)
    def guarded(request: ConsoleRequest, **kwargs: Any) -> HttpResponseBase:
        request.actor = Actor("staff", str(request.user.pk))
        request.caller = Caller(request.actor)
        try:
            return once(request, str(request.session.session_key), lambda: view(request, **kwargs))
        except Refusal as refusal:
            return _refused(request, refusal)

    guarded.role, guarded.methods = role, methods  # type: ignore[attr-defined]
    return guarded


def _refused(request: ConsoleRequest, refusal: Refusal) -> HttpResponse:
    if request.method == "POST" and not isinstance(refusal, Forbidden | NotFound):
        messages.error(request, explain(refusal))
        return back(request)
    return refusal_page(request, refusal)


def refusal_page(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    context = {"status": refusal.status, "explanation": explain(refusal), "reload_at": _origin(request)}
    return render(request, "console/refused.html", context, status=refusal.status)
