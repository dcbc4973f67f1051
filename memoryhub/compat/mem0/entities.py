"""`users` and `delete_users`."""

from typing import Any

from django.db.models import Max, Min
from rest_framework.request import Request
from rest_framework.response import Response

from memories.conversations.listing import visible_users
from memories.privacy import erase_person
from memories.privacy.policy import ErasurePolicy
from memoryhub.api.base import operation
from memoryhub.api.fields import Whole
from memoryhub.compat.mem0.base import Mem0View
from memoryhub.compat.mem0.changing import delete_matching
from memoryhub.compat.mem0.filters import ENTITIES
from memoryhub.compat.mem0.listing import Page, numbered_page
from memoryhub.compat.mem0.shapes import live_memories, named
from tenants.errors import Invalid
from tenants.models import Scope

# `reset` deletes only the entities on the first page, so a page holds them all in any but a very large tenant.
MAX_ENTITIES = 100_000
# Given an empty id or none, the client lists the entities and deletes each in turn, in calls that look like any other.
# It stops at the first refusal, so the list starts with an entity that can't be deleted.
GUARD = ("app", "memoryhub-reset-guard")


class EntityPage(Page):
    page_size = Whole(default=MAX_ENTITIES, min_value=1, max_value=MAX_ENTITIES)


class Entities(Mem0View):
    @operation(Scope.READ, query=EntityPage)
    def get(self, request: Request) -> Response:
        users = visible_users(self.caller).order_by("created_at", "id").values_list("external_id", "created_at")
        rows: list[tuple[Any, ...]] = [("user", name, created_at, created_at) for name, created_at in users]
        memories = live_memories(self.caller, show_expired=True)
        for kind in ("agent", "app", "run"):
            column = ENTITIES[f"{kind}_id"]
            found = memories.values_list(column).annotate(Min("created_at"), Max("updated_at")).order_by(column)
            rows += [(kind, *row) for row in found if named(row[0])]
        # Users come last: erasing one also ends the key that is bound to them.
        rows.sort(key=lambda row: row[0] == "user")
        if rows and self._needs_guard():
            rows.insert(0, (*GUARD, self.key.created_at, self.key.created_at))
        return Response(numbered_page(self, rows, self._show))

    def _needs_guard(self) -> bool:
        """A key that is bound to a user can reach nobody else."""
        sweeps = Scope.ERASE in self.caller.scopes and not self.caller.bound_user
        return sweeps and not ErasurePolicy.current().allow_reset

    def _show(self, row: tuple[Any, ...]) -> dict[str, Any]:
        kind, name, created_at, updated_at = row
        shown = {"id": f"{kind}:{name}", "name": name, "type": kind, "owner": self.key.tenant.slug, "metadata": {}}
        return shown | {"created_at": created_at, "updated_at": updated_at}


class OneEntity(Mem0View):
    unlimited = ("DELETE",)

    @operation(Scope.ERASE)
    def delete(self, request: Request, kind: str, name: str) -> Response:
        """A user is erased in full. The memories of an agent, an app or a run go to the trash."""
        if (kind, name) == GUARD:
            raise Invalid(
                "user_id: this call named nobody, and would have erased everyone. Nothing was deleted. "
                "If that is what you want, set erasure.allow_reset in the tenant's settings.",
                "reset_not_allowed",
            )
        if kind == "user":
            event_id = erase_person(self.caller.actor, self.caller.person(name)).job_id
        elif f"{kind}_id" in ENTITIES and name != "*":
            event_id = delete_matching(self.caller, {f"{kind}_id": name}).id
        else:
            raise Invalid("Name one user, agent, app or run.")
        return Response({"message": "Entity deleted successfully!", "event_id": event_id})
