"""Gives each row a key that is the same whenever its file is imported, which is what makes a repeat harmless."""

import unicodedata
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any
from uuid import UUID

from memories.models.imports import Import, Sighting
from memories.transfer.formats.turns import UNNAMED
from memories.transfer.importing.request import keyed
from memories.transfer.records import Conversation, MemoryRecord, MessageRecord


def as_uuid(source_id: str | None) -> UUID | None:
    try:
        return UUID(source_id or "")
    except ValueError:
        return None


def session_of(conversation: Conversation) -> str:
    name = conversation.session_id or "imported"
    return f"imported-{keyed(name)[:20]}" if name.startswith(UNNAMED) else name


def memory_key(memory: MemoryRecord) -> str:
    where = [memory.user_id, memory.agent_id, memory.team_id, memory.access_scope, memory.namespace, memory.key]
    return keyed(
        _folded(memory.content), *where, _instant(memory.created_at), _instant(memory.valid_from), memory.status
    )


def message_key(conversation: Conversation, message: MessageRecord) -> str:
    """A UUID names one message anywhere. An id such as 17 may be a row number that another file uses too."""
    if as_uuid(message.source_id):
        return keyed(message.source_id)
    where = [conversation.user_id, conversation.agent_id, session_of(conversation), message.source_id]
    return keyed(
        *where, message.role, message.name, _folded(message.content), message.extra, _instant(message.created_at)
    )


def earlier_sightings(upload: Import, keys: Sequence[str]) -> dict[str, int]:
    """How many times the import's earlier batches met each of these keys."""
    return dict(upload.sightings.filter(key__in=set(keys)).values_list("key", "count"))


def record_sightings(upload: Import, counts: Mapping[str, int]) -> None:
    """With the import locked."""
    Sighting.objects.bulk_create(
        [Sighting(upload=upload, key=key, count=count) for key, count in counts.items()],
        update_conflicts=True,
        update_fields=["count"],
        unique_fields=["upload", "key"],
    )


def _folded(content: Any) -> Any:
    """Saving a file again may change how its accents and spaces are encoded."""
    return unicodedata.normalize("NFKC", content) if isinstance(content, str) else content


def _instant(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None
