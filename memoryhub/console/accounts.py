"""How django-allauth is fitted to staff accounts, which are made by invitation or by command only."""

import logging
from typing import Any

from allauth.account import views
from allauth.account.adapter import DefaultAccountAdapter
from allauth.account.models import EmailAddress
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.openid_connect import views as provider_views
from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _

from tenants.sign_in.identities import has_another_identity, identity_key, link_identity
from tenants.sign_in.policy import Step, refreshing_step

logger = logging.getLogger(__name__)

_STEP_PAGES = {
    Step.SINGLE_SIGN_ON: "to_provider",
    Step.ENROL: "mfa_activate_totp",
    Step.CODE: "mfa_reauthenticate",
    Step.PASSWORD: "account_reauthenticate",
}


class AccountAdapter(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def is_reauthentication_required(self, *, app: str, **kwargs: Any) -> bool:
        """A sign-in of a moment ago will do, also one through the provider by someone who has no password."""
        stale = refreshing_step(self.request, self.request.user) is not None
        return stale and super().is_reauthentication_required(app=app, **kwargs)

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        """A failure is only logged: showing it would tell a stranger which addresses have accounts."""
        try:
            super().send_mail(template_prefix, email, context)
        except OSError:
            logger.exception("The mail server did not take a message. Check MEMORYHUB_EMAIL_URL")

    def get_reset_password_from_key_url(self, key: str) -> str:
        """Never from the request's Host header, which the one who asks for the reset controls."""
        user_part, _hyphen, token = key.partition("-")
        return settings.MEMORYHUB_PUBLIC_URL + reverse("account_reset_password_from_key", args=[user_part, token])


class ProviderAdapter(DefaultSocialAccountAdapter):
    """The provider makes no accounts. An identity is linked to one once, and is then known by issuer and subject."""

    def populate_user(self, request: HttpRequest, sociallogin: Any, data: dict[str, Any]) -> Any:
        """django-allauth calls this before it looks the identity up."""
        token, app = sociallogin.account.extra_data.get("id_token", {}), sociallogin.provider.app
        subject = str(token.get("sub", sociallogin.account.uid))
        sociallogin.account.uid = identity_key(token.get("iss", app.settings["server_url"]), app.client_id, subject)
        # Entra ID never sends email_verified. This optional claim is how it vouches for an address.
        if token.get("xms_edov") in (True, "1", "true") and token.get("email"):
            sociallogin.email_addresses = [EmailAddress(email=token["email"], verified=True, primary=True)]
        return super().populate_user(request, sociallogin, data)

    def authenticate_by_email(self, sociallogin: Any) -> Any:
        """An address can pass to a new colleague. The account does not pass with it."""
        found = super().authenticate_by_email(sociallogin)
        return None if found and has_another_identity(found[0], sociallogin.account.uid) else found

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        if sociallogin.state.get("process", "login") != "login":
            raise ImmediateHttpResponse(redirect("account_login"))
        if not sociallogin.is_existing:
            sociallogin.user = _proven_account(request, sociallogin)
        if sociallogin.account.pk is None:
            link_identity(sociallogin.user, sociallogin.account)


def _proven_account(request: HttpRequest, sociallogin: Any) -> Any:
    """The provider's word is not enough here, so the account that it names must have signed in a moment ago."""
    claims = sociallogin.account.extra_data
    named = {
        str(claims.get(source, {}).get(name, "")).lower()
        for source in ("id_token", "userinfo")
        for name in ("email", "preferred_username", "upn")
    }
    user, back = request.user, reverse("to_provider", query={"next": sociallogin.state.get("next", "")})
    if user.is_authenticated and user.email not in named:
        messages.error(request, _("The provider signed in someone with another address than this account's."))
        raise ImmediateHttpResponse(redirect(back))
    if user.is_authenticated and refreshing_step(request, user) is None:
        return user
    messages.info(
        request,
        _(
            "This identity is not linked to an account yet. Sign in with your password once to link it. "
            "If you have no account, ask for an invitation."
        ),
    )
    page = "account_reauthenticate" if user.is_authenticated else "account_login"
    raise ImmediateHttpResponse(redirect(reverse(page, query={"next": back})))


def send_to(step: Step, then: str) -> HttpResponse:
    """Redirect to the page for a step of signing in, which leads on to `then`."""
    return redirect(reverse(_STEP_PAGES[step], query={"next": then}))


def to_provider(request: HttpRequest) -> HttpResponse:
    """A page with a link, because the content security policy lets no form's redirects end at another site."""
    if not settings.SOCIALACCOUNT_PROVIDERS["openid_connect"]["APPS"]:
        raise Http404
    query = {"next": request.GET.get("next", ""), "auth_params": "prompt=login"}
    address = reverse("openid_connect_login", args=[settings.OIDC_PROVIDER_ID], query=query)
    return render(request, "account/to_provider.html", {"address": address})


def provider_login(request: HttpRequest, provider_id: str) -> HttpResponseBase:
    try:
        return provider_views.login(request, provider_id)
    except OSError:
        logger.exception("The sign-on provider could not be reached. Check MEMORYHUB_OIDC_ISSUER")
        messages.error(request, _("The sign-on provider could not be reached. Try again, or tell the operator."))
        return redirect("to_provider" if request.user.is_authenticated else "account_login")


def password_reset(request: HttpRequest) -> HttpResponseBase:
    if settings.MEMORYHUB_EMAIL_URL and settings.MEMORYHUB_PUBLIC_URL:
        return views.password_reset(request)
    return render(request, "account/no_mail.html", {"command": "./run staff reset-password you@example.com"})


def closed(request: HttpRequest) -> HttpResponse:
    """Roles and invitations go by an account's address, so its holder may not change it."""
    raise Http404
