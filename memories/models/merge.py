"""The ids of the users and sessions that were merged into others."""

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.conversation import Session
from memories.models.subject import Subject


class MergedSubject(models.Model):
    """Older audit events and backups know the person by `id`, so erasing `into` must name it too."""

    id = models.UUIDField(primary_key=True)
    into = models.ForeignKey(Subject, models.CASCADE, related_name="merged")
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory("merged_subjects", person="into_id", plain=("id", "into", "created_at"))


class MergedSession(models.Model):
    """An older backup has part of `into` as a session of its own, under `id`."""

    id = models.UUIDField(primary_key=True)
    into = models.ForeignKey(Session, models.CASCADE, related_name="merged")

    inventory = Inventory("merged_sessions", person="into__owner_id", plain=("id", "into"))
