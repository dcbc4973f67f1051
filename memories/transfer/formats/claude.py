"""Claude's data export: conversations, and the memory that it keeps as free text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from memories.transfer.formats import values
from memories.transfer.formats.documents import sections
from memories.transfer.formats.times import Times
from memories.transfer.formats.turns import conversation, object_of
from memories.transfer.records import MemoryRecord, MessageRecord, Record, Skipped

NAME = "claude"
# Its memory uses a line in bold as a heading.
_BOLD_LINE = re.compile(r"^\*\*([^*\n]+)\*\*$", re.MULTILINE)
_ROOT = "00000000-0000-4000-8000-000000000000"  # the parent of a first message
_MEMORY_FIELDS = ("conversations_memory", "project_memories", "memory_files")
# How a line of a memory file was learned.
_PROVENANCE = re.compile(r"^([ \t]*[-*] )\[stated\] ", re.MULTILINE)


def matches(item: dict[str, Any]) -> bool:
    return isinstance(item.get("chat_messages"), list) or any(field in item for field in _MEMORY_FIELDS)


def read(item: dict[str, Any], times: Times) -> Iterator[Record]:
    if not isinstance(item.get("chat_messages"), list):
        yield from _memories(item)
        yield from _memory_files(item, times)
        return
    every = [object_of(message) for message in item["chat_messages"]]
    seen = _branch(every, item.get("current_leaf_message_uuid"), times)
    messages = []
    moment = times.read(item.get("created_at"), "created_at")
    for message in seen:
        moment = times.read(message.get("created_at"), "created_at") or moment
        if (role := values.role(message.get("sender"))) and (text := _text(message)):
            source_id = values.identifier(message.get("uuid"), "uuid")
            messages.append(MessageRecord(role, text, created_at=moment, source_id=source_id))
    yield conversation(messages, session_id=values.identifier(item.get("uuid"), "uuid"), title=item.get("name"))
    if len(seen) < len(every):
        yield Skipped("abandoned_branch", len(every) - len(seen))


def _branch(messages: list[dict[str, Any]], leaf: Any, times: Times) -> list[dict[str, Any]]:
    """From the first message to the one that the person last saw. The others were edited away or regenerated."""
    places = {str(message["uuid"]): place for place, message in enumerate(messages) if message.get("uuid")}
    named = [str(message.get("parent_message_uuid") or "") for message in messages]
    if not any(parent in places for parent in named):  # an export that has no tree
        return messages
    first_parent = named[0] if named[0] not in places else _ROOT

    def parent_of(place: int) -> int | None:
        """A message whose parent the export lacks follows the one before it, so that the earlier ones are not lost."""
        if named[place] in places:
            return places[named[place]]
        is_root = named[place] == _ROOT or ("parent_message_uuid" in messages[place] and named[place] == first_parent)
        return None if is_root or not place else place - 1

    def written(place: int) -> tuple[float, int]:
        moment = times.read(messages[place].get("created_at"), "created_at")
        return moment.timestamp() if moment else 0, place

    leaves = set(range(len(messages))) - set(map(parent_of, range(len(messages))))
    place: int | None = places.get(str(leaf), max(leaves, key=written, default=len(messages) - 1))
    branch: dict[int, dict[str, Any]] = {}
    while place is not None and place not in branch:
        branch[place] = messages[place]
        place = parent_of(place)
    return list(reversed(branch.values()))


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


def _memory_files(item: dict[str, Any], times: Times) -> Iterator[Record]:
    """Each is about what its path names, such as /people/sam.md. Its lines often don't say so again."""
    files = item.get("memory_files")
    if isinstance(files, dict):
        files = [{"path": path, "content": content} for path, content in files.items()]
    for file in map(object_of, files if isinstance(files, list) else ()):
        path = PurePosixPath(values.text(file.get("path"), "path") or "")
        text = _PROVENANCE.sub(r"\1", values.text(file.get("content"), "content") or "")
        found = list(sections(_BOLD_LINE.sub(r"# \1", text).splitlines()))
        for section in found:
            yield MemoryRecord(
                replace(section, headings=section.headings or ((path.stem,) if path.stem else ())).content,
                memory_type="project" if {"areas", "projects"} & set(path.parts) else "fact",
                metadata={"document": str(path)},
                created_at=times.read(file.get("updated_at"), "updated_at"),
            )
        if not found:
            yield Skipped("empty")
