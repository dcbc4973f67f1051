"""The ways in: choosing a tenant after signing in, and accepting an invitation."""

from django import forms
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.contrib.auth.models import User
from django.contrib.auth.password_validation import validate_password
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_safe

from memoryhub.console.access import FORM, ConsoleRequest, refusal_page
from memoryhub.console.forms import posted
from tenants.errors import Refusal
from tenants.invitations import accept_invitation, find_invitation, join_with_new_account
from tenants.models.invitation import Invitation


@never_cache
@require_safe
@login_required
def home(request: ConsoleRequest) -> HttpResponse:
    memberships = list(request.user.memberships.select_related("tenant").order_by("tenant__slug"))
    if len(memberships) == 1 and not memberships[0].tenant.suspended:
        return redirect("console:overview", memberships[0].tenant.slug)
    return render(request, "console/home.html", {"memberships": memberships})


class PasswordForm(forms.Form):
    password = forms.CharField(
        label=_("Choose a password"),
        strip=False,
        validators=[validate_password],
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )


@never_cache
@require_http_methods(list(FORM))
def invitation(request: HttpRequest, token: str) -> HttpResponse:
    """Opening the link changes nothing, so that a mail scanner does not use it up."""
    try:
        invited = find_invitation(token)
        account = User.objects.filter(email=invited.email).first()
        return _accept(request, invited, account) if account else _join(request, invited)
    except Refusal as refusal:
        return refusal_page(request, refusal)


def _accept(request: HttpRequest, invited: Invitation, account: User) -> HttpResponse:
    if not request.user.is_authenticated:
        return redirect_to_login(request.path)
    if request.method == "POST" and request.user == account:
        accept_invitation(invited, account)
        return redirect("console:overview", invited.tenant.slug)
    return render(request, "console/invitation.html", {"invitation": invited, "stranger": request.user != account})


def _join(request: HttpRequest, invited: Invitation) -> HttpResponse:
    form = PasswordForm(posted(request))
    if not form.is_valid():
        return render(request, "console/invitation.html", {"invitation": invited, "form": form})
    join_with_new_account(invited, form.cleaned_data["password"])
    messages.success(request, _("Your account is ready. Sign in with the password that you chose."))
    return redirect_to_login(reverse("console:overview", args=[invited.tenant.slug]))
