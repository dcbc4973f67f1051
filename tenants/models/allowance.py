"""Request counts, kept in the database so that a limit holds across processes and nodes."""

from django.db import models

from audit.inventory import Inventory


class Allowance(models.Model):
    """How many requests a key or a tenant has made in its current window. `id` is the key's or the tenant's."""

    id = models.UUIDField(primary_key=True)
    tenant = models.ForeignKey("tenants.Tenant", models.CASCADE, related_name="+")
    used = models.BigIntegerField()
    ends_at = models.DateTimeField()

    inventory = Inventory("allowances", plain=("id", "tenant", "used", "ends_at"))
