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

LOOKUPS = {
    "session_id": "session_id",
    "memory_type": "memory_type",
    "status": "status",
    "access_scope": "access_scope",
    "namespace": "namespace",
    "namespace_prefix": "namespace__startswith",
    "key": "key",
    "pinned": "pinned",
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
        values = vars(self) | {"key": self.key and stored_key(self.key)}
        condition = Q(**{lookup: values[name] for name, lookup in LOOKUPS.items() if values[name] is not None})
        if self.user_id is not None:
            condition &= subjects.matching(subjects.user(self.user_id), "owner__")
        if self.agent_id is not None:
            condition &= subjects.matching(subjects.agent(self.agent_id), "agent__")
        if self.team_id is not None:
            condition &= subjects.matching(subjects.team(self.team_id), "audience__")
        if self.entity is not None:
            mentioning = Mention.objects.filter(key=name_key(self.entity)).values("memory")
            tagged = Memory.objects.filter(entities__contains=[self.entity]).values("id")
            condition &= Q(id__in=mentioning.union(tagged))
        return condition
