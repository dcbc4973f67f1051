"""One memory: where it came from, how it changed, and who recalled it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from memories.models import AccessScope, Memory, Message, Version
from memories.models.recalls import Recall
from memories.store.access import get_memory, owned_memories
from memories.upkeep.policy import UpkeepPolicy
from memories.upkeep.strength import strength
from memoryhub.console.access import ConsoleRequest, page
from memoryhub.console.actors import name_actors
from memoryhub.console.labels import FIELDS
from memoryhub.console.looks import record_view
from memoryhub.paging import bounded_count, paginate
from tenants.models import Role

SHOWN = 10


@dataclass(frozen=True)
class CitedMessage:
    message: Message
    marks: list[tuple[int, int]]
    corrected: bool


@dataclass(frozen=True)
class Change:
    """A version beside the one before it. `fields` holds a name, an old value and a new one."""

    version: Version
    before: str | None
    fields: list[tuple[Any, Any, Any]]


@page(Role.AUDITOR)
def memory(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    found = get_memory(request.caller, memory_id)
    record_view(request, found)
    related = owned_memories(request.caller)
    versions = paginate(request, found.versions.all(), "-number", SHOWN)
    recalls = Recall.objects.filter(memory_ids__contains=[found.id])
    if found.access_scope == AccessScope.PRIVATE:
        recalls = recalls.filter(subject=found.owner_id)
    latest_recalls = list(recalls.select_related("subject").order_by("-id")[:SHOWN])
    name_actors([*versions.rows, *latest_recalls])
    context = {
        "memory": found,
        "expired": found.expires_at and found.expires_at <= timezone.now(),
        "passages": passages(found),
        "parents": related.filter(id__in=found.sources.values("parent"))[:SHOWN],
        "replaced": related.filter(superseded_by=found)[:SHOWN],
        "successor": found.superseded_by_id and related.filter(id=found.superseded_by_id).first(),
        "page": versions,
        "history": _history(found, versions.rows),
        "strength": strength(found, UpkeepPolicy.current(), timezone.now()),
        "recalls": latest_recalls,
        "recall_count": bounded_count(recalls),
    }
    return render(request, "console/memories/memory.html", context)


def passages(memory: Memory, limit: int = SHOWN) -> list[CitedMessage]:
    """The messages that the memory came from, newest first."""
    sources = memory.sources.filter(message__isnull=False).select_related("message__session")
    by_message = defaultdict(list)
    for source in sources.order_by("-message__created_at")[:limit]:
        by_message[source.message].append(source)
    return [
        CitedMessage(message, [(each.start, each.end) for each in found], all(each.corrected for each in found))
        for message, found in by_message.items()
        if message
    ]


def _history(memory: Memory, versions: list[Version]) -> list[Change]:
    earlier = {each.number: each for each in memory.versions.filter(number__in=[one.number - 1 for one in versions])}
    return [change_between(earlier.get(version.number - 1), version) for version in versions]


def change_between(before: Version | None, after: Version) -> Change:
    if before is None:
        return Change(after, None, [])
    # A version that is older than a field says nothing of it.
    known = [name for name in FIELDS if name in before.snapshot]
    values = ((FIELDS[name], before.snapshot[name], after.snapshot.get(name)) for name in known)
    return Change(after, before.content, [(label, old, new) for label, old, new in values if old != new])
