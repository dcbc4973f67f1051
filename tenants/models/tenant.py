"""A tenant and its staff."""

import uuid
from typing import NoReturn
from zoneinfo import ZoneInfo

from django.conf import settings
from django.db import models
from django.utils import timezone
from django_tenants.models import TenantMixin

from audit.inventory import Inventory


class Tenant(TenantMixin):
    """An organisation. Its memories and its audit chain live in a schema of its own."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    slug = models.SlugField(max_length=63, unique=True)
    name = models.CharField(max_length=200)
    suspended = models.BooleanField(default=False)
    # Set while this tenant alone is being restored. It is suspended meanwhile, and none of its jobs run.
    restoring = models.JSONField(null=True)
    time_zone = models.CharField(max_length=64, default="UTC")
    policies = models.JSONField(default=dict)
    # Spares every write of the other tenants a look at the webhooks.
    has_webhooks = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    objects = models.Manager["Tenant"]()
    auto_create_schema = False
    inventory = Inventory(
        "tenants",
        plain=(
            *("id", "schema_name", "slug", "name", "suspended", "restoring", "time_zone", "policies"),
            *("has_webhooks", "created_at"),
        ),
    )

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.slug

    def __enter__(self) -> NoReturn:
        raise TypeError("`with tenant:` shares its state between threads. Use tenants.scope.tenant_scope.")

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)


class Role(models.TextChoices):
    OWNER = "owner"
    EDITOR = "editor"
    AUDITOR = "auditor"


class Membership(models.Model):
    """A staff account's role in one tenant."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=16, choices=Role)
    created_at = models.DateTimeField(default=timezone.now)

    inventory = Inventory("memberships", plain=("id", "tenant", "user", "role", "created_at"))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "user"], name="one_role_per_tenant")]
