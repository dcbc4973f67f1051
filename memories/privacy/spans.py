"""Finding stretches of text in strings and JSON values, and replacing them. No I/O."""

import json
import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, count, pairwise
from typing import Any
from urllib.parse import quote

from memories.text.json_values import map_text
from memories.text.message_shapes import STRUCTURE
from memories.text.sentences import merged

REDACTED = "[redacted]"
SHORT_WORD = 5
LONG_CODE = 8
_EDGE = r"(?:(?<![A-Za-z0-9])|(?![A-Za-z0-9]))"
_GAP = re.compile(r"[\s\-－]")


@dataclass(frozen=True, order=True)
class Cut:
    start: int
    end: int
    replacement: str = REDACTED


Finder = Callable[[str, str], Sequence[Cut]]
"""Takes a string and its key in a JSON object, if any. Gives cuts in order, without overlaps."""


@dataclass(frozen=True)
class Hit:
    """`leaf` numbers a value's strings, keys included, so that a place can be named without quoting a key."""

    leaf: int
    text: str
    cuts: Sequence[Cut]


def finder_of(sought: str) -> Finder:
    """Finds the text whatever its case, width and spacing, and also as JSON or a URL would escape it.

    A short word is found only whole, so that redacting "Ann" leaves "planning" alone.
    """
    sought = sought.strip()
    forms = [_loosely(sought)]
    escaped = {json.dumps(sought)[1:-1], json.dumps(sought, ensure_ascii=False)[1:-1], quote(sought, safe="")}
    forms += map(re.escape, sorted(escaped - {sought}))
    body = "|".join(forms)
    if len(sought) <= SHORT_WORD and sought.isascii() and sought.isalpha():
        body = rf"(?:(?<![a-z])|(?<=\\[nt]))(?:{body})(?![a-z])"
    present = re.compile(body, re.IGNORECASE)
    pattern = re.compile(f"(?P<found>{body})|{re.escape(REDACTED)}", re.IGNORECASE)

    def find(text: str, label: str) -> list[Cut]:
        if not present.search(text):
            return []
        return [Cut(*match.span()) for match in pattern.finditer(text) if match["found"] and match[0] != REDACTED]

    return find


def _loosely(sought: str) -> str:
    """A long number or code is the same however it is grouped: 13812345678 is 138-1234-5678."""
    if len(sought) < LONG_CODE or not re.search(r"\d{4}", sought):
        return r"\s+".join("".join(map(_either_width, word)) for word in sought.split())
    pattern = ""
    for before, character in pairwise(f" {sought}"):
        if not _GAP.match(character):
            loose = pattern and (_GAP.match(before) or (before + character).isdecimal())
            pattern += (f"{_GAP.pattern}{{0,3}}" if loose else "") + _either_width(character)
    return pattern


def passage_finder(whole: str, spans: Iterable[tuple[int, int]]) -> Finder:
    """Finds these spans of a message's text; and in the parts that it was sent in, the same words where they are whole.

    Closing punctuation is left, so that the next sentence does not run into the gap.
    """
    cuts = []
    for start, end in merged(spans):
        passage = whole[start:end].rstrip().rstrip(".,;!?。，；！？")
        if passage.strip() not in ("", REDACTED):
            cuts.append(Cut(start + len(passage) - len(passage.lstrip()), start + len(passage)))
    wanted = sorted({re.escape(whole[cut.start : cut.end]) for cut in cuts}, key=len, reverse=True)
    pattern = re.compile(f"{_EDGE}(?:{'|'.join(wanted)}){_EDGE}")

    def find(text: str, label: str) -> list[Cut]:
        return cuts if text == whole or not cuts else [Cut(*match.span()) for match in pattern.finditer(text)]

    return find


def _either_width(character: str) -> str:
    code = ord(character) - 0xFEE0 if "\uff01" <= character <= "\uff5e" else ord(character)
    return f"[{re.escape(chr(code))}{chr(code + 0xFEE0)}]" if 0x21 <= code <= 0x7E else re.escape(character)


def apply_cuts(text: str, cuts: Sequence[Cut]) -> str:
    pieces, position = [], 0
    for cut in cuts:
        pieces += [text[position : cut.start], cut.replacement]
        position = cut.end
    return "".join(pieces) + text[position:]


class Shift:
    """Where offsets into a text fall once it has been cut. A span that touches a cut takes in all its replacement."""

    def __init__(self, cuts: Sequence[Cut]) -> None:
        self.cuts = cuts
        self.ends = [cut.end for cut in cuts]
        self.gains = [0, *accumulate(len(cut.replacement) - (cut.end - cut.start) for cut in cuts)]

    def span(self, start: int, end: int) -> tuple[int, int]:
        return self._offset(start, closing=False), self._offset(end, closing=True)

    def _offset(self, offset: int, *, closing: bool) -> int:
        passed = bisect_right(self.ends, offset)
        if passed < len(self.cuts) and (cut := self.cuts[passed]).start < offset:
            return cut.start + self.gains[passed] + (len(cut.replacement) if closing else 0)
        return offset + self.gains[passed]


def rewrite(value: Any, find: Finder) -> tuple[Any, list[Hit]]:
    """The string or JSON value with every find replaced. A number that holds one becomes a string."""
    hits: list[Hit] = []
    numbers = count()

    def leaf(text: str, label: str) -> str:
        number = next(numbers)
        cuts = () if text in STRUCTURE and text is not value else find(text, label)
        if cuts:
            hits.append(Hit(number, text, cuts))
        return apply_cuts(text, cuts) if cuts else text

    return map_text(value, leaf, floats=True), hits


def leaves(value: Any) -> list[str]:
    """The value's strings, in the order in which `Hit.leaf` numbers them."""
    found: list[str] = []

    def keep(text: str, label: str) -> str:
        found.append(text)
        return text

    map_text(value, keep, floats=True)
    return found
