"""The operator's pages: the installation's tenants."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from memories.privacy.tenants import erase_tenant
from memories.providers.chat.usage import tokens_used_this_month
from memoryhub.console.access import ACTION, FORM, ConsoleRequest, freshly_signed_in, operator_page
from memoryhub.console.forms import form_page, posted, refusals_on
from tenants.models import OperatorKey, Role, Tenant
from tenants.operator_keys import revoke_operator_key
from tenants.provision import create_tenant, get_tenant, suspend_tenant
from tenants.scope import tenant_scope
from tenants.staff import set_role


class TenantForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=200)
    slug = forms.CharField(
        label=_("Slug"), help_text=_("Lower-case letters, digits and hyphens. It is part of addresses.")
    )


class DeletionForm(forms.Form):
    slug = forms.CharField(label=_("Type the tenant's slug to confirm"))


@operator_page()
def tenants(request: ConsoleRequest) -> HttpResponse:
    mine = Exists(request.user.memberships.filter(tenant=OuterRef("pk")))
    rows = Tenant.objects.annotate(members=Count("memberships"), mine=mine).order_by("slug")
    keys = [key for key in OperatorKey.objects.order_by("created_at") if key.usable]
    return render(request, "console/tenants.html", {"tenants": [(row, _tokens(row)) for row in rows], "keys": keys})


def _tokens(tenant: Tenant) -> int:
    with tenant_scope(tenant):
        return tokens_used_this_month()


@operator_page(FORM)
def create(request: ConsoleRequest) -> HttpResponse:
    form = TenantForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            tenant = create_tenant(request.actor, **form.cleaned_data)
            set_role(request.actor, tenant, request.user, Role.OWNER)
            return redirect("console:overview", tenant.slug)
    intro = _("You become its first owner. You can then invite another owner and leave it.")
    cancel = reverse("console:tenants")
    return form_page(request, form, title=_("New tenant"), intro=intro, button=_("Create"), cancel=cancel)


@operator_page(ACTION)
def suspend(request: ConsoleRequest, slug: str) -> HttpResponse:
    suspend_tenant(request.actor, get_tenant(slug), request.POST.get("suspended") == "yes")
    return redirect("console:tenants")


@operator_page(FORM)
@freshly_signed_in
def delete(request: ConsoleRequest, slug: str) -> HttpResponse:
    tenant, form = get_tenant(slug), DeletionForm(posted(request))
    if form.is_valid() and form.cleaned_data["slug"] != slug:
        form.add_error("slug", _("That is not this tenant's slug."))
    if form.is_valid():
        erase_tenant(request.actor, tenant)
        messages.success(request, _("The tenant was deleted."))
        return redirect("console:tenants")
    return form_page(
        request,
        form,
        title=_("Delete %(slug)s") % {"slug": slug},
        intro=_("Its memories, conversations, keys and audit log are destroyed. This cannot be undone."),
        button=_("Delete"),
        danger=True,
        cancel=reverse("console:tenants"),
    )


@operator_page(FORM)
def revoke(request: ConsoleRequest, key_id: UUID) -> HttpResponse:
    if request.method == "POST":
        revoke_operator_key(request.actor, key_id)
        messages.success(request, _("The key was revoked."))
        return redirect("console:tenants")
    return form_page(
        request,
        forms.Form(),
        title=_("Revoke this key"),
        intro=_("Programs that use it stop working at once. This cannot be undone."),
        button=_("Revoke"),
        danger=True,
        cancel=reverse("console:tenants"),
    )
