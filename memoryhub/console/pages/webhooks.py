"""Settings: webhooks, with each one's delivery log."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memoryhub.console.access import ACTION, FORM, ConsoleRequest, back, page, url_for
from memoryhub.console.forms import form_page, posted, refusals_on
from memoryhub.console.pages.secret import show_secret
from memoryhub.paging import paginate
from tenants.models import Role
from tenants.models.webhook import Delivery, Webhook
from tenants.outbound import MAX_URL_LENGTH
from tenants.webhooks import endpoints
from tenants.webhooks.events import FAMILIES, USER_ERASED

STATUSES = {
    "pending": (_("Waiting"), "info"),
    "delivered": (_("Delivered"), "success"),
    "failed": (_("Failed"), "error"),
}
ERRORS = {
    "refused": _("The address is not allowed, or its name was not found"),
    "timeout": _("No answer in time"),
    "unreachable": _("Could not connect"),
    "secret_unreadable": _("The secret can't be read. Rotate it"),
}


class WebhookForm(forms.Form):
    url = forms.CharField(
        label=_("Address"), max_length=MAX_URL_LENGTH, widget=forms.URLInput({"placeholder": "https://"})
    )
    description = forms.CharField(
        label=_("Description (optional)"), required=False, max_length=endpoints.MAX_DESCRIPTION
    )
    events = forms.MultipleChoiceField(label=_("Events"), initial=["*"], widget=forms.CheckboxSelectMultiple)
    enabled = forms.BooleanField(label=_("Send events"), required=False)

    def __init__(self, data: Any, webhook: Webhook | None = None) -> None:
        super().__init__(data, initial=vars(webhook) if webhook else {})
        named = {"*": _("All events"), USER_ERASED: _("user.erased: a person was erased (carries their user id)")}
        # Single types that were chosen through the API stay on offer.
        others = {name: name for name in (*FAMILIES, *(webhook.events if webhook else ())) if name not in named}
        self.fields["events"].choices = named | others  # type: ignore[attr-defined]
        if webhook is None:
            del self.fields["enabled"]


@page(Role.OWNER)
def webhooks(request: ConsoleRequest) -> HttpResponse:
    rows = [
        (webhook, latest and STATUSES[latest.status], latest)
        for webhook in endpoints.tenant_webhooks().order_by("created_at")
        for latest in [webhook.deliveries.order_by("seq").last()]
    ]
    return render(request, "console/webhooks/list.html", {"rows": rows})


@page(Role.OWNER, FORM)
def create(request: ConsoleRequest) -> HttpResponse:
    form = WebhookForm(posted(request))
    if form.is_valid():
        with refusals_on(form):
            endpoints.check_destination(form.cleaned_data["url"])
            return _show(request, *endpoints.create_webhook(request.actor, **form.cleaned_data))
    return form_page(request, form, title=_("New webhook"), button=_("Create"), cancel=url_for(request, "webhooks"))


@page(Role.OWNER)
def deliveries(request: ConsoleRequest, webhook_id: UUID) -> HttpResponse:
    webhook = endpoints.get_webhook(webhook_id)
    status = request.GET["status"] if request.GET.get("status") in STATUSES else ""
    found = paginate(request, webhook.deliveries.filter(status=status) if status else webhook.deliveries.all(), "-seq")
    rows = [(delivery, STATUSES[delivery.status], _last_answer(delivery)) for delivery in found.rows]
    context = {"webhook": webhook, "page": found, "rows": rows, "status": status, "statuses": STATUSES}
    return render(request, "console/webhooks/deliveries.html", context)


def _last_answer(delivery: Delivery) -> Any:
    if not delivery.attempts:
        return "—"
    last = delivery.attempts[-1]
    return ERRORS.get(last["error"]) or f"HTTP {last['status_code']} · {last['duration_ms']}\xa0ms"


@page(Role.OWNER, FORM)
def edit(request: ConsoleRequest, webhook_id: UUID) -> HttpResponse:
    webhook, here = endpoints.get_webhook(webhook_id), url_for(request, "webhook", webhook_id)
    form = WebhookForm(posted(request), webhook)
    if form.is_valid():
        with refusals_on(form):
            if "url" in form.changed_data:
                endpoints.check_destination(form.cleaned_data["url"])
            endpoints.change_webhook(request.actor, webhook.id, form.cleaned_data)
            return redirect(here)
    return form_page(request, form, title=_("Edit this webhook"), button=_("Save"), cancel=here)


@page(Role.OWNER, FORM)
def rotate(request: ConsoleRequest, webhook_id: UUID) -> HttpResponse:
    webhook = endpoints.get_webhook(webhook_id)
    if request.method == "POST":
        return _show(request, *endpoints.rotate_secret(request.actor, webhook.id))
    intro = _("You get a new secret. For 24 hours, events are signed with the old one too.")
    return _confirm(request, webhook, title=_("Rotate this webhook's secret"), intro=intro, button=_("Rotate"))


@page(Role.OWNER, FORM)
def delete(request: ConsoleRequest, webhook_id: UUID) -> HttpResponse:
    webhook = endpoints.get_webhook(webhook_id)
    if request.method == "POST":
        endpoints.delete_webhook(request.actor, webhook.id)
        messages.success(request, _("The webhook was deleted."))
        return redirect(url_for(request, "webhooks"))
    intro = _("Its delivery log goes with it, and waiting events are not sent.")
    return _confirm(request, webhook, title=_("Delete this webhook"), intro=intro, button=_("Delete"), danger=True)


@page(Role.OWNER, ACTION)
def test(request: ConsoleRequest, webhook_id: UUID) -> HttpResponse:
    endpoints.send_test(request.actor, webhook_id)
    messages.success(request, _("A test event is on its way."))
    return back(request)


@page(Role.OWNER, ACTION)
def resend(request: ConsoleRequest, webhook_id: UUID, delivery_id: UUID) -> HttpResponse:
    endpoints.resend(request.actor, webhook_id, delivery_id)
    messages.success(request, _("The event is being sent again."))
    return back(request)


def _confirm(request: ConsoleRequest, webhook: Webhook, **context: Any) -> HttpResponse:
    return form_page(
        request, forms.Form(), quote=webhook.url, cancel=url_for(request, "webhook", webhook.id), **context
    )


def _show(request: ConsoleRequest, webhook: Webhook, secret: str) -> HttpResponse:
    intro = _("Your receiver checks each event's signature with it, using any Standard Webhooks library.")
    return show_secret(
        request, secret, title=_("Signing secret"), intro=intro, done=url_for(request, "webhook", webhook.id)
    )
