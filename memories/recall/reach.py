"""Which memories and messages a recall may score. This is settled before the index is read."""

from dataclasses import astuple, dataclass, fields
from uuid import UUID

from django.db.models import Aggregate, BinaryField, Q, QuerySet

from memories.models import AccessScope, Memory, Message, Status
from memories.models.memory import MemoryQuerySet
from memories.models.subject import EVERYONE
from memories.recall.query import RecallQuery
from memories.store import subjects
from memories.store.access import Caller
from memories.store.filters import MemoryFilter
from tenants.sql import run_sql

# The filters that mean something for a message. Any other asks for memories only.
_MESSAGE_LOOKUPS = {
    "session_id": "session__external_id",
    "namespace": "namespace",
    "namespace_prefix": "namespace__startswith",
    "created_after": "created_at__gt",
    "created_before": "created_at__lt",
    "metadata": "metadata__contains",
}
# With one of these values a filter leaves no message out, though messages lack its field.
_VALUES_THAT_KEEP_MESSAGES = {
    "status": Status.ACTIVE,
    "access_scope": AccessScope.PRIVATE,
    "pinned": False,
    "min_importance": 0,
}


# Prepared, because building and planning this queryset takes longer than reading a small pool's whole index.
_AUDIENCES = """
    SELECT subject.id, team_id FROM memories_subject subject LEFT JOIN memories_teammember ON user_id = subject.id
    WHERE erased_at IS NULL
"""


@dataclass(frozen=True)
class Reach:
    """`memory_ids` and `message_ids` are UUIDs, joined. None stands for all that are current in the audiences."""

    subject_id: UUID | None
    audiences: list[UUID] | None
    """None for all of the tenant's."""
    memory_ids: bytes | None = None
    message_ids: bytes | None = None
    in_any_state: bool = False
    """Whether those of `memory_ids` that are not current count too."""
    agent_id: UUID | None = None
    """The agent that the caller's key is confined to."""


def find_reach(caller: Caller, query: RecallQuery) -> Reach:
    if query.among is not None:
        return _reach_among(query.among)
    subject_id, audiences = find_audiences(caller.party(query.user_id, query.agent_id).owner)
    memory_ids, message_ids = (None if kind in query.include else b"" for kind in ("memories", "messages"))
    if query.as_of or caller.bound_agent or (query.filters and query.filters != MemoryFilter()):
        memory_ids = _ids(_memories(caller, query, audiences)) if memory_ids is None else b""
        message_ids = _ids(_messages(caller, query, subject_id)) if message_ids is None and subject_id else b""
    agent_id = caller.bound_agent.id if caller.bound_agent else None
    return Reach(subject_id, audiences, memory_ids, message_ids, query.as_of is not None, agent_id)


def find_audiences(owner: subjects.Ref) -> tuple[UUID | None, list[UUID]]:
    """The owner's id, if anything is stored for them, and the audiences that they belong to."""
    if isinstance(owner, UUID):
        rows = run_sql(f"{_AUDIENCES} AND subject.id = %s", [owner], prepare=True)
    else:
        rows = run_sql(f"{_AUDIENCES} AND kind = %s AND external_id = %s", astuple(owner), prepare=True)
    if not rows:
        return None, [EVERYONE]
    return rows[0][0], [rows[0][0], *(team_id for _, team_id in rows if team_id), EVERYONE]


def visible_memories(caller: Caller, audiences: list[UUID]) -> MemoryQuerySet:
    """The memories of these audiences, in any state, that the caller's key reaches."""
    memories = Memory.objects.filter(audience__in=audiences)
    return memories.filter(Q(agent=caller.bound_agent) | Q(audience=EVERYONE)) if caller.bound_agent else memories


def _reach_among(memories: QuerySet[Memory]) -> Reach:
    pairs = list(memories.order_by().values_list("owner_id", "audience_id").distinct())
    owners, audiences = {owner for owner, _ in pairs}, list({audience for _, audience in pairs})
    return Reach(owners.pop() if len(owners) == 1 else None, audiences, _ids(memories), b"", in_any_state=True)


def _memories(caller: Caller, query: RecallQuery, audiences: list[UUID]) -> QuerySet[Memory]:
    memories = visible_memories(caller, audiences).filter((query.filters or MemoryFilter()).condition())
    return memories.current(query.as_of) if query.as_of else memories


def _messages(caller: Caller, query: RecallQuery, subject_id: UUID) -> QuerySet[Message]:
    messages = Message.objects.filter(owner=subject_id)
    if caller.bound_agent:
        messages = messages.filter(agent=caller.bound_agent)
    if query.as_of:
        messages = messages.filter(created_at__lte=query.as_of)
    for field in fields(MemoryFilter):
        value = getattr(query.filters, field.name, None)
        if value is None or value == _VALUES_THAT_KEEP_MESSAGES.get(field.name):
            continue
        if field.name in _MESSAGE_LOOKUPS:
            messages = messages.filter(**{_MESSAGE_LOOKUPS[field.name]: value})
        elif field.name == "user_id":
            messages = messages.filter(subjects.matching(subjects.user(value), "owner__"))
        elif field.name == "agent_id":
            messages = messages.filter(subjects.matching(subjects.agent(value), "agent__"))
        else:
            return messages.none()
    return messages


def _ids(rows: QuerySet[Memory] | QuerySet[Message]) -> bytes:
    """As one value, since making a UUID of each of 60,000 rows would take longer than the recall."""
    packed = Aggregate("id", template="string_agg(uuid_send(%(expressions)s), '')", output_field=BinaryField())
    return bytes(rows.aggregate(ids=packed)["ids"] or b"")
