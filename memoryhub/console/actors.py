"""Names for the actors that versions, recalls and audit events record by id."""

from collections.abc import Iterable
from typing import Any

from django.contrib.auth.models import User
from django.utils.translation import gettext_lazy as _

from memoryhub.console.masking import mask
from tenants.models import ApiKey
from tenants.scope import current_tenant

KINDS = {
    "staff": _("A member"),
    "key": _("An API key"),
    "operator": _("An operator key"),
    "person": _("The person"),
    "command": _("The command line"),
    "system": _("The system"),
}


def key_name(key: ApiKey) -> str:
    return str(_("Key %(name)s") % {"name": mask(key.name) or key.prefix})


def name_actors(rows: Iterable[Any]) -> list[Any]:
    """Give each row that has an `actor_kind` and an `actor_id` an `actor_name`, in at most two queries."""
    named = list(rows)

    def ids(kind: str) -> set[str]:
        return {row.actor_id for row in named if row.actor_kind == kind and row.actor_id}

    names = {str(user.pk): user.email for user in User.objects.filter(pk__in=ids("staff"))}
    names |= {str(key.id): key_name(key) for key in ApiKey.objects.filter(tenant=current_tenant(), id__in=ids("key"))}
    for row in named:
        row.actor_name = names.get(row.actor_id) or KINDS.get(row.actor_kind, row.actor_kind)
    return named
