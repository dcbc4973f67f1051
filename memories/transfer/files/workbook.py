"""XLSX: the rows of every visible sheet that has a header."""

import re
import warnings
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any

from openpyxl import load_workbook

from memories.transfer import limits
from memories.transfer.files.tables import NO_HEADER, find_header
from memories.transfer.records import Item, Position, Skipped, UnreadableFile

_LAST_ROW = 1_048_576
_ESCAPE = re.compile(r"_x(00[01][0-9A-F]|005F)_")
warnings.filterwarnings("ignore", module="openpyxl")


def workbook_items(file: IO[bytes], start: Position) -> Iterator[Item]:
    try:
        for number, (place, value) in enumerate(_values(file), 1):
            if number > start.item:
                yield Item(place, value, Position(item=number))
    except UnreadableFile:
        raise
    except Exception:  # openpyxl has no error of its own: a damaged part raises whatever its parser met.
        raise UnreadableFile("The workbook is damaged. Open it and save it again as XLSX.") from None


def _values(file: IO[bytes]) -> Iterator[tuple[str, Any]]:
    sheets = load_workbook(file, read_only=True, data_only=True, keep_links=False).worksheets
    found, left_out = False, []
    for index, sheet in enumerate(sheets, 1):
        if sheet.sheet_state != "visible":
            continue
        sheet.reset_dimensions()  # Some programs declare a size of one cell.
        rows = ([_value(cell) for cell in row] for row in islice(sheet.iter_rows(), _LAST_ROW))
        top = list(islice(rows, limits.ROWS_ABOVE_HEADER))
        if (header := find_header(top)) is None:
            left_out += [index] if any(any(row) for row in top) else []
            continue
        found = True
        for number, row in islice(enumerate(chain(top, rows), 1), header.index + 1, None):
            if (value := header.widened(len(row)).read(row)) is not None:
                yield (f"sheet {index}, row {number}" if len(sheets) > 1 else f"row {number}"), value
    if not found:
        raise UnreadableFile(NO_HEADER)
    for index in left_out:
        yield f"sheet {index}", Skipped("sheet_without_header")


def _value(cell: Any) -> Any:
    """The value as Excel shows it where that matters: 7 in the format 000 is the id 007."""
    value = cell.value
    if isinstance(value, str):
        return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), value).replace("\r\n", "\n")
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return value
