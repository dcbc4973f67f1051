"""Creating, changing and deleting the current tenant's webhooks, and asking for a delivery again."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from audit.actor import Actor
from audit.log import audited
from audit.models import Head
from tenants.encryption import encrypt
from tenants.errors import Conflict, Invalid, NotFound
from tenants.jobs import enqueue
from tenants.lookup import first_or_404
from tenants.models import Job, Tenant
from tenants.models.webhook import Delivery, Webhook
from tenants.outbound import OutboundRefused, check_url, parse_url
from tenants.scope import current_tenant
from tenants.webhooks.events import USER_ERASED, checked_events
from tenants.webhooks.signing import new_secret

MAX_WEBHOOKS = 20
MAX_DESCRIPTION = 200
TEST_EVENT = "webhook.tested"


def tenant_webhooks() -> QuerySet[Webhook]:
    return Webhook.objects.filter(tenant=current_tenant())


def get_webhook(webhook_id: UUID, *, lock: bool = False) -> Webhook:
    webhooks = tenant_webhooks().filter(id=webhook_id)
    return first_or_404(webhooks.select_for_update(no_key=True) if lock else webhooks, "There is no such webhook.")


def check_destination(url: str) -> None:
    """Looks the host up, so call it before a transaction. Each delivery is checked again."""
    try:
        check_url(url)
    except OutboundRefused as refusal:
        raise Invalid(f"url: {refusal}", "url_refused") from None


def create_webhook(actor: Actor, url: str, events: list[str], description: str = "") -> tuple[Webhook, str]:
    """The webhook, which gets the events that follow, and its secret."""
    fields = _checked({"url": url, "events": events, "description": description})
    tenant, secret = current_tenant(), new_secret()
    with audited(actor) as log:
        Tenant.objects.filter(id=tenant.id).update(has_webhooks=True)
        if tenant_webhooks().count() >= MAX_WEBHOOKS:
            raise Conflict(f"A tenant may have at most {MAX_WEBHOOKS} webhooks.", "too_many_webhooks")
        webhook = Webhook.objects.create(
            tenant=tenant, secret=encrypt(secret), last_seq=Head.objects.get().seq, **fields
        )
        log.add("webhook.created", webhook.id)
    tenant.has_webhooks = True
    return webhook, secret


def change_webhook(actor: Actor, webhook_id: UUID, changes: Mapping[str, Any]) -> Webhook:
    """Changes `url`, `events`, `description` or `enabled`. Events from while it was off are not sent later."""
    fields = _checked(changes)
    with audited(actor) as log:
        webhook = get_webhook(webhook_id, lock=True)
        if fields.get("enabled") and not webhook.enabled:
            webhook.last_seq = Head.objects.get().seq
        for name, value in fields.items():
            setattr(webhook, name, value)
        webhook.save()
        if not webhook.enabled:
            pending = webhook.deliveries.filter(status=Delivery.Status.PENDING)
            pending.update(status=Delivery.Status.FAILED, next_attempt_at=None)
        if not (webhook.enabled and webhook.wants(USER_ERASED)):
            webhook.handovers.all().delete()
        log.add("webhook.changed", webhook.id, fields=sorted(fields), enabled=webhook.enabled)
    return webhook


def rotate_secret(actor: Actor, webhook_id: UUID) -> tuple[Webhook, str]:
    secret = new_secret()
    with audited(actor) as log:
        webhook = get_webhook(webhook_id, lock=True)
        webhook.previous_secret, webhook.secret, webhook.rotated_at = webhook.secret, encrypt(secret), timezone.now()
        webhook.save()
        log.add("webhook.rotated", webhook.id)
    return webhook, secret


def delete_webhook(actor: Actor, webhook_id: UUID) -> None:
    tenant = current_tenant()
    with audited(actor) as log:
        list(Tenant.objects.filter(id=tenant.id).select_for_update(no_key=True))
        get_webhook(webhook_id, lock=True).delete()
        tenant.has_webhooks = tenant_webhooks().exists()
        Tenant.objects.filter(id=tenant.id).update(has_webhooks=tenant.has_webhooks)
        log.add("webhook.deleted", webhook_id)


def send_test(actor: Actor, webhook_id: UUID) -> Job:
    """The webhook gets this event about itself, whichever events it asked for."""
    with audited(actor) as log:
        webhook = _enabled(get_webhook(webhook_id, lock=True))
        log.add(TEST_EVENT, webhook.id)
        return wake(webhook.id)


def resend(actor: Actor, webhook_id: UUID, delivery_id: UUID) -> Job:
    """Send it now, under the same `webhook-id`, with a fresh set of retries."""
    with audited(actor) as log:
        webhook = _enabled(get_webhook(webhook_id, lock=True))
        delivery = webhook.deliveries.filter(id=delivery_id)
        if not delivery.update(status=Delivery.Status.PENDING, failures=0, next_attempt_at=timezone.now()):
            raise NotFound("There is no such delivery.")
        log.add("webhook.resent", webhook.id, delivery_id=delivery_id)
        return wake(webhook.id)


def wake(webhook_id: UUID) -> Job:
    return enqueue("deliver_webhook", {"webhook_id": webhook_id}, lane="remote", serial=str(webhook_id), once=True)


def _enabled(webhook: Webhook) -> Webhook:
    if not webhook.enabled:
        raise Conflict("This webhook is turned off. Turn it on first.", "webhook_disabled")
    return webhook


def _checked(changes: Mapping[str, Any]) -> dict[str, Any]:
    fields = {name: changes[name] for name in ("url", "events", "description", "enabled") if name in changes}
    if "url" in fields:
        try:
            parse_url(fields["url"])
        except OutboundRefused as refusal:
            raise Invalid(f"url: {refusal}", "url_refused") from None
    if "events" in fields:
        fields["events"] = checked_events(fields["events"])
    if len(fields.get("description", "")) > MAX_DESCRIPTION:
        raise Invalid(f"description: longer than the limit of {MAX_DESCRIPTION} characters.")
    return fields
