"""Which entries a recall may score. This is settled before any of them is read."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import Q, QuerySet

from memories.models import AccessScope, Memory, Message, Status
from memories.models.memory import unexpired
from memories.models.subject import EVERYONE
from memories.recall.query import KINDS, RecallQuery
from memories.store import subjects
from memories.store.access import Caller
from memories.store.filters import MemoryFilter
from memories.store.sql import id_array, run_sql

_COLUMNS = {"memories": "memory_id", "messages": "message_id"}
# The filters that mean something for a message. Any other asks for memories only.
_MESSAGE_LOOKUPS = {
    "session_id": "session__external_id",
    "namespace": "namespace",
    "namespace_prefix": "namespace__startswith",
    "created_after": "created_at__gt",
    "created_before": "created_at__lt",
    "metadata": "metadata__contains",
}
_TRUE_OF_MESSAGES = {"status": Status.ACTIVE, "access_scope": AccessScope.PRIVATE, "pinned": False, "min_importance": 0}


@dataclass(frozen=True)
class Reach:
    subject_id: UUID | None
    audiences: list[UUID] | None
    """None for all of the tenant's."""
    current_at: datetime | None = None
    """Only entries that are current at this time."""
    include: Collection[str] = KINDS
    narrowing: str = ""
    """More SQL on `memories_entry`, with its values written in."""
    whole_audiences: bool = False
    """Whether the caller may see all that these audiences may."""

    @property
    def posted(self) -> str:
        """SQL on `memories_posting`. It can be this wide since postings of entries outside the pool are dropped."""
        return "true" if self.audiences is None else "audience_id = ANY(%(audiences)s::uuid[])"

    @property
    def condition(self) -> str:
        """SQL on `memories_entry`."""
        current = "current_until > %(current_at)s" if self.current_at else ""
        unwanted = [f"{column} IS NULL" for kind, column in _COLUMNS.items() if kind not in self.include]
        return " AND ".join(filter(None, [self.posted, current, *unwanted, self.narrowing]))

    @property
    def values(self) -> dict[str, Any]:
        return {"audiences": id_array(self.audiences or ()), "current_at": self.current_at}


def find_reach(caller: Caller, query: RecallQuery, now: datetime) -> Reach:
    if query.among is not None:
        return _reach_among(query.among)
    return reach_for(caller, query, now, *find_audiences(caller.party(query.user_id, query.agent_id).owner))


def is_whole(caller: Caller, query: RecallQuery) -> bool:
    """Whether it reaches every current entry of its owner's audiences."""
    return query.among is None and not _is_narrowed(caller, query) and set(query.include) >= set(KINDS)


def _is_narrowed(caller: Caller, query: RecallQuery) -> bool:
    return bool(query.as_of or caller.bound_agent or (query.filters and query.filters != MemoryFilter()))


def reach_for(caller: Caller, query: RecallQuery, now: datetime, subject_id: UUID | None, teams: list[UUID]) -> Reach:
    audiences, narrowing = [subject_id, *teams, EVERYONE] if subject_id else [EVERYONE], ""
    if _is_narrowed(caller, query):
        wanted = [_memories(caller, query, audiences, now), _messages(caller, query, subject_id)]
        narrowing = f"id IN ({' UNION ALL '.join(entry_ids(rows) for rows in wanted if rows is not None)})"
    current_at = None if query.as_of else now
    return Reach(subject_id, audiences, current_at, query.include, narrowing, caller.bound_agent is None)


def _reach_among(memories: QuerySet[Memory]) -> Reach:
    pairs = list(memories.order_by().values_list("owner_id", "audience_id").distinct())
    owners, audiences = {owner for owner, _ in pairs}, list({audience for _, audience in pairs})
    return Reach(owners.pop() if len(owners) == 1 else None, audiences, narrowing=f"id IN ({entry_ids(memories)})")


def find_audiences(owner: subjects.Ref) -> tuple[UUID | None, list[UUID]]:
    """The owner's id, if anything is stored for them, and their teams' ids."""
    rows = run_sql(*audiences_sql(owner), prepare=True)
    return rows[0] if rows else (None, [])


def audiences_sql(owner: subjects.Ref) -> tuple[str, dict[str, Any]]:
    """A statement that gives the owner's `id` and `teams`, or no row; and its values."""
    by_id = isinstance(owner, UUID)
    statement = f"""
        SELECT id, ARRAY(SELECT team_id FROM memories_teammember WHERE user_id = subject.id) AS teams
        FROM memories_subject subject
        WHERE erased_at IS NULL AND {"id = %(owner)s" if by_id else "kind = %(kind)s AND external_id = %(owner)s"}
    """
    return statement, {"owner": owner} if isinstance(owner, UUID) else {"kind": owner.kind, "owner": owner.external_id}


def visible_memories(caller: Caller, audiences: list[UUID]) -> QuerySet[Memory]:
    """The memories of these audiences, in any state, that the caller's key reaches."""
    memories = Memory.objects.filter(audience__in=audiences)
    return memories.filter(Q(agent=caller.bound_agent) | Q(audience=EVERYONE)) if caller.bound_agent else memories


def _memories(caller: Caller, query: RecallQuery, audiences: list[UUID], now: datetime) -> QuerySet[Memory]:
    memories = visible_memories(caller, audiences).filter((query.filters or MemoryFilter()).condition())
    if query.as_of is None:
        return memories
    return memories.filter(held_at(query.as_of), unexpired(now), stale=False)


def held_at(as_of: datetime) -> Q:
    """The memories that were true at this time, by what is known now."""
    ended_later = Q(valid_to__gt=as_of, status__in=[Status.ACTIVE, Status.SUPERSEDED])
    return Q(valid_from__lte=as_of) & (ended_later | Q(valid_to=None, status=Status.ACTIVE))


def _messages(caller: Caller, query: RecallQuery, subject_id: UUID | None) -> QuerySet[Message] | None:
    if subject_id is None:
        return None
    messages = Message.objects.filter(owner=subject_id)
    if caller.bound_agent:
        messages = messages.filter(agent=caller.bound_agent)
    if query.as_of:
        messages = messages.filter(created_at__lte=query.as_of)
    for field in fields(MemoryFilter):
        value = getattr(query.filters, field.name, None)
        if value is None or value == _TRUE_OF_MESSAGES.get(field.name):
            continue
        if field.name in _MESSAGE_LOOKUPS:
            messages = messages.filter(**{_MESSAGE_LOOKUPS[field.name]: value})
        elif field.name == "user_id":
            messages = messages.filter(subjects.matching(subjects.user(value), "owner__"))
        elif field.name == "agent_id":
            messages = messages.filter(subjects.matching(subjects.agent(value), "agent__"))
        else:
            return None
    return messages


def entry_ids(rows: QuerySet[Memory] | QuerySet[Message]) -> str:
    """SQL that selects the ids of these rows' entries."""
    try:
        return _compose(*rows.order_by().values("entry__id").query.sql_with_params())
    except EmptyResultSet:
        return "SELECT 0 WHERE false"


def _compose(statement: str, values: Sequence[Any]) -> str:
    """The driver quotes the values. The result goes into another statement, so its percent signs are doubled."""
    return connection.ops.compose_sql(statement, values).replace("%", "%%")  # type: ignore[attr-defined]
