"""What a memory came from, and what follows for its sources and offspring when it stops being true."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import cast
from uuid import UUID

from django.db.models import Q
from django.dispatch import Signal
from django.utils import timezone

from memories.models import Memory, Origin, Source, Status
from memories.store import index
from memories.store.drafts import Span
from memories.store.fields import fingerprint
from tenants.jobs import enqueue

GAP = "[…]"
Spans = list[tuple[int, int]]

memory_reworded = Signal()
"""Sent inside an edit's transaction, with `memory` and what it said `before`. Receivers return spans to withhold."""


def source_message_ids(memory_ids: Iterable[UUID]) -> dict[UUID, list[UUID]]:
    """Each memory's source messages, oldest first."""
    sources = Source.objects.filter(memory__in=list(memory_ids), message__isnull=False)
    rows = sources.order_by("message__created_at", "message__position").values_list("memory_id", "message_id")
    found: dict[UUID, list[UUID]] = defaultdict(list)
    for memory_id, message_id in dict.fromkeys(rows):
        found[memory_id].append(message_id)
    return found


def withdrawn(as_of: datetime | None = None) -> Q:
    """The sources whose fact was corrected, deleted, quarantined, superseded or has expired."""
    now = timezone.now()
    gone = Q(memory=None) | Q(corrected=True) | Q(memory__expires_at__lte=now)
    gone |= Q(memory__status__in=[Status.DELETED, Status.QUARANTINED]) | Q(memory__valid_to__lte=as_of or now)
    return gone if as_of else gone | Q(memory__status=Status.SUPERSEDED)


def withheld_spans(message_ids: Iterable[UUID], as_of: datetime | None = None) -> dict[UUID, Spans]:
    """The passages of these messages that must not be recalled."""
    sources = Source.objects.filter(withdrawn(as_of), message__in=list(message_ids))
    spans: dict[UUID, Spans] = defaultdict(list)
    for message_id, start, end in sources.values_list("message_id", "start", "end"):
        spans[message_id].append((start, end))
    return spans


def withhold(text: str, spans: Spans) -> str:
    """The text with a gap for each span, or nothing if no word is left."""
    kept: list[str] = []
    position = 0
    for start, end in sorted(spans):
        if start > position or not kept:
            kept.append(text[position:start])
        position = max(position, end)
    kept.append(text[position:])
    return GAP.join(kept) if not spans or any(char.isalnum() for part in kept for char in part) else ""


def mark_corrected(memory: Memory) -> None:
    """After an edit: a source stands only if it supports a version that says what the memory says now."""
    versions = memory.versions.values_list("number", "content")
    same = [number for number, content in versions if fingerprint(content) == memory.fingerprint]
    memory.sources.update(corrected=~Q(version__in=same))


def withhold_echoes(memory: Memory, before: str) -> None:
    """After an edit: withhold repeats of the old text. They are not sources, so erasing one leaves the memory be."""
    for _, spans in memory_reworded.send(Memory, memory=memory, before=before):
        found = set(cast("list[Span]", spans))
        already = withheld_spans(span.message_id for span in found)
        Source.objects.bulk_create(
            Source(owner_id=memory.owner_id, message_id=span.message_id, start=span.start, end=span.end or 0)
            for span in found
            if (span.start, span.end) not in already[span.message_id]
        )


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
