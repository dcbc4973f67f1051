"""What is kept of a request that carried an `Idempotency-Key`."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from audit.inventory import Inventory


class IdempotencyRecord(models.Model):
    """Keyed hashes of the header and the request, and a reply that holds ids and counts but no text."""

    digest = models.CharField(max_length=64, primary_key=True)
    request_digest = models.CharField(max_length=64)
    # Whom the request wrote for. Erasing any of them removes the record.
    subject_ids = ArrayField(models.UUIDField(), default=list)
    status = models.PositiveSmallIntegerField()
    reply = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    inventory = Inventory(
        "idempotency_records",
        person="subject_ids",
        derived=("digest", "request_digest", "reply"),
        plain=("subject_ids", "status", "created_at"),
    )
