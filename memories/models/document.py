"""A file that was sent as a source. Its text is held by its passages, which are memories."""

import uuid

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory
from memories.models.subject import MAX_ID_LENGTH, Subject

MAX_NAME = 1024
PASSAGE_KIND = "document"
"""A passage's `kind`. It is not a statement by its owner, so the sentence judge's kinds do not apply."""


class Document(models.Model):
    """A file with the same name, audience, agent and namespace is its next version. The owner sent the latest."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    owner = models.ForeignKey(Subject, models.PROTECT, related_name="documents")
    audience = models.ForeignKey(Subject, models.PROTECT, related_name="+")
    agent = models.ForeignKey(Subject, models.SET_NULL, null=True, related_name="+")
    namespace = models.CharField(max_length=MAX_ID_LENGTH, blank=True)
    name = models.CharField(max_length=MAX_NAME)
    format = models.CharField(max_length=16)
    pages = models.PositiveIntegerField(null=True)
    version = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField(default=timezone.now)
    updated_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory(
        "documents",
        person="owner_id",
        text=("name", "namespace"),
        plain=("id", "owner", "audience", "agent", "format", "pages", "version", "created_at", "updated_at"),
    )

    class Meta:
        indexes = [models.Index(fields=["created_at", "id"], name="document_by_age")]
