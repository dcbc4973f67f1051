"""Memories that a person should look at."""

import uuid

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.memory import Memory


class Review(models.Model):
    """For a contradiction, `memory` is the later statement and `other` the earlier."""

    class Kind(models.TextChoices):
        CONTRADICTION = "contradiction"
        QUARANTINE = "quarantine"
        REPORTED = "reported"

    class Outcome(models.TextChoices):
        KEEP = "keep"
        KEEP_OTHER = "keep_other"
        KEEP_BOTH = "keep_both"
        DELETE = "delete"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=16, choices=Kind)
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="reviews")
    other = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="+")
    outcome = models.CharField(max_length=16, choices=Outcome, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    settled_at = models.DateTimeField(null=True)

    inventory = Inventory(
        "reviews",
        person="memory__owner_id",
        plain=("id", "kind", "memory", "other", "outcome", "created_at", "settled_at"),
    )

    class Meta:
        indexes = [models.Index(fields=["created_at"], condition=models.Q(settled_at=None), name="review_open")]
