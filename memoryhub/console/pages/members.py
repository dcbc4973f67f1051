"""Settings: the tenant's members and open invitations."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.contrib.auth.models import User
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from memoryhub.console.access import ACTION, FORM, ConsoleRequest, page, url_for
from memoryhub.console.forms import form_page, posted, refusals_on
from memoryhub.console.labels import ROLES
from memoryhub.console.pages.secret import show_secret
from memoryhub.links import public_url
from tenants.invitations import LIFETIME, invite, withdraw_invitation
from tenants.lookup import first_or_404
from tenants.models import Role
from tenants.staff import remove_member, set_role


class InvitationForm(forms.Form):
    email = forms.EmailField(label=_("E-mail address"), max_length=254)
    role = forms.ChoiceField(label=_("Role"), choices=ROLES, initial=Role.EDITOR)


@page(Role.OWNER, FORM)
def members(request: ConsoleRequest) -> HttpResponse:
    form = InvitationForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            return _invited(request, invite(request.actor, request.tenant, **form.cleaned_data))
    context = {
        "form": form,
        "roles": ROLES,
        "members": request.tenant.memberships.select_related("user").order_by("user__email"),
        "invitations": request.tenant.invitations.order_by("email"),
    }
    return render(request, "console/settings/members.html", context)


def _invited(request: ConsoleRequest, token: str) -> HttpResponse:
    return show_secret(
        request,
        public_url(request, reverse("console:invitation", args=[token])),
        title=_("Invitation link"),
        intro=_("Send this link to your colleague. It works once, within %(days)s days.") % {"days": LIFETIME.days},
        done=url_for(request, "members"),
    )


@page(Role.OWNER, ACTION)
def change_role(request: ConsoleRequest, member_id: UUID) -> HttpResponse:
    member = _member(request, member_id)
    membership = set_role(request.actor, request.tenant, member, request.POST.get("role", ""))
    messages.success(request, _("The role was changed."))
    stepped_down = member == request.user and membership.role != Role.OWNER
    return redirect(url_for(request, "overview" if stepped_down else "members"))


@page(Role.OWNER, FORM)
def remove(request: ConsoleRequest, member_id: UUID) -> HttpResponse:
    member, form = _member(request, member_id), forms.Form(posted(request))
    if form.is_valid():
        with refusals_on(form):
            remove_member(request.actor, request.tenant, member)
            messages.success(request, _("The member was removed."))
            return redirect("console:home" if member == request.user else url_for(request, "members"))
    return form_page(
        request,
        form,
        title=_("Remove %(email)s") % {"email": member.email},
        intro=_("They lose access at once, also on pages that they have open."),
        button=_("Remove"),
        danger=True,
        cancel=url_for(request, "members"),
    )


@page(Role.OWNER, ACTION)
def withdraw(request: ConsoleRequest, invitation_id: UUID) -> HttpResponse:
    withdraw_invitation(request.actor, request.tenant, invitation_id)
    messages.success(request, _("The invitation was withdrawn."))
    return redirect(url_for(request, "members"))


def _member(request: ConsoleRequest, member_id: UUID) -> User:
    membership = first_or_404(
        request.tenant.memberships.select_related("user").filter(id=member_id), "There is no such member."
    )
    return membership.user
