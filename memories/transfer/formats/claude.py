"""Claude's data export: conversations, and the memory that it keeps as free text."""

import re
from collections.abc import Iterator
from typing import Any

from memories.transfer.formats import values
from memories.transfer.formats.documents import sections
from memories.transfer.formats.times import Times
from memories.transfer.formats.turns import conversation, object_of
from memories.transfer.records import MemoryRecord, MessageRecord, Record

NAME = "claude"
# Its memory uses a line in bold as a heading.
_BOLD_LINE = re.compile(r"^\*\*([^*\n]+)\*\*$", re.MULTILINE)


def matches(item: dict[str, Any]) -> bool:
    return isinstance(item.get("chat_messages"), list) or "conversations_memory" in item or "project_memories" in item


def read(item: dict[str, Any], times: Times) -> Iterator[Record]:
    if not isinstance(item.get("chat_messages"), list):
        yield from _memories(item)
        return
    messages = []
    moment = times.read(item.get("created_at"), "created_at")
    for message in map(object_of, item["chat_messages"]):
        moment = times.read(message.get("created_at"), "created_at") or moment
        if (role := values.role(message.get("sender"))) and (text := _text(message)):
            source_id = values.identifier(message.get("uuid"), "uuid")
            messages.append(MessageRecord(role, text, created_at=moment, source_id=source_id))
    yield conversation(messages, session_id=values.identifier(item.get("uuid"), "uuid"), title=item.get("name"))


def _text(message: dict[str, Any]) -> str | None:
    """The text blocks, without thinking and tool use, which the flat `text` mixes in."""
    blocks = map(object_of, message["content"]) if isinstance(message.get("content"), list) else ()
    texts = [values.text(block.get("text"), "text") for block in blocks if block.get("type") == "text"]
    return "\n\n".join(filter(None, texts)) or values.text(message.get("text"), "text")


def _memories(item: dict[str, Any]) -> Iterator[Record]:
    projects = item.get("project_memories")
    notes = [("fact", item.get("conversations_memory"))]
    notes += [("project", note) for note in (projects if isinstance(projects, list) else object_of(projects).values())]
    for memory_type, note in notes:
        text = _BOLD_LINE.sub(r"# \1", values.text(note, "memory") or "")
        for section in sections(text.splitlines()):
            yield MemoryRecord(section.content, memory_type=memory_type)
