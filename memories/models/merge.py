"""The ids that a user had before other users were merged into them."""

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.subject import Subject


class MergedSubject(models.Model):
    """Older audit events and backups know the person by `id`, so erasing `into` must name it too."""

    id = models.UUIDField(primary_key=True)
    into = models.ForeignKey(Subject, models.CASCADE, related_name="merged")
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory("merged_subjects", person="into_id", plain=("id", "into", "created_at"))
