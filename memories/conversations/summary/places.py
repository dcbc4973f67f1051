"""Keeps apart what was said in one session under different namespaces, or to different agents."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db.models import Q

from memories.conversations.summary.entries import SummaryEntry, message_ids_of
from memories.models import Message

Place = tuple[str, UUID | None]
"""A message's namespace and agent."""


def by_place(entries: Sequence[SummaryEntry]) -> dict[Place | None, list[SummaryEntry]]:
    """An entry that does not rest on exactly one place is under None."""
    rows = Message.objects.filter(id__in=message_ids_of(entries)).values_list("id", "namespace", "agent")
    places = {message_id: (namespace, agent_id) for message_id, namespace, agent_id in rows}
    grouped: dict[Place | None, list[SummaryEntry]] = defaultdict(list)
    for entry in entries:
        own = {places.get(message_id) for message_id in entry.message_ids}
        grouped[own.pop() if len(own) == 1 else None].append(entry)
    return grouped


def resting_on(entries: Sequence[SummaryEntry], messages: Q) -> list[SummaryEntry]:
    """The entries that were drawn only from messages that meet the condition."""
    if not (entries and messages):
        return list(entries)
    allowed = set(Message.objects.filter(messages, id__in=message_ids_of(entries)).values_list("id", flat=True))
    return [entry for entry in entries if entry.message_ids <= allowed]
