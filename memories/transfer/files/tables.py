"""Finds the header of a table, wherever it is, and names each row's cells by it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from memories.transfer import limits
from memories.transfer.files.columns import has_text, map_columns, plain_name
from memories.transfer.records import Failed

NO_HEADER = (
    f"No header was found in the first {limits.ROWS_ABOVE_HEADER} rows. "
    "The table needs a column named content, text, memory or message (内容, 记忆 or 消息)."
)
_TOTALS = {"total", "totals", "grand total", "合计", "总计"}


class Cells(dict[str, Any]):
    """A row of a table by column name. Unlike a JSON object's, its values were typed by a person."""


@dataclass(frozen=True)
class Header:
    index: int
    names: tuple[str, ...]
    known: int

    def widened(self, width: int) -> "Header":
        """In a workbook, a cell beyond the header is a note in the margin, not a sign that the row has slipped."""
        if width <= len(self.names):
            return self
        return Header(self.index, _unique([*self.names, *[""] * (width - len(self.names))]), self.known)

    def read(self, row: Sequence[Any]) -> Cells | Failed | None:
        """None for a blank row, a rule, a row of totals, or the header repeated on a new page."""
        filled = [(index, cell) for index, cell in enumerate(row) if not is_blank(cell)]
        if all(isinstance(cell, str) and not cell.strip("-=:+` \x1a") for _, cell in filled):
            return None
        if _label(filled[0][1]).lower().rstrip(":：") in _TOTALS and all(_is_number(cell) for _, cell in filled[1:]):
            return None
        if filled[-1][0] >= len(self.names):
            return Failed("The row has more cells than the header. Put text that holds the separator in quotes.")
        if len(filled) >= self.known and all(_label(cell) == self.names[index] for index, cell in filled):
            return None
        return Cells(
            (name, _unguarded(row[index]) if index < len(row) else None) for index, name in enumerate(self.names)
        )


def _unguarded(cell: Any) -> Any:
    """Exports, the console's too, put an apostrophe before text that a spreadsheet would run as a formula."""
    return cell[1:] if isinstance(cell, str) and cell.startswith(("'=", "'+", "'-", "'@")) else cell


def _is_number(cell: Any) -> bool:
    return not str(cell).strip("0123456789.,% ")


def is_blank(cell: Any) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def find_header(rows: Sequence[Sequence[Any]]) -> Header | None:
    """The row that names the most known columns, one of them the text. A title such as "Notes" names fewer."""
    best: Header | None = None
    known_without_text = 0
    for index, row in enumerate(rows):
        if len(row) > limits.COLUMNS and not all(is_blank(cell) for cell in row[limits.COLUMNS :]):
            continue
        labels = [_label(cell) for cell in row[: limits.COLUMNS]]
        columns = map_columns(tuple(labels))
        if not has_text(columns):
            known_without_text = max(known_without_text, len(columns))
            continue
        header = Header(index, _unique(labels), len(columns))
        if best is None or _rank(header) > _rank(best):
            best = header
    # Under a header that lacks the text's column, a cell that says "fact" is a value and no header.
    return best if best and best.known >= known_without_text else None


def _rank(header: Header) -> tuple[int, bool]:
    return header.known, any(plain_name(name) in ("content", "内容") for name in header.names)


def _label(cell: Any) -> str:
    return "" if cell is None else str(cell).strip().lstrip("\ufeff")


def _unique(labels: list[str]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for number, label in enumerate(labels, 1):
        names[label if label and label not in names else f"{label or 'column'} {number}"] = None
    return tuple(names)
