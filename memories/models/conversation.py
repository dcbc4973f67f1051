"""A conversation as it was sent."""

import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.subject import MAX_ID_LENGTH, Subject


class Session(models.Model):
    """`updated_at` is the last write of a message or of the state. A new message reopens a session that has ended."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Subject, models.PROTECT, related_name="sessions", db_index=False)
    agent = models.ForeignKey(Subject, models.SET_NULL, null=True, related_name="+")
    external_id = models.CharField(max_length=MAX_ID_LENGTH)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True)
    # Positions start at 1, and one that an erased message had is not used again.
    last_position = models.PositiveIntegerField(default=0)

    state = models.JSONField(default=dict)
    state_version = models.PositiveIntegerField(default=0)
    state_ttl = models.PositiveIntegerField(null=True)
    state_expires_at = models.DateTimeField(null=True)

    # The text of each entry, and in step with it each entry's section and sources. Read them with `read_summary`,
    # which leaves out what no longer holds.
    summary = models.JSONField(default=list)
    summary_lineage = models.JSONField(default=list)
    summarised_through = models.PositiveIntegerField(default=0)
    summary_memory = models.OneToOneField("memories.Memory", models.SET_NULL, null=True, related_name="summarises")
    summary_memory_due = models.BooleanField(default=False)

    # Keyed hashes of the values that were masked in it, by which their repeats are masked too.
    secrets = models.JSONField(default=list)
    # How many more of the user's turns are off the record, counted from the message at that position.
    turns_off_record = models.PositiveSmallIntegerField(default=0)
    off_record_after = models.PositiveIntegerField(default=0)

    inventory = Inventory(
        "sessions",
        person="owner_id",
        text=("state", "summary"),
        personal=("external_id",),
        derived=("summary_lineage", "secrets"),
        plain=(
            *("id", "owner", "agent", "created_at", "updated_at", "ended_at", "last_position"),
            *("state_version", "state_ttl", "state_expires_at"),
            *("summarised_through", "summary_memory", "summary_memory_due", "turns_off_record", "off_record_after"),
        ),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "external_id"], name="one_session_per_id")]
        indexes = [
            models.Index(fields=["created_at", "id"], name="session_by_age"),
            models.Index(fields=["updated_at"], condition=Q(ended_at=None), name="session_open"),
            models.Index(
                fields=["state_expires_at"], condition=Q(state_expires_at__isnull=False), name="session_by_state_expiry"
            ),
        ]


class Message(models.Model):
    """`payload` is the item as sent; `text` is what it says, and lineage spans are offsets into it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    session = models.ForeignKey(Session, models.CASCADE, related_name="messages", db_index=False)
    owner = models.ForeignKey(Subject, models.PROTECT, related_name="messages", db_index=False)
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
    token_count = models.PositiveIntegerField(default=0)
    # Whether it may be learned from and summarised.
    extract = models.BooleanField(default=True)
    # A hash of the sender's own id for it, which makes sending it again harmless.
    source_key = models.CharField(max_length=64, blank=True)

    inventory = Inventory(
        "messages",
        person="owner_id",
        text=("name", "text", "payload", "namespace", "metadata"),
        personal=("created_at", "utc_offset"),
        derived=("source_key",),
        plain=("id", "session", "owner", "agent", "position", "role", "received_at", "token_count", "extract"),
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["session", "position"], name="one_message_per_position"),
            models.UniqueConstraint(
                fields=["session", "source_key"], condition=~Q(source_key=""), name="one_message_per_source"
            ),
        ]
        indexes = [models.Index(fields=["owner", "created_at", "id"], name="message_by_owner")]
