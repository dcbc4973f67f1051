"""A conversation as it was sent."""

import uuid

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.subject import MAX_ID_LENGTH, Subject


class Session(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Subject, models.PROTECT, related_name="sessions", db_index=False)
    agent = models.ForeignKey(Subject, models.SET_NULL, null=True, related_name="+")
    external_id = models.CharField(max_length=MAX_ID_LENGTH)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "sessions",
        person="owner_id",
        personal=("external_id",),
        plain=("id", "owner", "agent", "created_at", "updated_at"),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "external_id"], name="one_session_per_id")]


class Message(models.Model):
    """`payload` is the item as sent; `text` is what it says, and lineage spans are offsets into it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    session = models.ForeignKey(Session, models.CASCADE, related_name="messages", db_index=False)
    owner = models.ForeignKey(Subject, models.PROTECT, related_name="messages")
    agent = models.ForeignKey(Subject, models.SET_NULL, null=True, related_name="+")
    position = models.PositiveIntegerField()
    role = models.CharField(max_length=32, blank=True)
    name = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    text = models.TextField(blank=True)
    payload = models.JSONField()
    namespace = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    metadata = models.JSONField(default=dict)
    # When it was said, and the speaker's offset from UTC then, in minutes: "yesterday" is resolved against these.
    created_at = models.DateTimeField(default=timezone.now)
    utc_offset = models.SmallIntegerField(default=0)
    received_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "messages",
        person="owner_id",
        text=("name", "text", "payload", "namespace", "metadata"),
        personal=("created_at", "utc_offset"),
        plain=("id", "session", "owner", "agent", "position", "role", "received_at"),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["session", "position"], name="one_message_per_position")]
