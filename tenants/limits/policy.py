"""Which limits apply: the stricter of the tenant's own and the operator's."""

from collections.abc import Mapping
from typing import Annotated, ClassVar

from django.conf import settings
from pydantic import Field

from audit.actor import Actor
from audit.log import audited
from tenants.errors import Invalid
from tenants.models import Tenant
from tenants.policies import Section
from tenants.scope import tenant_scope

LARGEST = 10**12
# Kept among the tenant's policies under a name that is no section's, so the tenant can neither see nor change it.
OPERATOR = "_operator_limits"

Limit = Annotated[int | None, Field(ge=1, le=LARGEST)]


class Limits(Section):
    section: ClassVar[str] = "limits"

    requests_per_minute: Limit = Field(None, description="Requests that each API key may make in a minute.")
    requests_per_day: Limit = Field(None, description="Requests that all keys together may make in a day.")
    max_memories: Limit = Field(None, description="Memories that may be stored, not counting deleted ones.")


def effective_limits(tenant: Tenant) -> dict[str, int]:
    """The limits that are on, by name."""
    own = tenant.policies.get(Limits.section, {})
    operators = settings.MEMORYHUB_LIMITS | tenant.policies.get(OPERATOR, {})
    candidates = {name: [each[name] for each in (own, operators) if each.get(name)] for name in Limits.model_fields}
    return {name: min(values) for name, values in candidates.items() if values}


def set_operator_limits(actor: Actor, tenant: Tenant, changes: Mapping[str, int | None]) -> None:
    """Cap one tenant. 0 lifts a limit, and None goes back to the installation's default."""
    for name, value in changes.items():
        if not 0 <= (value or 0) <= LARGEST:
            raise Invalid(f"{name}: use a number from 0 to {LARGEST}.")
    with tenant_scope(tenant), audited(actor) as log:
        tenant.refresh_from_db(from_queryset=Tenant.objects.select_for_update(no_key=True))
        merged = tenant.policies.get(OPERATOR, {}) | dict(changes)
        tenant.policies[OPERATOR] = {name: value for name, value in merged.items() if value is not None}
        tenant.save(update_fields=["policies"])
        log.add("limits.changed", tenant.id, None, **changes)
