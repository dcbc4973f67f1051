"""memoryhub's own exports: a tenant's, restored row by row, and a person's."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta, timezone
from pathlib import PurePosixPath
from typing import Any

from memories.models import WRITABLE_FIELDS
from memories.text.json_values import parse_json
from memories.transfer.files.json_items import Wrapped
from memories.transfer.files.parts import Part
from memories.transfer.formats import rows, values
from memories.transfer.formats.times import Times
from memories.transfer.formats.turns import object_of
from memories.transfer.records import BadRow, Conversation, MessageRecord, Record, TableRow, UnreadableFile

NAME = "memoryhub"
TENANT_FORMAT = "memoryhub.tenant"
FORMAT_VERSION = 1
MANIFEST = "manifest.json"
_MANIFEST_BYTES = 2**20
_PERSONAL_HEAD = re.compile(rb'"format"\s*:\s*"memoryhub\.person"')
_PERSONAL_FIELDS = {
    *WRITABLE_FIELDS,
    *("memory_id", "message_id", "agent_id", "session_id", "team_id", "content", "status", "created_at", "updated_at"),
}


def recognise(parts: list[Part]) -> list[Part] | None:
    """If the parts are one of our exports, those to read, in the order in which they must be restored."""
    if len(parts) == 1 and parts[0].suffix == ".json" and _PERSONAL_HEAD.search(parts[0].open().read(256)):
        # A person's export is read twice: messages first, so that each memory can be linked to those it came from.
        return [replace(parts[0], section=section) for section in ("messages", "memories")]
    by_name = {PurePosixPath(part.name).name: part for part in parts if part.in_archive}
    manifest = object_of(parse_json(by_name[MANIFEST].open().read(_MANIFEST_BYTES))) if MANIFEST in by_name else {}
    if manifest.get("format") != TENANT_FORMAT:
        return None
    _check_version(manifest)
    tables = manifest.get("tables")
    if not isinstance(tables, dict) or not all(f"{table}.jsonl" in by_name for table in tables):
        raise UnreadableFile("The export is incomplete: a table that its manifest lists is missing.")
    return [by_name[f"{table}.jsonl"] for table in tables]


def read(value: Any, part: Part, times: Times) -> Iterator[Record]:
    if isinstance(value, Wrapped):
        yield from _personal(value, part, times)
    elif isinstance(value, dict):
        yield TableRow(PurePosixPath(part.name).stem, values.storable(value))
    else:
        raise BadRow("An object was expected.")


def _personal(wrapped: Wrapped, part: Part, times: Times) -> Iterator[Record]:
    _check_version(wrapped.outer)
    if wrapped.key != part.section or not isinstance(wrapped.value, dict):
        return
    fields = {name: value for name, value in wrapped.value.items() if name in _PERSONAL_FIELDS}
    row = rows.Row(fields | {"user_id": wrapped.outer.get("user_id")}, times)
    if wrapped.key == "memories":
        sources = values.names(wrapped.value.get("source_message_ids"), "source_message_ids")
        speaker = values.text(wrapped.value.get("speaker"), "speaker")
        yield replace(rows.memory_of(row), speaker=speaker, source_message_ids=sources)
        return
    payload = values.mapping(wrapped.value.get("payload"), "payload")
    moment, offset = row.created_at(), wrapped.value.get("utc_offset")
    if moment and isinstance(offset, int) and abs(offset) < 24 * 60:
        moment = moment.astimezone(timezone(timedelta(minutes=offset)))
    message = MessageRecord("", None, created_at=moment, source_id=row.id("source_id"), extra=payload)
    # What was learned from the messages is in the export, so nothing is learned from them again.
    named = {name: row.id(name) for name in ("session_id", "user_id", "agent_id", "namespace")}
    yield Conversation((message,), **named, metadata=values.mapping(row.get("metadata"), "metadata"), extract=False)


def _check_version(manifest: dict[str, Any]) -> None:
    if manifest.get("format_version") != FORMAT_VERSION:
        raise UnreadableFile(f"This installation reads exports of format version {FORMAT_VERSION}. Upgrade it first.")
