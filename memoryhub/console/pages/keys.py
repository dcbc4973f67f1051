"""Settings: API keys. A key's secret is on one reply only, and is never stored."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memories.models.subject import MAX_ID_LENGTH
from memories.store.keys import issue_key
from memoryhub.console.access import FORM, ConsoleRequest, freshly_signed_in, page, url_for
from memoryhub.console.forms import DayField, end_of, form_page, posted, refusals_on
from memoryhub.console.lookups import people
from memoryhub.console.pages.secret import show_secret
from memoryhub.paging import paginate
from tenants.keys import LONGEST_OVERLAP, revoke_key, rotate_key
from tenants.lookup import first_or_404
from tenants.models import ApiKey, Role, Scope

SCOPES = {
    Scope.READ.value: _("read: list and recall"),
    Scope.WRITE.value: _("write: add, change and delete"),
    Scope.ERASE.value: _("erase: erase and redact for good"),
    Scope.ADMIN.value: _("admin: settings, sharing and the audit log"),
}


class KeyForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200, help_text=_("Which program will use it."))
    scopes = forms.MultipleChoiceField(
        label=_("Scopes"), choices=SCOPES, initial=[Scope.READ, Scope.WRITE], widget=forms.CheckboxSelectMultiple
    )
    user_id = forms.CharField(label=_("Bind to one user (optional)"), required=False, max_length=MAX_ID_LENGTH)
    agent_id = forms.CharField(label=_("Bind to one agent (optional)"), required=False, max_length=MAX_ID_LENGTH)
    expires_at = DayField(label=_("Last day (optional)"), required=False)

    def clean_expires_at(self) -> Any:
        day = self.cleaned_data["expires_at"]
        if day and day < timezone.localdate():
            raise forms.ValidationError(_("That day has passed."))
        return day and end_of(day)


class RotationForm(forms.Form):
    hours = forms.IntegerField(
        label=_("Hours for which the old key still works"), initial=24, min_value=0, max_value=LONGEST_OVERLAP.days * 24
    )


@page(Role.OWNER)
def keys(request: ConsoleRequest) -> HttpResponse:
    found = paginate(request, request.tenant.keys.all(), "-created_at")
    bound = people().in_bulk([key.subject_id for key in found.rows if key.subject_id])
    rows = [(key, bound.get(key.subject_id)) for key in found.rows]
    return render(request, "console/settings/keys.html", {"page": found, "keys": rows})


@page(Role.OWNER, FORM)
@freshly_signed_in
def create(request: ConsoleRequest) -> HttpResponse:
    form, title = KeyForm(posted(request)), _("New API key")
    if form.is_valid():
        with refusals_on(form):
            terms = {name: value for name, value in form.cleaned_data.items() if value}
            return _show(request, issue_key(request.actor, **terms)[1])
    return form_page(request, form, title=title, button=_("Create"), cancel=url_for(request, "keys"))


@page(Role.OWNER, FORM)
def revoke(request: ConsoleRequest, key_id: UUID) -> HttpResponse:
    key = _key(request, key_id)
    if request.method == "POST":
        revoke_key(request.actor, request.tenant, key.id)
        messages.success(request, _("The key was revoked."))
        return redirect(url_for(request, "keys"))
    return form_page(
        request,
        forms.Form(),
        title=_("Revoke this key"),
        intro=_("Programs that use it stop working at once. This cannot be undone."),
        quote=f"{key.name} {key.prefix}…".strip(),
        button=_("Revoke"),
        danger=True,
        cancel=url_for(request, "keys"),
    )


@page(Role.OWNER, FORM)
@freshly_signed_in
def rotate(request: ConsoleRequest, key_id: UUID) -> HttpResponse:
    key, form = _key(request, key_id), RotationForm(posted(request))
    if form.is_valid():
        overlap = timedelta(hours=form.cleaned_data["hours"])
        return _show(request, rotate_key(request.actor, request.tenant, key.id, overlap)[1])
    return form_page(
        request,
        form,
        title=_("Rotate this key"),
        intro=_("You get a new key with the same rights."),
        quote=f"{key.name} {key.prefix}…".strip(),
        button=_("Rotate"),
        cancel=url_for(request, "keys"),
    )


def _key(request: ConsoleRequest, key_id: UUID) -> ApiKey:
    return first_or_404(request.tenant.keys.filter(id=key_id), "There is no such key.")


def _show(request: ConsoleRequest, secret: str) -> HttpResponse:
    intro = _("Send it with each request, as the bearer token in the Authorization header.")
    return show_secret(request, secret, title=_("New API key"), intro=intro, done=url_for(request, "keys"))
