"""What the conversation formats share."""

import hashlib
import json
import unicodedata
from collections.abc import Sequence
from typing import Any

from memories.transfer.formats import values
from memories.transfer.records import Conversation, MessageRecord, Record, Skipped

# No id in a file can begin like this: NUL is removed from all text.
UNNAMED = "\x00"


def object_of(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def session_name(messages: Sequence[MessageRecord]) -> str:
    """A stand-in for a missing id, the same each time the file is read. The import swaps it for a keyed one."""
    said = json.dumps(
        [
            (message.role, message.content, message.created_at and message.created_at.timestamp())
            for message in messages
        ],
        sort_keys=True,
        ensure_ascii=False,
    )
    return UNNAMED + hashlib.sha256(unicodedata.normalize("NFKC", said).encode()).hexdigest()


def conversation(messages: Sequence[MessageRecord], *, title: Any = None, **fields: Any) -> Record:
    if not messages:
        return Skipped("empty")
    fields["session_id"] = fields.get("session_id") or session_name(messages)
    if isinstance(title, str) and (title := values.text(title, "title")):
        fields["metadata"] = {"title": title, **fields.get("metadata", {})}
    return Conversation(tuple(messages), **fields)
