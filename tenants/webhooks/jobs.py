"""Sends each webhook's deliveries, one at a time: at once after a change, and each minute for the retries."""

import time
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import DateTimeField, Exists, OuterRef, Q, QuerySet
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.dispatch import receiver
from django.utils import timezone

from audit.log import appending
from audit.models import Event, Head
from tenants.jobs import Continue, JobFailed, handler
from tenants.models import Job, Scope
from tenants.models.webhook import Delivery, Handover, Webhook
from tenants.scope import current_tenant
from tenants.webhooks.delivery import attempt, read_log
from tenants.webhooks.endpoints import tenant_webhooks, wake

SLICE_SECONDS = 2
# A retry that is due this soon is waited for. Later ones are left to the routine.
WAIT_FOR = timedelta(seconds=6)
LOG_KEPT_FOR = timedelta(days=30)
# Longer than all the retries. It bounds how long an id waits behind a backlog that a dead receiver never clears.
HANDOVER_KEPT_FOR = timedelta(days=4)


@receiver(appending)
def wake_subscribers(events: Sequence[Event], **_: Any) -> None:
    if getattr(connection.tenant, "has_webhooks", False):  # type: ignore[attr-defined]
        actions = {event.action for event in events if event.object_type != "webhook"}
        for webhook in tenant_webhooks().filter(enabled=True).only("events"):
            if any(map(webhook.wants, actions)):
                wake(webhook.id)


@handler("deliver_webhook", scope=Scope.ADMIN)
def deliver_webhook(job: Job) -> Continue | None:
    webhook_id, deadline = job.args["webhook_id"], time.monotonic() + SLICE_SECONDS
    more = read_log(webhook_id)
    pending = _pending().filter(webhook=webhook_id, webhook__enabled=True).select_related("webhook")
    while delivery := pending.order_by("next_attempt_at", "seq").first():
        wait = (delivery.next_attempt_at or timezone.now()) - timezone.now()
        if wait > WAIT_FOR:
            break
        if wait > timedelta() or time.monotonic() > deadline:
            # Short waits, since this job also takes up the events that arrive meanwhile.
            return Continue(delay=min(max(wait.total_seconds(), 0), 1))
        attempt(delivery)
    if more:
        return Continue()
    if failed := _undelivered(webhook_id, job.created_at).count():
        detail = f"Events not delivered: {failed}. The webhook's delivery log says why, and when each is tried again."
        raise JobFailed("delivery_failed", detail, retry=False)
    return None


def _undelivered(webhook_id: UUID, tried_since: datetime) -> QuerySet[Delivery]:
    tried = Delivery.objects.alias(last=Cast(KT("attempts__-1__at"), DateTimeField()))
    return tried.filter(webhook=webhook_id, last__gte=tried_since).exclude(status=Delivery.Status.DELIVERED)


def _pending() -> QuerySet[Delivery]:
    return Delivery.objects.filter(webhook__tenant=current_tenant(), status=Delivery.Status.PENDING)


def _behind() -> QuerySet[Webhook]:
    due = _pending().filter(webhook=OuterRef("id"), next_attempt_at__lte=timezone.now())
    return tenant_webhooks().filter(Exists(due) | Q(last_seq__lt=Head.objects.get().seq), enabled=True)


@handler(
    "retry_webhooks",
    scope=Scope.ADMIN,
    every=timedelta(minutes=1),
    when=lambda: current_tenant().has_webhooks and _behind().exists(),
)
def retry_webhooks(job: Job) -> None:
    for webhook in _behind():
        wake(webhook.id)


@handler("prune_webhooks", scope=Scope.ADMIN, every=timedelta(hours=1), when=lambda: current_tenant().has_webhooks)
def prune_webhooks(job: Job) -> dict[str, int]:
    now, ours = timezone.now(), Q(webhook__tenant=current_tenant())
    handovers = Handover.objects.filter(ours, created_at__lt=now - HANDOVER_KEPT_FOR).delete()[0]
    old = Delivery.objects.filter(ours, created_at__lt=now - LOG_KEPT_FOR)
    return {"handovers": handovers, "deliveries": old.delete()[0]}
