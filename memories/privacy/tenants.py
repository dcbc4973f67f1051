"""Erasing a whole tenant on request."""

from audit.actor import Actor
from memories.models import Subject
from memories.privacy.purge import purge
from tenants.errors import Conflict
from tenants.models import Tenant
from tenants.provision import delete_tenant, suspend_tenant
from tenants.scope import tenant_scope


def erase_tenant(actor: Actor, tenant: Tenant) -> None:
    with tenant_scope(tenant):
        if Subject.objects.filter(hold=True).exists():
            raise Conflict("A user of this tenant is under a legal hold. Nothing was erased.", "tenant_held")
    suspend_tenant(actor, tenant)  # or its own requests could keep it from getting its locks
    delete_tenant(actor, tenant)
    if not Tenant.objects.exists():  # the worker's purges are tenants' jobs
        purge(actor, [])
