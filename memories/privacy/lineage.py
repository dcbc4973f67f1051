"""Removing memories together with everything that was made from them."""

from collections import Counter
from collections.abc import Collection
from typing import Any
from uuid import UUID

from audit.log import Log
from memories.conversations.summary import discard_summaries
from memories.models import Memory, Origin, Session, Source, Subject
from memories.privacy.inventory import delete_rows
from tenants.jobs import enqueue

PAGE = 500
ERASED = "memory.erased"
Owners = dict[UUID, UUID]
"""Memories' ids, each with its owner's."""


def owners_of(memory_ids: Any) -> Owners:
    return dict(Memory.objects.filter(id__in=memory_ids).values_list("id", "owner_id"))


def descendants(parent_ids: Any) -> Owners:
    """The memories derived from these, at any remove. The store lets a memory draw only on its own owner's."""
    found: Owners = {}
    while True:
        children = owners_of(Source.objects.filter(parent__in=parent_ids).values("memory"))
        parent_ids = children.keys() - found.keys()
        if not parent_ids:
            return found
        found |= children


def remove_memories(log: Log, memory_ids: Collection[UUID], action: str = ERASED) -> Counter[str]:
    """Delete these and their descendants, whose old versions quote them. A job derives anew from what remains."""
    derived = descendants(list(memory_ids))
    # A session must see that it had a summary memory, or it would not write another.
    discard_summaries(log.actor, Session.objects.filter(summary_memory__in=derived).values_list("id", flat=True))
    doomed = owners_of(list(memory_ids)) | derived
    ids, removed = sorted(doomed), Counter[str]()
    rebuild = Memory.objects.filter(id__in=ids, origin=Origin.DERIVED).exists()
    for first in range(0, len(ids), PAGE):
        removed += delete_rows(Memory.objects.filter(id__in=ids[first : first + PAGE]))
    for memory_id in ids:
        log.add(action, memory_id, doomed[memory_id])
    if rebuild:
        enqueue("rebuild_derived", once=True)
    return removed


def remove_summaries(log: Log, session_ids: Collection[UUID]) -> Counter[str]:
    """A summary may repeat in other words what was taken out of a message, so it is written again."""
    return remove_memories(log, discard_summaries(log.actor, list(session_ids))) if session_ids else Counter()


def erased_so_far(log: Log) -> list[str]:
    """The memories that this transaction has erased. An older backup may not have the links that led to them."""
    return [event.object_id for event in log.events if event.action == ERASED]


def all_ids(model: type[Subject | Session], ids: Collection[UUID]) -> dict[UUID, list[UUID]]:
    """Each id, followed by those that were merged into it. A backup from before a merge has its rows under them."""
    found = {own: [own] for own in ids}
    for own, former in model.objects.filter(id__in=ids, merged__isnull=False).values_list("id", "merged__id"):
        found[own].append(former)
    return found


def with_former_ids(row: Subject | Session) -> list[UUID]:
    return all_ids(type(row), [row.id])[row.id]
