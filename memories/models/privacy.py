"""Requests to forget or to hand over a person's data, and the person's way into the portal."""

import uuid
from datetime import datetime

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.subject import Subject


class Erasure(models.Model):
    """One request to erase a person. It outlives them, so it names them only by their random id."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    # Null if nothing was stored under the user's id.
    subject_id = models.UUIDField(null=True)
    job_id = models.UUIDField(null=True)
    # The caller's own name for the request, such as a ticket's number. The receipt quotes it.
    reference = models.CharField(max_length=256, blank=True)
    # A keyed hash of the reference and the user's id together, by which a late retry is known.
    retry_key = models.CharField(max_length=64, blank=True, db_index=True)
    webhooks = models.PositiveIntegerField(default=0)
    removed = models.JSONField(default=dict)
    receipt = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    inventory = Inventory(
        "erasures",
        plain=(
            *("id", "subject_id", "job_id", "reference", "retry_key", "webhooks", "removed", "receipt"),
            *("created_at", "finished_at"),
        ),
    )

    @property
    def purge_by(self) -> datetime | None:
        """The time by which the receipt promises that the bytes have left the database's files."""
        promised = (self.receipt or {}).get("purge_by")
        return datetime.fromisoformat(promised) if promised else None


class HeldErasure(models.Model):
    """A request to erase a person, which a legal hold refused. `created_at` is when it was first made."""

    subject = models.OneToOneField(Subject, models.CASCADE, primary_key=True, related_name="held_erasure")
    reference = models.CharField(max_length=256, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory("held_erasures", person="subject_id", plain=("subject", "reference", "created_at"))


class Removal(models.Model):
    """Text or a right was removed. The id is the ledger entry's, so a restored database shows what it has missed."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    created_at = models.DateTimeField(default=timezone.now)
    purged = models.BooleanField(default=False)
    # A copy of the ledger's entry, if there is one.
    entry = models.JSONField(null=True)

    inventory = Inventory("removals", plain=("id", "created_at", "purged", "entry"))

    class Meta:
        indexes = [models.Index(fields=["created_at"], condition=models.Q(purged=False), name="removal_unpurged")]


class SoughtText(models.Model):
    """What a tenant-wide redaction looks for, encrypted, for as long as its job runs."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    encrypted = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory("sought_texts", derived=("encrypted",), plain=("id", "created_at"))


class Export(models.Model):
    """A ZIP file in the storage: one person's data, or with no subject the whole tenant's."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="exports")
    job_id = models.UUIDField(null=True)
    # Null until the file is there.
    size = models.PositiveBigIntegerField(null=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    inventory = Inventory(
        "exports", person="subject_id", plain=("id", "subject", "job_id", "size", "created_at", "expires_at")
    )


class PortalPass(models.Model):
    """A link into the portal and, once it is opened, the visit. Opening replaces the token, so a link works once."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="portal_passes")
    digest = models.CharField(max_length=64, unique=True)
    opened = models.BooleanField(default=False)
    expires_at = models.DateTimeField()

    inventory = Inventory(
        "portal_sessions", person="subject_id", derived=("digest",), plain=("id", "subject", "opened", "expires_at")
    )
