"""The chain's tables. The copy in the public schema is the platform's chain."""

from django.db import models

from audit.inventory import Inventory

GENESIS = "0" * 64


class Event(models.Model):
    """One link. It has no foreign keys, so that it outlives what it describes."""

    seq = models.BigIntegerField(primary_key=True)
    at = models.DateTimeField(db_index=True)
    action = models.CharField(max_length=64)
    actor_kind = models.CharField(max_length=16)
    actor_id = models.CharField(max_length=64, blank=True)
    object_type = models.CharField(max_length=32)
    object_id = models.CharField(max_length=64, blank=True)
    subject_id = models.UUIDField(null=True)
    details = models.JSONField(default=dict)
    previous_hash = models.CharField(max_length=64)
    hash = models.CharField(max_length=64)

    inventory = Inventory(
        "audit_events",
        plain=(
            *("seq", "at", "action", "actor_kind", "actor_id", "object_type", "object_id"),
            *("subject_id", "details", "previous_hash", "hash"),
        ),
    )

    class Meta:
        ordering = ["seq"]
        indexes = [
            models.Index(fields=["object_id"], name="audit_event_object"),
            models.Index(fields=["actor_id", "seq"], name="audit_event_actor"),
            models.Index(fields=["subject_id", "seq"], name="audit_event_subject"),
            models.Index(fields=["action", "seq"], name="audit_event_action"),
        ]


class Head(models.Model):
    """The chain's last link, in a single row. Its lock puts writers in order."""

    id = models.SmallIntegerField(primary_key=True, default=1)
    seq = models.BigIntegerField(default=0)
    hash = models.CharField(max_length=64, default=GENESIS)

    inventory = Inventory("audit_head", plain=("id", "seq", "hash"))
