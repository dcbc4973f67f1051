"""Memories as reconciliation sees them, and which of them a new statement may meet."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from uuid import UUID

from django.db.models import Count, F, Max, QuerySet
from django.utils import timezone

from memories.models import Memory, Origin, Source, Status, Version
from memories.models.memory import unexpired
from memories.store.index import Vectors
from tenants.models import ApiKey

ASSISTANT = "assistant"


@dataclass(eq=False)
class Known:
    """A stored memory, or a statement that is about to become one."""

    content: str
    speaker: str
    session_id: str
    valid_from: datetime
    # When it was last said, edited or restored. This, not arrival, orders two statements.
    stated_at: datetime
    status: str = Status.ACTIVE
    valid_to: datetime | None = None
    kind: str = ""
    topic: str = ""
    stored: Memory | None = None
    agent_id: UUID | None = None
    # The sentence judge's chance that it tells of a change.
    change: float = 0.0
    # What it said before a person edited it.
    former: list[str] = field(default_factory=list)
    # Only while it is new: the message that it comes from, its text if that is short, and whether it states more.
    message_id: UUID | None = None
    context: str = ""
    shares_message: bool = False

    def held_at(self, at: datetime) -> bool:
        ended = self.valid_to is not None and self.valid_to <= at
        return self.stated_at <= at and not ended and not (self.status == Status.SUPERSEDED and self.valid_to is None)


@dataclass(eq=False)
class Arrival:
    """A new statement, on its way to being set against what is known."""

    known: Known
    vectors: Vectors | None = None
    # As the speaker put it, with any figure that they denied.
    said: str = ""
    # What a chat model said that it does to a stored memory.
    links: dict[UUID, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Pool:
    """One owner's private memories in one namespace. A private chat can't change what a team or the tenant recalls."""

    owner_id: UUID
    namespace: str
    agent_id: UUID | None = None

    @cached_property
    def is_walled(self) -> bool:
        """Whether the agent has a key of its own. Such a key sees only that agent's memories."""
        return bool(self.agent_id) and ApiKey.objects.filter(subject_id=self.agent_id, revoked_at=None).exists()

    def memories(self) -> QuerySet[Memory]:
        own = Memory.objects.filter(owner=self.owner_id, audience=self.owner_id, namespace=self.namespace, stale=False)
        own = own.filter(unexpired(timezone.now()), document=None).exclude(origin__in=[Origin.SUMMARY, Origin.DERIVED])
        return own.filter(agent=self.agent_id) if self.is_walled else own

    def state(self) -> dict[str, object]:
        """It changes whenever a memory is added, changed or erased."""
        return self.memories().aggregate(Count("id"), Max("updated_at"))


def as_known(memories: Collection[Memory]) -> dict[UUID, Known]:
    sources = Source.objects.filter(memory__in=memories, message__role="user", corrected=False, end__gt=F("start"))
    said = dict(sources.values_list("memory_id").annotate(Max("message__created_at"))) if memories else {}
    known = {
        memory.id: Known(
            memory.content,
            memory.speaker,
            memory.session_id,
            memory.valid_from,
            max(memory.valid_from, said.get(memory.id, memory.valid_from)),
            memory.status,
            memory.valid_to,
            memory.kind,
            memory.topic,
            memory,
            memory.agent_id,
            memory.change,
        )
        for memory in memories
    }
    _note_edits([memory.id for memory in memories if memory.version > 1], known)
    return known


def _note_edits(memory_ids: list[UUID], known: dict[UUID, Known]) -> None:
    """A person who edits or restores a memory states it anew, and takes back what it said before."""
    versions = Version.objects.filter(memory__in=memory_ids).order_by("memory", "number")
    before: dict[UUID, str] = {}
    for memory_id, action, content, at in versions.values_list("memory_id", "action", "content", "created_at"):
        one, earlier = known[memory_id], before.get(memory_id, content)
        if earlier != content:
            one.former.append(earlier)
        if earlier != content or action == "restored":
            one.stated_at = max(one.stated_at, at)
        before[memory_id] = content
