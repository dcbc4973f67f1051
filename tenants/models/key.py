"""API keys. Only a key's hash is stored."""

import uuid
from datetime import timedelta

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.utils import timezone

from audit.inventory import Inventory

LAST_USED_PRECISION = timedelta(minutes=5)


class Scope(models.TextChoices):
    READ = "read"
    WRITE = "write"
    ERASE = "erase"
    ADMIN = "admin"


class Key(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    name = models.CharField(max_length=200, blank=True)
    prefix = models.CharField(max_length=16)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField(null=True)
    revoked_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @property
    def usable(self) -> bool:
        return self.revoked_at is None and (self.expires_at is None or self.expires_at > timezone.now())

    def note_use(self) -> None:
        now = timezone.now()
        if self.last_used_at is None or now - self.last_used_at > LAST_USED_PRECISION:
            type(self)._default_manager.filter(id=self.id).update(last_used_at=now)


class ApiKey(Key):
    tenant = models.ForeignKey("tenants.Tenant", models.CASCADE, related_name="keys")
    scopes = ArrayField(models.CharField(max_length=16, choices=Scope))
    # The random id of the user or agent that the key is bound to. No foreign key crosses schemas.
    subject_id = models.UUIDField(null=True, db_index=True)

    inventory = Inventory(
        "keys",
        person="subject_id",
        text=("name",),
        derived=("prefix", "digest"),
        plain=("id", "tenant", "scopes", "subject_id", "created_at", "expires_at", "revoked_at", "last_used_at"),
    )


class OperatorKey(Key):
    """It belongs to no tenant, and has a table of its own so that no route can take it for a tenant's key."""

    inventory = Inventory(
        "operator_keys",
        derived=("prefix", "digest"),
        plain=("id", "name", "created_at", "expires_at", "revoked_at", "last_used_at"),
    )
