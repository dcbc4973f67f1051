"""An import, from its upload to its report."""

import uuid

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory


class Import(models.Model):
    """A file may hold many people, so the row belongs to none, and what could name one is encrypted or keyed.

    `sealed_request`, `barred` and `redactions` are cleared when it ends; file names are cleared when anyone is erased.
    """

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    job_id = models.UUIDField(null=True)
    actor_kind = models.CharField(max_length=16)
    actor_id = models.CharField(max_length=64, blank=True)
    # The rights of the key that sent it, which every row is written under.
    scopes = models.JSONField(default=list)
    bound_id = models.UUIDField(null=True)
    dry_run = models.BooleanField(default=False)
    size = models.PositiveBigIntegerField()
    sealed_name = models.TextField(blank=True)
    sealed_request = models.TextField(blank=True)
    request_key = models.CharField(max_length=64, blank=True)
    # Keyed hashes of the users and sessions that were erased while it ran. Their rows are skipped.
    barred = models.JSONField(default=list)
    # What was redacted while it ran, and whose, encrypted.
    redactions = models.JSONField(default=list)
    position = models.JSONField(default=dict)
    tally = models.JSONField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    read_at = models.DateTimeField(null=True)

    inventory = Inventory(
        "imports",
        derived=("sealed_name", "sealed_request", "request_key", "barred", "redactions"),
        plain=(
            *("id", "job_id", "actor_kind", "actor_id", "scopes", "bound_id", "dry_run", "size"),
            *("position", "tally", "created_at", "read_at"),
        ),
    )


class ImportFailure(models.Model):
    """`place` and `reason` quote nothing of the row. `part` counts the files of an archive from 1."""

    upload = models.ForeignKey(Import, models.CASCADE, related_name="failures")
    part = models.PositiveIntegerField(null=True)
    sealed_name = models.TextField(blank=True)
    place = models.TextField()
    reason = models.TextField()

    inventory = Inventory(
        "import_failures", derived=("sealed_name",), plain=("id", "upload", "part", "place", "reason")
    )


class Sighting(models.Model):
    """How often a running import has met the same row, so that a second "ok" is not taken for a repeat of the first."""

    upload = models.ForeignKey(Import, models.CASCADE, related_name="sightings", db_index=False)
    key = models.CharField(max_length=32)
    count = models.PositiveIntegerField()

    inventory = Inventory("import_sightings", derived=("key",), plain=("id", "upload", "count"))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["upload", "key"], name="one_sighting_per_row")]
