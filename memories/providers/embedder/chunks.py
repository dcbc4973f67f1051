"""Cuts long text into chunks that fit a model's window."""

import re
from collections.abc import Callable, Iterator

# Where to cut, best first: after a sentence, after a clause, after a word.
BOUNDARIES = (
    re.compile(r"(?<=[。！？\n])|(?<=[.!?]\s)"),
    re.compile(r"(?<=[，；：、])|(?<=[,;:]\s)"),
    re.compile(r"(?<=\s)"),
)


def split_to_fit(text: str, count: Callable[[str], int], limit: int) -> list[str]:
    """At least one chunk, each of at most `limit` tokens. Only white space between chunks is lost."""
    if count(text) <= limit:
        return [text]
    chunks: list[str] = []
    current, used = "", 0
    for piece, size in _pieces(text, count, limit, level=0):
        if used + size > limit:
            chunks.append(current)
            current, used = "", 0
        current, used = current + piece, used + size
    # Tokens can merge or part where pieces meet, so the sum above is only an estimate.
    fitted = (part for chunk in (*chunks, current) for part, _ in _pieces(chunk.strip(), count, limit, level=0))
    return [part for part in fitted if part.strip()] or [""]


def _pieces(text: str, count: Callable[[str], int], limit: int, level: int) -> Iterator[tuple[str, int]]:
    size = count(text)
    if size <= limit or len(text) == 1:
        yield text, size
        return
    middle = len(text) // 2
    parts = BOUNDARIES[level].split(text) if level < len(BOUNDARIES) else [text[:middle], text[middle:]]
    for part in parts:
        yield from _pieces(part, count, limit, level + 1)
