"""Works out a text file's encoding."""

import codecs
from typing import IO

import chardet

from memories.transfer.records import UnreadableFile

# Undecodable bytes become this lone surrogate, which no text holds, so that only their row fails.
UNDECODABLE = "\udfff"
MARK_ERRORS = "memoryhub-mark"
codecs.register_error(MARK_ERRORS, lambda error: (UNDECODABLE, error.end))

_BLOCK = 256 * 1024
# charset-normalizer misreads short Chinese and Western files, so chardet decides.
# Among all that chardet knows, a short file is too often taken for one of the rare ones.
_DETECTED = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5", "cp932", "cp949", "cp1250", "cp1251", "cp1252"),
]
_LEAST_CONFIDENCE = 0.001


def check_encoding(name: str) -> str:
    try:
        "a".encode(name).decode(name, MARK_ERRORS)
    except (LookupError, ValueError):
        raise UnreadableFile("The encoding is not known. Examples: utf-8, utf-16, gb18030, big5, cp1252.") from None
    return name


def detect_encoding(file: IO[bytes]) -> str:
    """The file may be gigabytes of ASCII with a few other lines, so those lines are what chardet is shown."""
    sample = file.read(_BLOCK)
    if sample.count(0) <= max(4, len(sample) // 50):  # more is UTF-16, or no text at all
        while sample.isascii() and (more := file.read(_BLOCK)):
            sample = more
        sample = b"".join(line for line in (sample + file.readline(_BLOCK)).splitlines(True) if not line.isascii())
        text = sample.decode("utf-8", MARK_ERRORS)
        if sum(not each.isascii() for each in text) >= 3 * text.count(UNDECODABLE):
            return "utf-8"  # a damaged row fails alone, and does not change how the others are read
    guess = chardet.detect(sample, include_encodings=_DETECTED, compat_names=False)
    if guess["encoding"] is None:
        raise UnreadableFile("The file is not text, PDF, DOCX, XLSX or ZIP. Text in a picture is not read.")
    if guess["confidence"] < _LEAST_CONFIDENCE:
        raise UnreadableFile("The file's encoding can't be worked out. Save it as UTF-8, or name the encoding.")
    return guess["encoding"]
