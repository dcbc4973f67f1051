"""A memory, with its versions and its lineage."""

import uuid
from datetime import UTC, datetime
from typing import Self

from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Q
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.passage_model import PassageModel
from memories.models.subject import MAX_ID_LENGTH, Subject

FOREVER = datetime(9999, 1, 1, tzinfo=UTC)


class Status(models.TextChoices):
    ACTIVE = "active"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"
    QUARANTINED = "quarantined"
    DELETED = "deleted"


class AccessScope(models.TextChoices):
    PRIVATE = "private"
    TEAM = "team"
    GLOBAL = "global"


class Origin(models.TextChoices):
    WRITTEN = "written"
    IMPORTED = "imported"
    EXTRACTED = "extracted"
    SUMMARY = "summary"
    DERIVED = "derived"


WRITABLE_FIELDS = (
    *("summary", "entities", "metadata", "memory_type", "importance", "confidence", "pinned", "access_scope"),
    *("namespace", "key", "event_at", "valid_from", "valid_to", "expires_at"),
)
"""What a writer says of a memory beside its content. These can be edited, and each version records them."""


def unexpired(now: datetime) -> Q:
    return Q(expires_at__isnull=True) | Q(expires_at__gt=now)


class MemoryQuerySet(models.QuerySet["Memory"]):
    def current(self, as_of: datetime | None = None) -> Self:
        """Those that may be given as true now, or as having been true at `as_of`.

        A loaded row gives the same answer through `why_not_current`, and the index stores it as `current_until`.
        """
        if as_of:
            return self.usable().true_at(as_of)
        return self.usable().filter(Q(valid_to=None) | Q(valid_to__gt=timezone.now()), status=Status.ACTIVE)

    def usable(self) -> Self:
        """Those that have not expired, and are not waiting to be rebuilt."""
        return self.filter(unexpired(timezone.now()), stale=False)

    def true_at(self, moment: datetime) -> Self:
        """Those that were true then, by what is known now."""
        ended_later = Q(valid_to__gt=moment, status__in=[Status.ACTIVE, Status.SUPERSEDED])
        return self.filter(ended_later | Q(valid_to=None, status=Status.ACTIVE), valid_from__lte=moment)


class Memory(models.Model):
    """A distilled statement. Erasure follows its owner; recall follows its audience."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Subject, models.PROTECT, related_name="memories", db_index=False)
    audience = models.ForeignKey(Subject, models.PROTECT, related_name="+", db_index=False)
    # A label beside a user; the owner itself for an agent's own memory.
    agent = models.ForeignKey(Subject, models.SET_NULL, null=True, related_name="+")
    access_scope = models.CharField(max_length=8, choices=AccessScope, default=AccessScope.PRIVATE)
    session_id = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    namespace = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    key = models.CharField(max_length=MAX_ID_LENGTH, blank=True)

    content = models.TextField()
    fingerprint = models.CharField(max_length=64)
    summary = models.TextField(blank=True)
    entities = models.JSONField(default=list)
    metadata = models.JSONField(default=dict)
    memory_type = models.CharField(max_length=64, default="general")
    # What the sentence judge made of the content, such as "health" or "instruction". Empty until it has seen it.
    kind = models.CharField(max_length=16, blank=True, db_default="", default="")
    topic = models.CharField(max_length=16, blank=True, db_default="", default="")
    # Its chance that the content tells of a change.
    change = models.FloatField(db_default=0, default=0)
    origin = models.CharField(max_length=16, choices=Origin, default=Origin.WRITTEN)
    # The document that it is a passage of.
    document = models.ForeignKey(
        "memories.Document", models.SET_NULL, null=True, related_name="passages", db_index=False
    )
    speaker = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    importance = models.FloatField(default=0.5)
    confidence = models.FloatField(default=1.0)
    pinned = models.BooleanField(default=False)

    status = models.CharField(max_length=16, choices=Status, default=Status.ACTIVE)
    # A source of this derived memory has changed. It is not recalled until a job has rebuilt it.
    stale = models.BooleanField(default=False)
    superseded_by = models.ForeignKey("self", models.SET_NULL, null=True, related_name="supersedes")
    version = models.PositiveIntegerField(default=1)

    reinforcements = models.PositiveIntegerField(default=0)
    reinforced_at = models.DateTimeField(null=True)
    helpful = models.PositiveIntegerField(default=0)
    unhelpful = models.PositiveIntegerField(default=0)
    wrong = models.PositiveIntegerField(default=0)
    recalls = models.PositiveIntegerField(default=0)
    recalled_at = models.DateTimeField(null=True)
    # When upkeep should next look at it. Every change brings this forward to now.
    upkeep_at = models.DateTimeField(null=True, default=timezone.now)

    # When the thing described happened or will happen, if the text says.
    event_at = models.DateTimeField(null=True)
    valid_from = models.DateTimeField(default=timezone.now)
    valid_to = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True)

    objects = MemoryQuerySet.as_manager()
    inventory = Inventory(
        "memories",
        person="owner_id",
        text=("content", "summary", "entities", "metadata", "speaker", "memory_type", "namespace", "key"),
        personal=("session_id", "event_at", "valid_from", "valid_to"),
        derived=("fingerprint", "kind", "topic", "change"),
        plain=(
            *("id", "owner", "audience", "agent", "access_scope", "origin", "importance", "confidence", "pinned"),
            *("status", "stale", "superseded_by", "version", "reinforcements", "reinforced_at", "helpful"),
            *("unhelpful", "wrong", "recalls", "recalled_at", "upkeep_at", "document"),
            *("expires_at", "created_at", "updated_at", "deleted_at"),
        ),
    )

    class Meta:
        indexes = [
            models.Index(fields=["owner", "created_at", "id"], name="memory_by_owner"),
            models.Index(fields=["owner", "valid_from", "id"], name="memory_by_owner_date"),
            models.Index(fields=["status", "memory_type", "created_at", "id"], name="memory_by_type"),
            models.Index(fields=["owner", "fingerprint"], name="memory_repeats"),
            models.Index(fields=["owner", "key"], condition=~Q(key=""), name="memory_by_key"),
            # With all that `current` asks, so that an `as_of` recall reads no row.
            models.Index(
                fields=["audience", "status"],
                include=["id", "valid_from", "valid_to", "expires_at", "stale"],
                name="memory_by_audience",
            ),
            models.Index(
                fields=["audience", "status"],
                condition=Q(pinned=True)
                | Q(memory_type="preference")
                | Q(kind__in=["health", "identity", "instruction"]),
                name="memory_in_every_context",
            ),
            models.Index(fields=["status", "created_at", "id"], name="memory_by_status"),
            models.Index(fields=["status", "updated_at", "id"], name="memory_by_change"),
            models.Index(fields=["status", "importance", "id"], name="memory_by_importance"),
            models.Index(
                fields=["namespace", "status", "created_at", "id"],
                condition=~Q(namespace=""),
                name="memory_by_namespace",
            ),
            GinIndex(fields=["entities"], opclasses=["jsonb_path_ops"], name="memory_by_tag"),
            models.Index(fields=["expires_at"], condition=Q(expires_at__isnull=False), name="memory_by_expiry"),
            models.Index(fields=["upkeep_at"], condition=Q(upkeep_at__isnull=False), name="memory_by_upkeep"),
            models.Index(fields=["updated_at"], condition=Q(kind=""), name="memory_unlabelled"),
            models.Index(fields=["document"], condition=Q(document__isnull=False), name="memory_by_document"),
        ]

    @property
    def user_id(self) -> str | None:
        return self.owner.user_id

    @property
    def current_until(self) -> datetime | None:
        """When it will stop being current if nothing changes it. None if its state rules it out."""
        if self.status != Status.ACTIVE or self.stale:
            return None
        return min(self.valid_to or FOREVER, self.expires_at or FOREVER)

    def why_not_current(self, now: datetime, as_of: datetime | None = None) -> str | None:
        """Why `Memory.objects.current(as_of)` leaves it out, if it does."""
        if self.status != Status.ACTIVE and not (as_of and self.status == Status.SUPERSEDED):
            return self.status
        if self.expires_at and self.expires_at <= now:
            return "expired"
        if self.stale:
            return "stale"
        ended = self.valid_to <= (as_of or now) if self.valid_to else self.status != Status.ACTIVE
        return "not_valid_then" if ended or (as_of and self.valid_from > as_of) else None


class Version(models.Model):
    """A memory as one change left it. Only redaction ever rewrites a version."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    action = models.CharField(max_length=32)
    content = models.TextField()
    # The memory's other fields, as JSON.
    snapshot = models.JSONField(default=dict)
    reason = models.TextField(blank=True)
    actor_kind = models.CharField(max_length=16)
    actor_id = models.CharField(max_length=64, blank=True)
    # The audit event holds an HMAC of the content under this key. Without the key it says nothing about the content.
    binding_key = models.BinaryField(max_length=32)
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "versions",
        person="memory__owner_id",
        text=("content", "snapshot", "reason"),
        derived=("binding_key",),
        plain=("id", "memory", "number", "action", "actor_kind", "actor_id", "created_at"),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["memory", "number"], name="one_version_per_number")]


class Source(PassageModel):
    """Lineage: a memory came from a passage of `message`, or from the memory `parent`.

    The row outlives its memory, so that the span stays withheld after the trash has been emptied. A row that
    never had a memory withholds a repeat of what an edit took back.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="sources")
    message = models.ForeignKey("memories.Message", models.CASCADE, null=True, related_name="uses")
    parent = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="uses")
    # The version of the memory that this source supports, and whether the memory now says something else.
    version = models.PositiveIntegerField(default=1)
    corrected = models.BooleanField(default=False)

    inventory = Inventory(
        "sources",
        person="owner_id",
        plain=("id", "owner", "memory", "message", "parent", "start", "end", "version", "corrected"),
    )


class WriteEvent(models.Model):
    """A caller's `event_id`, hashed, and the memory that it wrote. It outlives the memory: a late retry is harmless."""

    owner = models.ForeignKey(Subject, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="+")

    inventory = Inventory("write_events", person="owner_id", derived=("digest",), plain=("id", "owner", "memory"))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["owner", "digest"], name="one_write_per_event")]
