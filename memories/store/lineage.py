"""What a memory came from, and what follows for its sources and offspring when it stops being true."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from uuid import UUID

from django.db.models import Q

from memories.models import Memory, Origin, Source
from memories.store import index
from memories.store.fields import fingerprint
from tenants.jobs import enqueue


def source_message_ids(memory_ids: Iterable[UUID]) -> dict[UUID, list[UUID]]:
    """Each memory's source messages, oldest first."""
    sources = Source.objects.filter(memory__in=list(memory_ids), message__isnull=False)
    rows = sources.order_by("message__created_at", "message__position").values_list("memory_id", "message_id")
    found: dict[UUID, list[UUID]] = defaultdict(list)
    for memory_id, message_id in dict.fromkeys(rows):
        found[memory_id].append(message_id)
    return found


def mark_corrected(memory: Memory) -> None:
    """After an edit: a source stands only if it supports a version that says what the memory says now."""
    versions = memory.versions.values_list("number", "content")
    same = [number for number, content in versions if fingerprint(content) == memory.fingerprint]
    memory.sources.update(corrected=~Q(version__in=same))


def outdate_derived(memories: Sequence[Memory]) -> None:
    """Take what was derived from these memories out of recall at once, and have a job rebuild it."""
    parents = [memory.id for memory in memories]
    while parents:
        derived = Source.objects.filter(parent__in=parents).values("memory")
        children = list(Memory.objects.filter(id__in=derived, stale=False))
        parents = [child.id for child in children]
        Memory.objects.filter(id__in=parents).update(stale=True)
        for child in children:
            child.stale = True
            if child.origin == Origin.SUMMARY:
                enqueue("rebuild_summary", once=True)
            else:
                enqueue("rebuild_derived", {"memory_id": child.id}, subject_id=child.owner_id)
        if children:
            index.refresh_memories(children)
