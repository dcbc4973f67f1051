"""One memory taking another's place. The earlier one is kept as history, with the dates between which it held."""

from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from audit.log import Log, audited
from memories.models import Memory, Status
from memories.store.access import Caller, lock_memories
from memories.store.lineage import outdate_derived
from memories.store.versions import save_changes
from tenants.errors import Invalid, NotFound


def supersede_memory(
    caller: Caller, memory_id: UUID, successor_id: UUID, reason: str = "", *, at: datetime | None = None
) -> Memory:
    """End a memory at `at`, or else when its successor began. Both have the same owner."""
    with audited(caller.actor) as log:
        locked = {memory.id: memory for memory in lock_memories(caller, [memory_id, successor_id])}
        if len(locked) < 2:
            raise NotFound("There is no such memory.")
        memory, successor = locked[memory_id], locked[successor_id]
        if memory.owner_id != successor.owner_id:
            raise Invalid("A memory can be superseded only by another of the same owner.")
        if memory.status not in (Status.DELETED, Status.QUARANTINED):
            supersede(log, [memory], successor, at or successor.valid_from, reason)
    return memory


def supersede(log: Log, memories: list[Memory], successor: Memory, at: datetime, reason: str = "") -> None:
    for memory in memories:
        _end(memory, successor, at)
    save_changes(log, memories, ["status", "valid_to", "superseded_by"], "superseded", reason, by=successor.id)
    outdate_derived(memories)


def take_key(log: Log, memory: Memory, *, by_date: bool) -> list[Memory]:
    """Make a new memory the holder of its key, and return those that it superseded.

    With `by_date`, a statement that began before the present holder goes into the key's history instead.
    """
    holders = list(_with_key_of(memory).filter(status=Status.ACTIVE))
    if not (by_date and any(holder.valid_from > memory.valid_from for holder in holders)):
        supersede(log, holders, memory, memory.valid_from)
        return holders
    history = _with_key_of(memory).filter(status__in=[Status.ACTIVE, Status.SUPERSEDED])
    following = history.filter(valid_from__gt=memory.valid_from).earliest("valid_from")
    _end(memory, following, following.valid_from)
    overlapped = list(history.filter(valid_from__lte=memory.valid_from, valid_to__gt=memory.valid_from))
    supersede(log, overlapped, memory, memory.valid_from)
    return overlapped


def retake_key(log: Log, memory: Memory) -> None:
    """A memory that was restored, or given another key, supersedes that key's holder from now on."""
    if memory.key:
        supersede(log, list(_with_key_of(memory).filter(status=Status.ACTIVE)), memory, timezone.now())


def _with_key_of(memory: Memory) -> QuerySet[Memory]:
    same = Memory.objects.filter(owner=memory.owner_id, namespace=memory.namespace, key=memory.key)
    return same.exclude(key="").exclude(id=memory.id)


def _end(memory: Memory, successor: Memory, at: datetime) -> None:
    memory.status = Status.SUPERSEDED
    memory.superseded_by_id = successor.id
    memory.valid_to = max(memory.valid_from, min(at, memory.valid_to or at))
