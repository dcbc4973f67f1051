"""An offer of a role in a tenant. Only the hash of its link's token is stored."""

import uuid

from django.db import models
from django.utils import timezone

from audit.inventory import Inventory
from tenants.models.tenant import Role, Tenant


class Invitation(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    tenant = models.ForeignKey(Tenant, models.CASCADE, related_name="invitations")
    email = models.EmailField()
    role = models.CharField(max_length=16, choices=Role)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    expires_at = models.DateTimeField()

    # The address is a colleague's, like those of staff accounts; it belongs to no subject.
    inventory = Inventory("invitations", plain=("id", "tenant", "email", "role", "digest", "created_at", "expires_at"))

    class Meta:
        constraints = [models.UniqueConstraint(fields=["tenant", "email"], name="one_invitation_per_address")]
