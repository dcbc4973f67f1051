"""CSV that Excel opens with Chinese intact, and in which no cell can be a formula."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime
from tempfile import SpooledTemporaryFile

from django.http import FileResponse

_FORMULA_SIGNS = ("=", "+", "-", "@")
_HELD_IN_MEMORY = 8 * 1024 * 1024


def safe_cell(value: object) -> str:
    """A spreadsheet runs text that starts with a sign, even a full-width one. An apostrophe keeps it text."""
    if value is None:
        return ""
    if isinstance(value, datetime):
        return value.isoformat(timespec="seconds")
    text = str(value)
    if not isinstance(value, str):
        return text
    first = next((char for char in text if not char.isspace() and char.isprintable()), "")
    risky = text.startswith(("\t", "\r", "\n")) or unicodedata.normalize("NFKC", first).startswith(_FORMULA_SIGNS)
    return f"'{text}" if risky else text


def csv_download(filename: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> FileResponse:
    """Reads every row before it returns, because a streamed reply would outlive the tenant's scope."""
    file = SpooledTemporaryFile(_HELD_IN_MEMORY)  # noqa: SIM115 (the response closes it)
    # Excel reads a file as UTF-8 only if it starts with a byte order mark.
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")
    writer = csv.writer(text, quoting=csv.QUOTE_ALL)
    writer.writerow(header)
    writer.writerows([safe_cell(value) for value in row] for row in rows)
    text.detach().seek(0)
    return FileResponse(file, as_attachment=True, filename=filename, content_type="text/csv; charset=utf-8")
