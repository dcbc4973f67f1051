"""Listing what upkeep did, and undoing one step of it."""

from uuid import UUID

from django.db.models import F, QuerySet
from django.utils import timezone

from audit.log import Log, audited
from memories.models import Memory, Status
from memories.models.upkeep import Step
from memories.store.access import Caller, lock_memories
from memories.store.lifecycle import archive_memories, delete_memories, restore_memory
from memories.store.subjects import lock_subjects
from memories.store.versions import save_changes
from memories.upkeep.merging import release
from tenants.errors import Conflict
from tenants.lookup import first_or_404
from tenants.models import Scope

REASON = "Upkeep was undone"


def all_steps() -> QuerySet[Step]:
    return Step.objects.filter(owner__erased_at=None).select_related("owner")


def undo_step(caller: Caller, step_id: UUID) -> list[Memory]:
    """Bring back what the step put away and withdraw what it wrote. Returns the former.

    Upkeep won't combine them again. A memory that has been changed or superseded since stays as it is.
    """
    caller.require(Scope.ADMIN)
    with audited(caller.actor) as log:
        lock_subjects(all_steps().filter(id=step_id).values_list("owner_id", flat=True))
        step = first_or_404(all_steps().filter(id=step_id), "There is no such step.")
        if step.undone_at:
            raise Conflict("This step has been undone already.", "already_undone")
        restored = _reverse(log, caller, step)
        Step.objects.filter(id=step.id).update(undone_at=timezone.now(), sources=0)
        log.add("upkeep.undone", step.id, step.owner_id, kind=step.kind, restored=len(restored))
    return restored


def _reverse(log: Log, caller: Caller, step: Step) -> list[Memory]:
    written = [step.result_id] if step.result_id else []
    if step.kind == Step.Kind.REFLECT:
        archive_memories(caller, written, REASON)
        return []
    rows = step.memories.filter(version=F("memory__version"))
    if step.kind == Step.Kind.DISTIL:
        delete_memories(caller, written, REASON)
        rows = step.memories.filter(memory__status=Status.ARCHIVED)
    memories = lock_memories(caller, list(rows.values_list("memory_id", flat=True)))
    if step.kind == Step.Kind.MERGE:
        return _unmerge(log, step, memories)
    return [restored for memory in memories if (restored := _restore(caller, memory))]


def _unmerge(log: Log, step: Step, duplicates: list[Memory]) -> list[Memory]:
    """The store's own restore would refuse an exact duplicate, which is just what is asked for here."""
    kept = step.result
    then = kept and kept.versions.filter(created_at__lte=step.created_at).order_by("number").last()
    if not (kept and then and kept.status in (Status.ACTIVE, Status.ARCHIVED) and kept.content == then.content):
        raise Conflict(
            "The kept memory has since been corrected or withdrawn, so its copies stay archived.", "outdated"
        )
    for memory in duplicates:
        memory.status, memory.stale = Status.ACTIVE, False
    save_changes(log, duplicates, ["status", "stale"], "restored", REASON)
    release(duplicates)
    return duplicates


def _restore(caller: Caller, memory: Memory) -> Memory | None:
    if memory.versions.filter(number=memory.version - 1, snapshot__status=Status.QUARANTINED).exists():
        return None
    holders = Memory.objects.filter(owner=memory.owner_id, namespace=memory.namespace, key=memory.key)
    if memory.superseded_by_id or (memory.key and holders.filter(status=Status.ACTIVE).exists()):
        return None
    try:
        return restore_memory(caller, memory.id, REASON)
    except Conflict as conflict:
        if conflict.code != "duplicate":
            raise
        return None
