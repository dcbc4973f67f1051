"""Where a person lets an assistant in. They sign in as they do to the portal, with a link from their app."""

from urllib.parse import urlencode

from csp.constants import NONE, SELF
from csp.decorators import csp_replace
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from oauthlib import oauth2
from oauthlib.common import add_params_to_uri

from memories.privacy.policy import OAuthPolicy
from memories.privacy.portal import open_link, tenant_of, visitor
from memoryhub.compat.oauth.server import destination_of, server_for
from memoryhub.links import public_url
from memoryhub.portal.access import VISIT_COOKIE, Visit, mark_of, public_page, set_cookie
from tenants.scope import tenant_scope


# A browser holds the redirect that answers a form to `form-action` too, and this one leads to the assistant.
@csp_replace({"default-src": [NONE], "style-src": [SELF], "form-action": None})
@public_page
def authorize(request: HttpRequest) -> HttpResponse:
    if "link" in request.POST:
        return _sign_in(request)
    token = request.COOKIES.get(VISIT_COOKIE, "")
    if tenant := tenant_of(token):
        with tenant_scope(tenant):
            if person := visitor(token):
                return _ask(request, Visit(tenant, person, token))
    return render(request, "portal/connect_sign_in.html")


def _sign_in(request: HttpRequest) -> HttpResponse:
    link = request.POST["link"].strip().rstrip("/").rpartition("/")[2]
    if tenant := tenant_of(link):
        with tenant_scope(tenant):
            if token := open_link(link):
                response = redirect(request.get_full_path())
                set_cookie(request, response, VISIT_COOKIE, token)
                return response
    return render(request, "portal/connect_sign_in.html", {"refused": True})


def _ask(request: HttpRequest, visit: Visit) -> HttpResponse:
    if not OAuthPolicy.current().enabled:
        return _refuse(request, visit, _("This service does not let you connect other assistants."), 403)
    server, uri = server_for(request), f"{public_url(request)}/?{urlencode(list(request.GET.lists()), doseq=True)}"
    try:
        scopes, asked = server.validate_authorization_request(uri)
        # A form that was drawn for someone who was signed in before is no consent of this person's.
        if request.POST.get("for") == mark_of(visit.person.id):
            scopes = [scope for scope in scopes if scope in request.POST.getlist("scope")]
            if not (scopes and "allow" in request.POST):
                raise oauth2.AccessDeniedError(request=asked["request"])
            headers, *_rest = server.create_authorization_response(
                uri, scopes=scopes, credentials={"user": visit.person}
            )
            return HttpResponse(status=303, headers={"Location": headers["Location"]})
    except oauth2.FatalClientError as error:
        problem = _("The assistant's request is not valid, so nothing was shared.")
        return _refuse(request, visit, f"{problem} ({error.description})", 400)
    except oauth2.OAuth2Error as error:
        back = add_params_to_uri(error.redirect_uri, [*error.twotuples, ("iss", public_url(request))])
        return HttpResponse(status=303, headers={"Location": back})
    context = {"tenant": visit.tenant, "person": visit.person, "mark": mark_of(visit.person.id), "scopes": scopes}
    context |= {"name": asked["request"].client.name, "destination": destination_of(asked["redirect_uri"])}
    return render(request, "portal/connect.html", context)


def _refuse(request: HttpRequest, visit: Visit, problem: str, status: int) -> HttpResponse:
    return render(request, "portal/connect.html", {"tenant": visit.tenant, "problem": problem}, status=status)
