"""Counts of how a memory has fared. They weigh on its strength, and make no new version."""

from collections import Counter
from collections.abc import Sequence
from uuid import UUID

from django.db.models import F
from django.utils import timezone

from audit.log import Log, audited
from memories.models import Memory, Review
from memories.store import index
from memories.store.access import Caller, get_memory
from memories.store.subjects import lock_subjects
from tenants.errors import Invalid

SIGNALS = ("helpful", "unhelpful", "wrong")


def give_feedback(caller: Caller, memory_id: UUID, signal: str) -> Memory:
    """Anyone who may read a memory may judge it. One that is reported wrong goes to review."""
    if signal not in SIGNALS:
        raise Invalid(f"signal: choose one of {', '.join(SIGNALS)}.")
    with audited(caller.actor) as log:
        lock_subjects([get_memory(caller, memory_id).owner_id])
        memory = get_memory(caller, memory_id)
        setattr(memory, signal, getattr(memory, signal) + 1)
        if signal == "helpful":
            memory.reinforced_at = timezone.now()
        memory.upkeep_at = timezone.now()
        memory.save(update_fields=[signal, "reinforced_at", "upkeep_at"])
        index.refresh_memories([memory])
        if signal == "wrong":
            Review.objects.get_or_create(kind=Review.Kind.REPORTED, memory=memory, settled_at=None)
        log.add("memory.feedback", memory.id, memory.owner_id, signal=signal)
    return memory


def reinforce(log: Log, memories: Sequence[Memory]) -> None:
    """Count a repeat for each of these memories, whose owners are locked."""
    now = timezone.now()
    for memory, times in Counter(memories).items():
        Memory.objects.filter(id=memory.id).update(reinforcements=F("reinforcements") + times, reinforced_at=now)
        log.add("memory.repeated", memory.id, memory.owner_id, times=times)
