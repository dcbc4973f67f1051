"""Splits an upload into the parts to read: the file itself, or the members of a ZIP archive, within limits."""

import io
import re
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePosixPath
from typing import IO, Any

from memories.transfer import limits
from memories.transfer.records import TooBig, UnreadableFile

# What zipfile raises on a damaged archive, on opening it or partway through a member.
ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError)
DAMAGED = "The archive is damaged or cut short. Download or save it again."

SUPPORTED = "PDF, DOCX, HTML, Markdown, text, JSON, JSONL, CSV, TSV or XLSX"
HTML_SUFFIXES = (".html", ".htm", ".xhtml", ".mht", ".mhtml")
ROW_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx")
_READABLE = {*ROW_SUFFIXES, *HTML_SUFFIXES, ".pdf", ".docx", ".md", ".markdown", ".txt", ".zip"}
_PACKED = (".zip", ".xlsx", ".docx")
# The end of a path in an export from ChatGPT, OpenAI's Privacy Center or Claude.
_CHAT_HISTORY = re.compile(r"(^|/)conversations(([-_]\d+)?\.(json|zip)|__[^/]+\.zip|/[0-9a-f-]{36}\.json)$", re.I)
_CHAT_MEMORIES = re.compile(r"(^|/)memories(([-_]\d+)?\.(json|zip)|/[^/]+\.json)$", re.I)
_PRIVACY_CENTER = "User Online Activity"
_REFUSED: dict[bytes | tuple[bytes, ...], str] = {
    b"\xd0\xcf\x11\xe0": "This is an old or password-protected Office file. Save it as DOCX or XLSX, with no password.",
    (b"\x1f\x8b", b"7z\xbc\xaf", b"Rar!\x1a"): "Of archives, only ZIP is supported. Unpack the file first.",
    b"{\\rtf": "RTF is not supported. Save the document as DOCX or PDF.",
}


@dataclass(frozen=True)
class Part:
    """`open` gives the bytes from their start, as often as it is called."""

    name: str
    size: int
    open: Callable[[], IO[bytes]]
    in_archive: bool = False
    is_workbook: bool = False
    is_docx: bool = False
    section: str = ""
    """For a file that is read more than once, the array to take this time."""

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()


class _View(io.RawIOBase):
    """A position of its own in a shared file, so that a look ahead does not disturb the main reading."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._file.seek(self._position)
        self._file.seek(offset, whence)
        self._position = self._file.tell()
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._file.seek(self._position)
        block = self._file.read(len(buffer))
        buffer[: len(block)] = block
        self._position += len(block)
        return len(block)


def list_parts(file: IO[bytes], name: str) -> list[Part]:
    size = _View(file).seek(0, io.SEEK_END)
    if size > limits.FILE_BYTES:
        raise TooBig(f"The file is larger than the limit of {limits.FILE_BYTES // limits.GIB} GiB.")
    whole = Part(name, size, lambda: io.BufferedReader(_View(file)))
    head = whole.open().read(8)
    for signature, reason in _REFUSED.items():
        if head.startswith(signature):
            raise UnreadableFile(reason)
    if not head.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return [whole]
    try:
        parts = _unpack(whole)
    except (*ARCHIVE_ERRORS, ValueError, OSError):
        raise UnreadableFile(DAMAGED) from None
    _check_expansion(sum(part.size for part in parts), size)
    if not parts:
        raise UnreadableFile(f"The archive holds no {SUPPORTED} file.")
    return parts


def _unpack(outer: Part) -> list[Part]:
    archive = zipfile.ZipFile(outer.open())
    entries = archive.infolist()
    if len(entries) > limits.ARCHIVE_ENTRIES:
        raise TooBig(f"The archive holds more than the limit of {limits.ARCHIVE_ENTRIES:,} files.")
    unpacked = sum(entry.file_size for entry in entries)
    _check_expansion(unpacked, outer.size)
    names = set(archive.namelist())
    if "xl/workbook.xml" in names:
        return [_workbook(outer, entries, unpacked)]
    if any(re.fullmatch(r"word/document\d*\.xml", name) for name in names):
        return [_docx(outer, entries)]
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise UnreadableFile("This kind of office file is not supported. Save it as PDF, DOCX, XLSX or CSV.")
    parts: list[Part] = []
    for entry in _wanted(entries):
        _check_entry(entry)
        part = Part(_entry_name(entry), entry.file_size, partial(_open_member, archive, entry), in_archive=True)
        if part.suffix in _PACKED and outer.in_archive:
            raise UnreadableFile("Archives are nested more than two deep. Unpack the outer one first.")
        # One that is no archive fails alone, when it is read.
        is_packed = part.suffix in _PACKED and (part.suffix != ".docx" or part.open().read(2) == b"PK")
        parts += _unpack(part) if is_packed else [part]
        if len(parts) > limits.ARCHIVE_ENTRIES:
            raise TooBig(f"The archive holds more than the limit of {limits.ARCHIVE_ENTRIES:,} files.")
    return parts


def _open_member(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    try:
        return archive.open(entry)
    except (ValueError, OSError):  # Its header lies outside the file, or holds no name.
        raise zipfile.BadZipFile from None


def _workbook(part: Part, entries: list[zipfile.ZipInfo], unpacked: int) -> Part:
    for entry in entries:
        _check_entry(entry)
    if sum(entry.file_size for entry in entries if "/media/" not in entry.filename) > limits.WORKBOOK_BYTES:
        limit = limits.WORKBOOK_BYTES // limits.MIB
        raise TooBig(f"The workbook expands past the limit of {limit} MiB. Save it as CSV.")
    return Part(part.name, unpacked, part.open, part.in_archive, is_workbook=True)


def _docx(part: Part, entries: list[zipfile.ZipInfo]) -> Part:
    """Only its XML is unpacked."""
    for entry in entries:
        _check_entry(entry)
    if sum(entry.file_size for entry in entries if entry.filename.endswith((".xml", ".rels"))) > limits.MARKUP_BYTES:
        raise TooBig(f"The document expands past the limit of {limits.MARKUP_BYTES // limits.MIB} MiB. Split it.")
    return replace(part, is_docx=True)


def _check_expansion(unpacked: int, packed: int) -> None:
    """Declared sizes can be trusted: zipfile stops reading a member at its declared size."""
    if unpacked > limits.UNPACKED_BYTES:
        raise TooBig(f"The archive expands past the limit of {limits.UNPACKED_BYTES // limits.GIB} GiB.")
    if unpacked > max(limits.ARCHIVE_RATIO_FROM_BYTES, limits.ARCHIVE_RATIO * packed):
        raise TooBig(f"The archive expands past the limit of {limits.ARCHIVE_RATIO} times its own size.")


def _check_entry(entry: zipfile.ZipInfo) -> None:
    if entry.flag_bits & 1:
        raise UnreadableFile("The archive has a password. Unpack it first.")
    # zipfile puts no bound on what one block of the other methods expands to.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise UnreadableFile("The archive uses a compression method other than deflate. Unpack it first.")


def _wanted(entries: list[zipfile.ZipInfo]) -> list[zipfile.ZipInfo]:
    """The members worth reading, by name. Beside a chat history lie bills, account details and attachments."""
    paths = {entry: PurePosixPath(entry.filename.replace("\\", "/")) for entry in entries if not entry.is_dir()}
    wanted = [
        entry
        for entry, path in paths.items()
        if path.suffix.lower() in _READABLE and not path.name.startswith((".", "~$")) and "__MACOSX" not in path.parts
    ]
    if sorted(paths[entry].name for entry in wanted) == ["data.json", "index.html"]:  # a person's export
        return [entry for entry in wanted if paths[entry].suffix == ".json"]
    from_openai = any(_PRIVACY_CENTER in path.parts for path in paths.values())
    if from_openai or any(_CHAT_HISTORY.search(str(paths[entry])) for entry in wanted):
        wanted = [e for e in wanted if _CHAT_HISTORY.search(str(paths[e])) or _CHAT_MEMORIES.search(str(paths[e]))]
        if not wanted:
            raise UnreadableFile("This export from OpenAI holds no conversations, and its other files are not read.")
    return sorted(wanted, key=lambda entry: entry.filename)


def _entry_name(entry: zipfile.ZipInfo) -> str:
    """Without the UTF-8 flag zipfile reads names as CP437, but macOS writes UTF-8 and Chinese Windows writes GBK."""
    if not entry.flag_bits & 0x800:
        for encoding in ("utf-8", "gb18030"):
            try:
                return entry.filename.encode("cp437").decode(encoding)
            except UnicodeError:
                continue
    return entry.filename
