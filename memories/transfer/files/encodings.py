"""Works out a text file's encoding: a byte-order mark, else UTF-8, else what Excel and Notepad write."""

import codecs
import re
from typing import IO

from charset_normalizer import from_bytes

from memories.transfer.records import UnreadableFile

# Undecodable bytes become this lone surrogate, which no text holds, so that only their row fails.
UNDECODABLE = "\udfff"
MARK_ERRORS = "memoryhub-mark"
codecs.register_error(MARK_ERRORS, lambda error: (UNDECODABLE, error.end))

_BLOCK = 256 * 1024
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (b"\x84\x31\x95\x33", "gb18030"),
)
_CONTROLS = re.compile(rb"[\x00-\x08\x0e-\x19]")
_HIGH_RUNS = re.compile(rb"[\x80-\xff]+")
_DOUBLE_BYTES = re.compile(rb"[\x81-\xfe][\x30-\xfe]")
_OTHER_ENCODINGS = ["gb18030", "big5", "cp932", "cp949", "cp1251", "cp1250", "cp1252"]


def check_encoding(name: str) -> str:
    try:
        "a".encode(name).decode(name, MARK_ERRORS)
    except (LookupError, ValueError):
        raise UnreadableFile("The encoding is not known. Examples: utf-8, utf-16, gb18030, big5, cp1252.") from None
    return name


def detect_encoding(file: IO[bytes]) -> str:
    block = file.read(_BLOCK)
    for mark, encoding in _MARKS:
        if block.startswith(mark):
            return encoding
    if unmarked := _unmarked_utf16(block):
        return unmarked
    if len(_CONTROLS.findall(block)) > max(4, len(block) // 50):
        raise UnreadableFile("The file is not text, a ZIP archive or an XLSX workbook.")
    while block and block.isascii():
        block = file.read(_BLOCK)
    return _eight_bit(block + file.readline(_BLOCK))


def _unmarked_utf16(block: bytes) -> str | None:
    even, odd = block[::2].count(0), block[1::2].count(0)
    if max(even, odd) < max(2, len(block) // 50) or min(even, odd) * 4 > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _eight_bit(sample: bytes) -> str:
    text = sample.decode("utf-8", MARK_ERRORS)
    bad = text.count(UNDECODABLE)
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    if good >= 2 * bad:
        return "utf-8"
    if _looks_western(sample):
        return "cp1252"
    if _looks_chinese(sample):
        return "gb18030"
    guess = from_bytes(sample, cp_isolation=_OTHER_ENCODINGS).best()
    if guess is None:
        raise UnreadableFile("The file's encoding can't be worked out. Save it as UTF-8, or name the encoding.")
    return guess.encoding


def _looks_western(sample: bytes) -> bool:
    """Accents and curly quotes stand alone or inside a Latin word; Chinese comes in longer, even runs."""
    runs = list(_HIGH_RUNS.finditer(sample))
    western = sum(
        len(run[0]) == 1 or (len(run[0]) <= 3 and sample[run.start() - 1 : run.start()].isalpha()) for run in runs
    )
    return western >= 0.9 * len(runs)


def _looks_chinese(sample: bytes) -> bool:
    """Most of any Chinese text in GBK is punctuation or one of the 3,755 characters of GB 2312's first level."""
    pairs = _DOUBLE_BYTES.findall(sample)
    common = sum(trail >= 0xA1 and (0xB0 <= lead <= 0xD7 or 0xA1 <= lead <= 0xA3) for lead, trail in pairs)
    return common >= 0.6 * len(pairs)
