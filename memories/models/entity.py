"""The entity graph. Each row is drawn from one memory and goes with it, so no name outlives what mentioned it."""

from django.db import models

from audit.inventory import Inventory
from memories.models.memory import Memory
from memories.models.subject import Subject
from memories.text.entities import MAX_NAME_LENGTH


class Mention(models.Model):
    """A name in a memory. An entity is the mentions that share an `entity_id`, all within one audience."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="mentions")
    audience = models.ForeignKey(Subject, models.CASCADE, related_name="+", db_index=False)
    entity_id = models.UUIDField(db_index=True)
    name = models.CharField(max_length=MAX_NAME_LENGTH)
    key = models.CharField(max_length=MAX_NAME_LENGTH)
    kind = models.CharField(max_length=16)

    inventory = Inventory(
        "entity_mentions",
        person="memory__owner_id",
        personal=("name", "kind"),
        derived=("key",),
        plain=("id", "memory", "audience", "entity_id"),
    )

    class Meta:
        indexes = [models.Index(fields=["audience", "key"], name="mention_by_key")]


class Relation(models.Model):
    """What a memory says of two of its mentions, by key; an empty key is its owner. It has the memory's dates."""

    memory = models.ForeignKey(Memory, models.CASCADE, related_name="relations")
    subject = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    predicate = models.CharField(max_length=32)
    object = models.CharField(max_length=MAX_NAME_LENGTH, blank=True)
    ended = models.BooleanField(default=False)

    inventory = Inventory(
        "entity_relations",
        person="memory__owner_id",
        personal=("subject", "predicate", "object", "ended"),
        plain=("id", "memory"),
    )
