"""Statements that were taken back, and the passages of messages that are hidden because of them."""

import uuid

from django.db import models
from django.db.models import Q
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.conversation import Message
from memories.models.memory import Memory
from memories.models.passage_model import PassageModel
from memories.models.subject import Subject


class Withdrawal(models.Model):
    """A statement that was taken back: one version of a memory, or words of a message that gave no memory."""

    class Cause(models.TextChoices):
        DELETED = "deleted"
        CORRECTED = "corrected"
        SUPERSEDED = "superseded"
        EXPIRED = "expired"
        ERASED = "erased"
        FORGOTTEN = "forgotten"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    cause = models.CharField(max_length=16, choices=Cause)
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="withdrawals")
    version = models.PositiveIntegerField(default=0)
    # The message in which the user asked for it.
    request = models.ForeignKey(Message, models.SET_NULL, null=True, related_name="+")
    # From when it hides anything. A memory may be given its end in advance.
    since = models.DateTimeField(default=timezone.now)
    # Null until the stored messages have been searched for its echoes.
    traced_at = models.DateTimeField(null=True)
    # What later echoes are known by, as `memories.visibility.clues` packs it: keyed hashes, and no text.
    clues = models.JSONField(null=True)
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "withdrawals",
        person="owner_id",
        derived=("clues",),
        plain=("id", "owner", "cause", "memory", "version", "request", "since", "traced_at", "created_at"),
    )

    class Meta:
        indexes = [
            models.Index(fields=["owner"], condition=Q(traced_at=None), name="withdrawal_untraced"),
            models.Index(fields=["traced_at"], condition=Q(clues__isnull=False), name="withdrawal_by_clue_age"),
        ]


class HiddenPassage(PassageModel):
    """A passage that reaches no agent and no model."""

    class Kind(models.TextChoices):
        SAID = "said"
        ECHO = "echo"
        DOUBTFUL = "doubtful"
        # A request to forget, or the answer to one.
        REQUEST = "request"
        # These are held back only until a job has judged or masked them.
        UNCHECKED = "unchecked"
        INJECTION = "injection"
        SECRET = "secret"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    # The message's owner. The echo of a shared memory stays hidden when that memory's author is erased.
    owner = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    withdrawal = models.ForeignKey(Withdrawal, models.SET_NULL, null=True, related_name="passages")
    message = models.ForeignKey(Message, models.CASCADE, related_name="hidden_passages")
    kind = models.CharField(max_length=16, choices=Kind)
    # Staff found it harmless. The row stays, so that the same withdrawal does not hide it again.
    released = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "hidden_passages",
        person="owner_id",
        plain=("id", "owner", "withdrawal", "message", "start", "end", "kind", "released", "created_at"),
    )
