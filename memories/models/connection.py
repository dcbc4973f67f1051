"""An assistant that a person has connected by OAuth."""

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.subject import Subject


class Connection(models.Model):
    """Its rights are those of an API key whose secret no one has, so it is limited and revoked as any key is."""

    id = models.UUIDField(primary_key=True)
    subject = models.ForeignKey(Subject, models.CASCADE, related_name="+")
    key_id = models.UUIDField(unique=True)
    # The number of the refresh token that is valid now. The tokens are signed, and none is stored.
    generation = models.PositiveIntegerField(default=1)
    refreshed_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "connections", person="subject_id", plain=("id", "subject", "key_id", "generation", "refreshed_at")
    )
