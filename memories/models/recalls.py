"""Who recalled what, when and how fast. The query itself is never kept."""

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.subject import Subject


class Recall(models.Model):
    """Rows are written in batches a moment after the reply, and their ids rise in the order in which they commit."""

    id = models.BigAutoField(primary_key=True)
    # The user or agent that it was for; null if nothing is stored about them.
    subject = models.ForeignKey(Subject, models.CASCADE, null=True, related_name="recalls")
    actor_kind = models.CharField(max_length=16)
    actor_id = models.CharField(max_length=64, blank=True)
    # What asked: "retrieve", "context", "playground" and the like.
    purpose = models.CharField(max_length=16)
    memory_ids = ArrayField(models.UUIDField(), default=list)
    message_ids = ArrayField(models.UUIDField(), default=list)
    best_score = models.FloatField(default=0)
    duration_ms = models.FloatField()
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    inventory = Inventory(
        "recalls",
        person="subject_id",
        personal=("memory_ids", "message_ids", "created_at"),
        plain=("id", "subject", "actor_kind", "actor_id", "purpose", "best_score", "duration_ms"),
    )
