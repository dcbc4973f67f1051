"""Turning a webhook's share of the audit log into deliveries, and making one attempt at a delivery."""

import json
import random
import time
from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

import httpx
from cryptography.fernet import InvalidToken
from django.db import transaction
from django.utils import timezone

from audit.actor import WORKER
from audit.models import Event
from tenants.encryption import decrypt
from tenants.models.webhook import Delivery, Webhook
from tenants.outbound import OutboundRefused, guarded_client
from tenants.webhooks.endpoints import TEST_EVENT, change_webhook, tenant_webhooks
from tenants.webhooks.events import payload_of
from tenants.webhooks.handover import handover_of, payload_to_send
from tenants.webhooks.signing import signed_headers

# The waits between attempts, in seconds: the specification's schedule, about three days in all.
BACK_OFF = (5, 300, 1800, 2 * 3600, 5 * 3600, 10 * 3600, 14 * 3600, 20 * 3600, 24 * 3600)
TIMEOUT = 15
OLD_SECRET_SIGNS_FOR = timedelta(hours=24)
PAGE = 1000
ATTEMPTS_KEPT = 20


def read_log(webhook_id: UUID) -> bool:
    """Make deliveries of the next page of events, and say whether there may be more.

    Events are numbered under the chain's lock, so none can commit behind the cursor.
    """
    with transaction.atomic():
        webhook = tenant_webhooks().filter(id=webhook_id, enabled=True).select_for_update(no_key=True).first()
        events = list(Event.objects.filter(seq__gt=webhook.last_seq)[:PAGE]) if webhook else []
        if webhook and events:
            now = timezone.now()
            Delivery.objects.bulk_create(
                Delivery(webhook=webhook, seq=event.seq, payload=payload_of(event), next_attempt_at=now)
                for event in events
                if _is_for(webhook, event)
            )
            Webhook.objects.filter(id=webhook.id).update(last_seq=events[-1].seq)
    return len(events) == PAGE


def _is_for(webhook: Webhook, event: Event) -> bool:
    if event.object_type == "webhook":
        return event.action == TEST_EVENT and event.object_id == str(webhook.id)
    return webhook.wants(event.action)


def attempt(delivery: Delivery) -> None:
    started, status, error, asked_wait = time.monotonic(), None, "", 0
    try:
        response = _post(delivery)
    except InvalidToken:
        error = "secret_unreadable"
    except OutboundRefused:
        error = "refused"
    except httpx.TimeoutException:
        error = "timeout"
    except httpx.HTTPError:
        error = "unreachable"
    else:
        status, asked_wait = response.status_code, _retry_after(response)
        error = "" if response.is_success else "status"
    took = round((time.monotonic() - started) * 1000)
    made = {"at": timezone.now().isoformat(), "status_code": status, "error": error or None, "duration_ms": took}
    _record(delivery, made, asked_wait)
    if status == httpx.codes.GONE and tenant_webhooks().filter(id=delivery.webhook_id).exists():
        change_webhook(WORKER, delivery.webhook_id, {"enabled": False})


def _post(delivery: Delivery) -> httpx.Response:
    """The reply's body is never read: it could hold anything, and nothing needs it."""
    webhook = delivery.webhook
    keys = [decrypt(webhook.secret)]
    if webhook.rotated_at and timezone.now() < webhook.rotated_at + OLD_SECRET_SIGNS_FOR:
        with suppress(InvalidToken):
            keys.append(decrypt(webhook.previous_secret))
    body = json.dumps(payload_to_send(delivery), separators=(",", ":")).encode()
    headers = signed_headers(keys, f"msg_{delivery.id.hex}", int(time.time()), body)
    headers |= {"Content-Type": "application/json", "User-Agent": "memoryhub-webhooks"}
    with (
        guarded_client(timeout=TIMEOUT) as client,
        client.stream("POST", webhook.url, content=body, headers=headers) as response,
    ):
        return response


def _retry_after(response: httpx.Response) -> int:
    seconds = response.headers.get("Retry-After", "")
    return min(int(seconds), 3600) if seconds.isdecimal() and len(seconds) < 10 else 0


def _record(sent: Delivery, made: dict[str, Any], asked_wait: int) -> None:
    with transaction.atomic():
        # The webhook first, as everything that changes its deliveries does.
        webhook = tenant_webhooks().filter(id=sent.webhook_id).select_for_update(no_key=True).first()
        delivery = Delivery.objects.filter(id=sent.id).first()
        if webhook is None or delivery is None:
            return
        delivery.attempts = [*delivery.attempts, made][-ATTEMPTS_KEPT:]
        if made["error"] and delivery.status == Delivery.Status.PENDING and delivery.failures < len(BACK_OFF):
            wait = max(BACK_OFF[delivery.failures] * random.uniform(0.9, 1), asked_wait)
            delivery.failures += 1
            delivery.next_attempt_at = timezone.now() + timedelta(seconds=wait)
        else:
            delivery.status = Delivery.Status.FAILED if made["error"] else Delivery.Status.DELIVERED
            delivery.next_attempt_at = None
            handover_of(delivery).delete()
        delivery.save()
