"""What an agent knows of how to work: its environment, its skills and how they turned out."""

import uuid

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.memory import Memory
from memories.models.subject import MAX_ID_LENGTH, Subject


class Environment(models.Model):
    agent = models.OneToOneField(Subject, models.CASCADE, primary_key=True, related_name="environment")
    environment = models.JSONField(default=dict)
    version = models.PositiveIntegerField(default=1)
    updated_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "environments", person="agent_id", text=("environment",), plain=("agent", "version", "updated_at")
    )


class Skill(models.Model):
    """`definition` holds the fields of the newest version, as a `SkillDraft` gives them."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    agent = models.ForeignKey(Subject, models.CASCADE, related_name="skills")
    name = models.CharField(max_length=MAX_ID_LENGTH)
    definition = models.JSONField()
    version = models.PositiveIntegerField(default=1)
    successes = models.PositiveIntegerField(default=0)
    failures = models.PositiveIntegerField(default=0)
    # What the skill is for, as float32, and the embedder that made it.
    vector = models.BinaryField(null=True)
    vector_model = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "skills",
        person="agent_id",
        text=("name", "definition"),
        derived=("vector",),
        plain=("id", "agent", "version", "successes", "failures", "vector_model", "created_at", "updated_at"),
    )


class SkillVersion(models.Model):
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="versions", db_index=False)
    number = models.PositiveIntegerField()
    definition = models.JSONField()
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "skill_versions", person="skill__agent_id", text=("definition",), plain=("id", "skill", "number", "created_at")
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["skill", "number"], name="one_skill_version_per_number")]


class Outcome(models.Model):
    """One use of a skill. It belongs to the user whom it was for, if one is named, and else to the agent."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    skill = models.ForeignKey(Skill, models.CASCADE, related_name="outcomes")
    owner = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    version = models.PositiveIntegerField()
    success = models.BooleanField()
    note = models.TextField(blank=True)
    # The lesson repeats the note, so erasing the lesson takes the outcome too.
    lesson = models.ForeignKey(Memory, models.CASCADE, null=True, related_name="outcomes")
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "skill_outcomes",
        person="owner_id",
        text=("note",),
        plain=("id", "skill", "owner", "version", "success", "lesson", "created_at"),
    )
