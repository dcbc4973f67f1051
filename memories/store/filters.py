"""The one set of conditions by which lists and recall narrow memories."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Q

from memories.models import Memory
from memories.models.entity import Mention
from memories.store import subjects
from memories.store.fields import stored_key
from memories.text.entities import name_key

# A filter that is not named here must equal the memory's field of the same name.
LOOKUPS = {
    "namespace_prefix": "namespace__startswith",
    "created_after": "created_at__gt",
    "created_before": "created_at__lt",
    "metadata": "metadata__contains",
    "min_importance": "importance__gte",
}


@dataclass(frozen=True)
class MemoryFilter:
    """Every field that is not None must hold. It only ever narrows: access is decided elsewhere."""

    user_id: str | None = None
    agent_id: str | None = None
    team_id: str | None = None
    session_id: str | None = None
    memory_type: str | None = None
    status: str | None = None
    access_scope: str | None = None
    namespace: str | None = None
    namespace_prefix: str | None = None
    key: str | None = None
    entity: str | None = None
    pinned: bool | None = None
    created_after: datetime | None = None
    created_before: datetime | None = None
    metadata: dict[str, Any] | None = None
    min_importance: float | None = None

    def applies_in_namespace(self) -> Q:
        """Memories or messages of the namespaces asked for. Those with none apply everywhere."""
        within = Q()
        if self.namespace is not None:
            within &= Q(namespace__in=["", self.namespace])
        if self.namespace_prefix is not None:
            within &= Q(namespace="") | Q(namespace__startswith=self.namespace_prefix)
        return within

    def condition(self) -> Q:
        return Q(*(_condition(name, value) for name, value in vars(self).items() if value is not None))


def _condition(name: str, value: Any) -> Q:
    match name:
        case "user_id":
            return subjects.matching(subjects.user(value), "owner__")
        case "agent_id":
            return subjects.matching(subjects.agent(value), "agent__")
        case "team_id":
            return subjects.matching(subjects.team(value), "audience__")
        case "key":
            return Q(key=value and stored_key(value))
        case "entity":
            mentioning = Mention.objects.filter(key=name_key(value)).values("memory")
            tagged = Memory.objects.filter(entities__contains=[value]).values("id")
            return Q(id__in=mentioning.union(tagged))
    return Q(**{LOOKUPS.get(name, name): value})
