"""The difference between two versions of a text, in pieces that read well in Chinese and English."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Literal

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
# A number keeps its Chinese unit, so that 80万 becomes 100万 as a whole. Other Chinese is compared by character.
_WORDS = re.compile(
    rf"\d+(?:[.,:]\d+)*[十百千万亿%]*|[^\W\d{_UNSPACED}]+(?:['’][^\W\d{_UNSPACED}]+)*|\s+|.",
    re.DOTALL,
)
_SENTENCES = re.compile(r"[^。！？.!?\n]+[。！？.!?\n]*|[。！？.!?\n]+")
# Matching is quadratic at worst. Past this many pairs, larger units are compared instead.
_MAX_PAIRS = 250_000


@dataclass(frozen=True)
class Piece:
    kind: Literal["same", "removed", "added"]
    text: str


def diff(old: str, new: str) -> list[Piece]:
    """Pieces whose same and removed texts spell `old`, and whose same and added texts spell `new`."""
    pieces: list[Piece] = []
    for before, after in _join_close_changes(_align(old, new, (_WORDS, _SENTENCES))):
        if before == after:
            pieces.append(Piece("same", before))
        else:
            pieces += [Piece("removed", before), Piece("added", after)]
    return [piece for piece in pieces if piece.text]


def _align(old: str, new: str, units: tuple[re.Pattern[str], ...]) -> list[tuple[str, str]]:
    """Pairs of corresponding stretches, by the finest of `units` that can be afforded."""
    if not units:
        return [(old, new)]
    before, after = units[0].findall(old), units[0].findall(new)
    start = _shared_start(before, after)
    end = _shared_start(before[start:][::-1], after[start:][::-1])
    head, tail = "".join(before[:start]), "".join(before[len(before) - end :])
    before, after = before[start : len(before) - end], after[start : len(after) - end]
    if len(before) * len(after) > _MAX_PAIRS:
        middle = _align("".join(before), "".join(after), units[1:])
    else:
        blocks = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        middle = [("".join(before[i:j]), "".join(after[k:m])) for _, i, j, k, m in blocks]
    return [pair for pair in [(head, head), *middle, (tail, tail)] if any(pair)]


def _shared_start(first: list[str], second: list[str]) -> int:
    differing = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differing, min(len(first), len(second)))


def _join_close_changes(pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """A lone space or character between two changes is a coincidence, and would cut a phrase to confetti."""
    joined: list[tuple[str, str]] = []
    previous_changed = False
    for index, (before, after) in enumerate(pairs):
        changed = before != after or (len(before) == 1 and 0 < index < len(pairs) - 1)
        if changed and previous_changed:
            joined[-1] = (joined[-1][0] + before, joined[-1][1] + after)
        else:
            joined.append((before, after))
        previous_changed = changed
    return joined
