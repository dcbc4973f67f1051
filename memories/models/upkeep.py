"""What upkeep did, so that each step can be shown and undone."""

import uuid

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.memory import Memory
from memories.models.subject import Subject


class Step(models.Model):
    """`result` is the memory that a merge kept, or the summary or reflection that was written."""

    class Kind(models.TextChoices):
        EXPIRE = "expire"
        FADE = "fade"
        CAP = "cap"
        MERGE = "merge"
        DISTIL = "distil"
        REFLECT = "reflect"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    kind = models.CharField(max_length=16, choices=Kind)
    owner = models.ForeignKey(Subject, models.CASCADE, related_name="upkeep_steps")
    result = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="made_by")
    # How many memories the result rests on. If it is gone and so is one of them, it went with that one's erasure.
    sources = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)

    inventory = Inventory(
        "upkeep_steps",
        person="owner_id",
        personal=("kind", "result", "created_at", "undone_at"),
        plain=("id", "owner", "sources"),
    )

    class Meta:
        indexes = [
            models.Index(fields=["created_at", "id"], name="step_by_time"),
            models.Index(fields=["owner"], condition=models.Q(result=None, sources__gt=0), name="step_orphaned"),
        ]


class StepMemory(models.Model):
    """A memory that a step put away or cited, and the version that the step left it at."""

    step = models.ForeignKey(Step, models.CASCADE, related_name="memories")
    memory = models.ForeignKey(Memory, models.CASCADE, related_name="steps")
    version = models.PositiveIntegerField()

    inventory = Inventory(
        "upkeep_step_memories", person="step__owner_id", personal=("memory",), plain=("id", "step", "version")
    )


class Bookmark(models.Model):
    """Each tenant's one row: the last recall that was counted, and a digest of the policy that memories are due by."""

    recall_id = models.BigIntegerField(default=0)
    policy = models.CharField(max_length=64, blank=True)

    inventory = Inventory("upkeep_bookmark", plain=("id", "recall_id", "policy"))
