"""Webhooks, and what was sent to them."""

import uuid

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory


class Webhook(models.Model):
    """`last_seq` is how far the tenant's audit log has been read for it. Secrets are stored encrypted."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    tenant = models.ForeignKey("tenants.Tenant", models.CASCADE, related_name="webhooks")
    url = models.TextField()
    description = models.CharField(max_length=200, blank=True)
    events = models.JSONField(default=list)
    enabled = models.BooleanField(default=True)
    secret = models.TextField()
    previous_secret = models.TextField(blank=True)
    rotated_at = models.DateTimeField(null=True)
    last_seq = models.BigIntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "webhooks",
        derived=("secret", "previous_secret"),
        plain=("id", "tenant", "url", "description", "events", "enabled", "rotated_at", "last_seq", "created_at"),
    )

    def wants(self, action: str) -> bool:
        return not {"*", action, f"{action.partition('.')[0]}.*"}.isdisjoint(self.events)


class Delivery(models.Model):
    """One event for one webhook. `attempts` lists each try's time, status code, error code and duration."""

    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries", db_index=False)
    seq = models.BigIntegerField()
    payload = models.JSONField()
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    attempts = models.JSONField(default=list)
    failures = models.PositiveSmallIntegerField(default=0)
    next_attempt_at = models.DateTimeField(null=True, default=timezone.now)
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "webhook_deliveries",
        plain=("id", "webhook", "seq", "payload", "status", "attempts", "failures", "next_attempt_at", "created_at"),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["webhook", "seq"], name="one_delivery_per_event")]
        indexes = [
            models.Index(
                fields=["webhook", "next_attempt_at", "seq"], condition=models.Q(status="pending"), name="delivery_due"
            )
        ]


class Handover(models.Model):
    """An erased person's `user_id`, encrypted, until one webhook has been told. Erasure leaves it on purpose."""

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="handovers")
    erasure_id = models.UUIDField()
    sealed_user_id = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "webhook_handovers", derived=("sealed_user_id",), plain=("id", "webhook", "erasure_id", "created_at")
    )
