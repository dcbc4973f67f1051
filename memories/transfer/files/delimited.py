"""CSV and TSV: the separator is the one under which a header appears."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from memories.transfer import limits
from memories.transfer.files.tables import Header, find_header
from memories.transfer.files.text import Text
from memories.transfer.records import Failed, Item, Position

# The first, which text does not hold, wins for a table of one column: there a comma is part of the text.
_SEPARATORS = "\x1f,\t;|，；"
_STRAY_QUOTE = Failed('A quotation mark is not closed. Inside a quoted cell, write it twice: "".')
_CELL_CHARACTERS = limits.MIB
csv.field_size_limit(max(csv.field_size_limit(), _CELL_CHARACTERS))


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Header


def find_layout(head: str) -> Layout | None:
    layouts, sample = [], head.encode(errors="replace")
    for separator in _SEPARATORS:
        rows = islice(_rows(Text(io.BytesIO(sample), "utf-8"), separator), limits.ROWS_ABOVE_HEADER)
        if header := find_header([row or [] for _, row in rows]):
            layouts.append(Layout(separator, header))
    return max(layouts, key=lambda layout: (layout.header.known, len(layout.header.names)), default=None)


def delimited_items(text: Text, layout: Layout, start: Position) -> Iterator[Item]:
    text.skip_to(start.offset)
    above = 0 if start.offset else layout.header.index + 1
    number = start.item
    for line, row in islice(_rows(text, layout.separator), above, None):
        value = _STRAY_QUOTE if row is None else layout.header.read(row)
        if value is not None:
            number += 1
            yield Item(f"line {line}", value, Position(item=number, offset=text.offset))


def _rows(text: Text, separator: str) -> Iterator[tuple[int, list[str] | None]]:
    """Each row with its first line. One with a stray quote is None and costs only that line, not all that follows."""
    while first := text.peek_line():
        line, taken = text.line, [0]
        row: list[str] | None
        try:
            row = next(csv.reader(_lines_ahead(text, taken), delimiter=separator, strict=True, skipinitialspace=True))
        except csv.Error:
            row, taken = _typed_row(first, separator), [len(first)]
        text.advance(taken[0])
        yield line, row


def _typed_row(line: str, separator: str) -> list[str] | None:
    """People pad quoted cells with spaces, and begin an unquoted cell with a quotation."""
    cell = re.compile(rf' *"([^"]*+(?:""[^"]*+)*)" *(?:[{separator}]|$)|([^{separator}]*+)(?:[{separator}]|$)')
    cells = cell.findall(line.rstrip("\n"))
    if any(bare.lstrip().startswith('"') and bare.count('"') % 2 for _, bare in cells):
        return None
    return [bare or quoted.replace('""', '"') for quoted, bare in cells]


def _lines_ahead(text: Text, taken: list[int]) -> Iterator[str]:
    while taken[0] <= limits.ITEM_CHARACTERS and (line := text.peek_line(taken[0])):
        taken[0] += len(line)
        yield line.lstrip("\ufeff")
