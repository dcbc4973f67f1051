"""The one piece of personal data that a webhook carries: the `user_id` of a person who was erased."""

from typing import Any

from django.db.models import QuerySet

from audit.models import Event
from tenants.encryption import decrypt, encrypt
from tenants.models.webhook import Delivery, Handover, Webhook
from tenants.scope import current_tenant
from tenants.webhooks.events import USER_ERASED


def hand_over_user_id(event: Event, user_id: str) -> int:
    """Inside the erasure's transaction: keep the id for each webhook that will get the event, and count them."""
    # The lock keeps a webhook from being deleted or turned off between this look and the commit.
    webhooks = Webhook.objects.filter(tenant=current_tenant(), enabled=True).order_by("id")
    kept = [
        Handover(webhook=webhook, erasure_id=event.details["erasure_id"], sealed_user_id=encrypt(user_id))
        for webhook in webhooks.select_for_update(no_key=True)
        if webhook.wants(USER_ERASED)
    ]
    return len(Handover.objects.bulk_create(kept))


def handover_of(delivery: Delivery) -> QuerySet[Handover]:
    if delivery.payload["type"] != USER_ERASED:
        return Handover.objects.none()
    return Handover.objects.filter(webhook=delivery.webhook_id, erasure_id=delivery.payload["data"]["erasure_id"])


def payload_to_send(delivery: Delivery) -> dict[str, Any]:
    """Once the id has been deleted, an erasure event that is sent again has a null `user_id`."""
    if delivery.payload["type"] != USER_ERASED:
        return delivery.payload
    kept = handover_of(delivery).first()
    return delivery.payload | {"data": delivery.payload["data"] | {"user_id": kept and decrypt(kept.sealed_user_id)}}
