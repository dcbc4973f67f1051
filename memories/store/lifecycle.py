"""Taking memories out of recall and bringing them back. All of it can be undone; erasure, which can't, is elsewhere."""

from collections.abc import Iterable
from uuid import UUID

from django.utils import timezone

from audit.log import Log, audited
from memories.models import AccessScope, Memory, Review, Status
from memories.store.access import Caller, lock_memories, lock_memory
from memories.store.edit import check_rights, check_unique, check_version, reactivate
from memories.store.fields import check_fields, screen_fields
from memories.store.lineage import outdate_derived
from memories.store.succession import retake_key
from memories.store.versions import save_changes
from tenants.models import Scope


def delete_memory(caller: Caller, memory_id: UUID, reason: str = "", *, expected_version: int | None = None) -> Memory:
    """Move a memory to the trash. Harmless when repeated."""
    with audited(caller.actor) as log:
        memory = lock_memory(caller, memory_id)
        check_version(memory, expected_version)
        _delete(log, caller, [memory], reason)
    return memory


def delete_memories(caller: Caller, memory_ids: Iterable[UUID], reason: str = "") -> list[Memory]:
    """Returns those that it moved to the trash."""
    with audited(caller.actor) as log:
        return _delete(log, caller, lock_memories(caller, list(memory_ids)), reason)


def archive_memories(caller: Caller, memory_ids: Iterable[UUID], reason: str = "") -> list[Memory]:
    """Returns those that it archived: the active ones."""
    with audited(caller.actor) as log:
        memories = [memory for memory in lock_memories(caller, list(memory_ids)) if memory.status == Status.ACTIVE]
        for memory in memories:
            check_removal(caller, memory)
            memory.status = Status.ARCHIVED
        save_changes(log, memories, ["status"], "archived", _storable(reason))
    return memories


def restore_memory(caller: Caller, memory_id: UUID, reason: str = "", *, expected_version: int | None = None) -> Memory:
    """Take a memory out of the trash, or make an archived, superseded or quarantined one current again."""
    with audited(caller.actor) as log:
        memory = lock_memory(caller, memory_id)
        check_version(memory, expected_version)
        check_rights(caller, memory)
        if memory.status == Status.ACTIVE:
            return memory
        fields = list(reactivate(caller, memory))
        current = memory.status == Status.ACTIVE
        if current:
            check_unique(memory)
        save_changes(log, [memory], fields, "restored", _storable(reason))
        if current:
            close_reviews([memory], Review.Outcome.KEEP, kind=Review.Kind.QUARANTINE)
            retake_key(log, memory)
    return memory


def check_removal(caller: Caller, memory: Memory) -> None:
    """What the whole tenant relies on is taken away only by an admin, or by the one who wrote it."""
    if memory.access_scope == AccessScope.GLOBAL and caller.bound != memory.owner:
        caller.require(Scope.ADMIN)


def close_reviews(memories: list[Memory], outcome: str, **which: str) -> None:
    Review.objects.filter(memory__in=memories, settled_at=None, **which).update(
        outcome=outcome, settled_at=timezone.now()
    )


def _delete(log: Log, caller: Caller, memories: list[Memory], reason: str) -> list[Memory]:
    memories = [memory for memory in memories if memory.status != Status.DELETED]
    for memory in memories:
        check_removal(caller, memory)
        memory.status, memory.deleted_at = Status.DELETED, timezone.now()
    save_changes(log, memories, ["status", "deleted_at"], "deleted", _storable(reason))
    close_reviews(memories, Review.Outcome.DELETE)
    outdate_derived(memories)
    return memories


def _storable(reason: str) -> str:
    check_fields({"reason": reason})
    return screen_fields({"reason": reason})[0].get("reason", "")
