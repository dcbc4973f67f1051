"""The sentence judge's labels of a memory. Like its vectors they derive from its content, and make no new version."""

from collections.abc import Collection, Sequence
from typing import NamedTuple
from uuid import UUID

from django.db import transaction

from memories.models import Memory
from memories.models.document import PASSAGE_KIND
from tenants.jobs import enqueue


class Labels(NamedTuple):
    memory_id: UUID
    content: str
    kind: str
    topic: str
    change: float


def label_memories(labels: Sequence[Labels]) -> int:
    """Save and count them. A memory that is being changed, or no longer says what was judged, is left for later."""
    by_id = {one.memory_id: one for one in labels}
    with transaction.atomic():
        locked = Memory.objects.filter(id__in=by_id).select_for_update(skip_locked=True, no_key=True)
        unchanged = [
            memory for memory in locked.only("content", "document") if memory.content == by_id[memory.id].content
        ]
        for memory in unchanged:
            _, _, memory.kind, memory.topic, memory.change = by_id[memory.id]
            if memory.document_id:
                memory.kind, memory.topic, memory.change = PASSAGE_KIND, "", 0
        return Memory.objects.bulk_update(unchanged, ["kind", "topic", "change"])


def label_later(reworded: Collection[UUID] = ()) -> None:
    """Have the memories that lack labels judged, and these afresh."""
    Memory.objects.filter(id__in=reworded).update(kind="", topic="", change=0)
    enqueue("label_memories", once=True)
