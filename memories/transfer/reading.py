"""Reads any supported file as a stream of records, working out its format. Needs no database."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice
from typing import IO, Any

from memories.transfer.files import delimited, document, json_items
from memories.transfer.files.columns import TIME_FIELDS, map_columns
from memories.transfer.files.encodings import check_encoding, detect_encoding
from memories.transfer.files.parts import (
    ARCHIVE_ERRORS,
    DAMAGED,
    HTML_SUFFIXES,
    ROW_SUFFIXES,
    SUPPORTED,
    Part,
    list_parts,
)
from memories.transfer.files.tables import NO_HEADER, Cells
from memories.transfer.files.text import Text
from memories.transfer.formats import chatgpt, claude, mem0, openai_chat, own_export, rows, sharegpt
from memories.transfer.formats.times import Times, order_shown_by
from memories.transfer.records import (
    BadRow,
    DateOrder,
    DocumentRecord,
    Failed,
    Item,
    Position,
    ReadOptions,
    Record,
    Skipped,
    UnreadableFile,
)

_JSON_FORMATS = (chatgpt, claude, mem0, openai_chat, sharegpt)
_HTML = re.compile(r"\ufeff?\s*(<\?xml[^>]*>\s*)?<(!doctype html|html)\b", re.I)
_HEAD = 256 * 1024
_DATE_ORDER_ITEMS = 20_000
_INHERITED = ("user_id", "agent_id", "session_id", "namespace")


@dataclass(frozen=True)
class Entry:
    """What one item of the file gave. `file` is its name within an archive. `progress` runs from 0 to 1."""

    file: str
    place: str
    records: tuple[Record, ...]
    format: str
    end: Position
    progress: float


def read_file(file: IO[bytes], name: str, options: ReadOptions, start: Position | None = None) -> Iterator[Entry]:
    """The entries after `start`. Raises `UnreadableFile` only if nothing of the file can be read."""
    start = Position(start.part + 1) if start and start.ended else start or Position()
    parts = list_parts(file, name)
    try:
        exported = own_export.recognise(parts)
    except ARCHIVE_ERRORS:
        raise UnreadableFile(DAMAGED) from None
    parts = exported or parts
    total, done = sum(part.size for part in parts) or 1, sum(part.size for part in parts[: start.part])
    for index, part in islice(enumerate(parts), start.part, None):
        reader = _PartReader(part, options, exported is not None)
        position, member = start if index == start.part else Position(index), part.name if part.in_archive else ""
        try:
            for item in reader.items(position):
                position = replace(item.end, part=index)
                records, format_name = reader.interpret(item.value)
                yield Entry(member, item.place, records, format_name, position, (done + reader.bytes_read) / total)
        except (UnreadableFile, *ARCHIVE_ERRORS) as error:
            reason = str(error) if isinstance(error, UnreadableFile) else DAMAGED
            if len(parts) == 1 and not position.item:
                raise (error if isinstance(error, UnreadableFile) else UnreadableFile(reason)) from None
            place = "the rest of the file" if position.item else "the whole file"
            yield Entry(member, place, (Failed(reason),), "", Position(index, ended=True), (done + part.size) / total)
        done += part.size


class _PartReader:
    def __init__(self, part: Part, options: ReadOptions, exported: bool) -> None:
        self._part = part
        self._options = options
        self._exported = exported
        self._times = Times(options.time_zone, cache(lambda: options.date_order or self._date_order()))
        self._kind = ""
        self._text: Text | None = None

    @property
    def bytes_read(self) -> int:
        """Up to the last item, not to the end of the buffer."""
        text = self._text
        return int(text.bytes_read * text.offset / (text.offset + text.available or 1)) if text else 0

    def items(self, start: Position) -> Iterator[Item]:
        part, named = self._part, self._options.encoding
        documents_only = self._options.documents_only
        if documents_only and (part.is_workbook or part.suffix in ROW_SUFFIXES):
            raise UnreadableFile("This is not a PDF, DOCX, HTML, Markdown or text file. Send it as an import.")
        if part.is_docx or part.suffix == ".docx":
            return self._whole(start, lambda: document.read_docx(part))
        if part.open().read(5) == b"%PDF-" or part.suffix == ".pdf":
            return self._whole(start, lambda: document.read_pdf(part))
        if part.is_workbook:
            from memories.transfer.files.workbook import workbook_items  # openpyxl is slow to import

            self._kind = "xlsx"
            return workbook_items(part.open(), start)
        encoding = check_encoding(named) if named else detect_encoding(part.open())
        text = self._text = Text(part.open(), encoding)
        head = text.head(_HEAD)
        if not head.strip("\ufeff \t\n") and len(head) < _HEAD:
            if part.in_archive:
                return iter(())
            raise UnreadableFile("The file is empty.")
        if document.is_web_archive(head):
            return self._whole(start, lambda: document.read_web_archive(part))
        if part.suffix in HTML_SUFFIXES or (part.suffix in ("", ".txt") and _HTML.match(head)):
            return self._whole(start, lambda: document.read_html(part, text))
        markdown = documents_only or part.suffix in (".md", ".markdown")
        if part.suffix in (".json", ".jsonl", ".ndjson") or (not markdown and json_items.looks_like_json(head)):
            self._kind = "jsonl" if json_items.is_one_value_a_line(head, part.suffix) else "json"
            return (json_items.json_lines if self._kind == "jsonl" else json_items.json_items)(text, start)
        layout = None if markdown else delimited.find_layout(head)
        named_a_table = part.suffix in (".csv", ".tsv")
        if layout and (named_a_table or (layout.header.known > 1 and layout.separator != "|")):
            self._kind = "tsv" if layout.separator == "\t" else "csv"
            return delimited.delimited_items(text, layout, start)
        if named_a_table:
            raise UnreadableFile(NO_HEADER)
        if part.suffix in (".xml", ".xls", ".xlsx", ".zip", ".yaml", ".yml"):
            raise UnreadableFile(f"The format is not supported. Use {SUPPORTED}.")
        return self._whole(start, lambda: document.read_markdown(part, text))

    def _whole(self, start: Position, read: Callable[[], DocumentRecord]) -> Iterator[Item]:
        self._kind = "document"
        try:
            return iter([] if start.item else [Item("the whole file", read(), Position(item=1))])
        except BadRow as error:
            raise UnreadableFile(str(error)) from None

    def interpret(self, value: Any) -> tuple[tuple[Record, ...], str]:
        """An item's records, and the name of its format."""
        try:
            if isinstance(value, Failed | Skipped):
                return (value,), ""
            if isinstance(value, DocumentRecord):
                return (value,), self._kind
            if isinstance(value, Cells):
                return tuple(rows.read(value, self._times)), self._kind
            if self._exported:
                return tuple(own_export.read(value, self._part, self._times)), own_export.NAME
            item = _as_object(value)
            known = next((known for known in _JSON_FORMATS if known.matches(item)), None)
            return tuple((known or rows).read(item, self._times)), known.NAME if known else self._kind
        except BadRow as error:
            return (Failed(str(error)),), ""

    def _date_order(self) -> DateOrder | None:
        return order_shown_by(_PartReader(self._part, self._options, exported=False).dates())

    def dates(self) -> Iterator[Any]:
        try:
            for item in islice(self.items(Position()), _DATE_ORDER_ITEMS):
                row = item.value.value if isinstance(item.value, json_items.Wrapped) else item.value
                if isinstance(row, dict):
                    columns = map_columns(tuple(row))
                    yield from (row[columns[field]] for field in TIME_FIELDS if field in columns)
        except UnreadableFile:
            return  # The main reading reports it on getting there.


def _as_object(value: Any) -> dict[str, Any]:
    """A bare string is a memory, and a bare list is a conversation's messages."""
    if isinstance(value, json_items.Wrapped):
        item, outer = _as_object(value.value), map_columns(tuple(value.outer))
        own = map_columns(tuple(item))
        return {field: value.outer[outer[field]] for field in _INHERITED if field in outer and field not in own} | item
    if isinstance(value, dict):
        return value
    if isinstance(value, str):
        return {"content": value}
    if isinstance(value, list):
        return {"messages": value}
    raise BadRow("An object was expected.")
