"""What extraction made of each message. A message that has decisions is never extracted again."""

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.conversation import Message
from memories.models.memory import Memory
from memories.models.passage_model import PassageModel


class Decision(PassageModel):
    """What became of a passage, and why."""

    class Outcome(models.TextChoices):
        ADDED = "added"
        REINFORCED = "reinforced"
        REPLACED = "replaced"
        FLAGGED = "flagged"
        # Something said later had already replaced it, or a person had deleted or corrected it.
        OUTDATED = "outdated"
        QUARANTINED = "quarantined"
        REFUSED = "refused"
        DROPPED = "dropped"

    class Method(models.TextChoices):
        JUDGES = "judges"
        MODEL = "model"
        # Only in decisions that the last release stored.
        RULES = "rules"

    message = models.ForeignKey(Message, models.CASCADE, related_name="decisions")
    outcome = models.CharField(max_length=16, choices=Outcome)
    reason = models.CharField(max_length=16)
    method = models.CharField(max_length=8, choices=Method)
    memory = models.ForeignKey(Memory, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "decisions",
        person="message__owner_id",
        personal=("reason",),
        plain=("id", "message", "start", "end", "outcome", "method", "memory", "created_at"),
    )
