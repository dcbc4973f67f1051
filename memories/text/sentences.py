"""Sentences and clauses of Chinese or English text, as offsets into it."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memories.text.folding import fold

_SENTENCE_END = re.compile(r"""[。！？]+[”’」』）)"']*|(?<![.!?…])[.!?…]+[”’)"']*(?=\s|$|[一-鿿])|\n""")
_ABBREVIATION = re.compile(
    r"(?<![A-Za-z'’])(?:(?i:mr|mrs|ms|dr|prof|st|vs|e\.g|i\.e|approx|dept|mt|jr|sr)|[A-HJ-Z]|[A-Z]\.[A-Z])$"
)
_JOINED = (
    r"(?:i|we|my|our|he|she|they|his|her|their|it|its|the \w{1,20}(?: \w{1,20}){0,2} (?:is|are|was|will)|please)\b"
)
_CLAUSE_BREAK = re.compile(
    rf"(?:(?<!\d),|,(?!\d{{3}}(?!\d))|;| [-–] |—{{1,2}})(?: ?(?:and|but|so) (?={_JOINED}))?"
    rf"| (?:and|but|so) (?={_JOINED})|(?<=[一-鿿]{{2}}) +(?=[一-鿿]{{2}})"
)


class Span(NamedTuple):
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]

    def overlaps(self, others: Iterable[tuple[int, int]]) -> bool:
        return any(start < self.end and self.start < end for start, end in others)


def split_sentences(text: str) -> list[Span]:
    """Each sentence with its closing punctuation. A line break ends one; the dot in "Dr. Wu" or "v1.2" does not."""
    return list(_trimmed(text, _sentences(text)))


def split_clauses(text: str, sentence: Span | None = None) -> list[Span]:
    """The clauses of one sentence, or of the whole text, without the commas and conjunctions between them."""
    sentences = [sentence] if sentence else split_sentences(text)
    return [clause for span in sentences for clause in _trimmed(text, _clauses(text, span))]


def _sentences(text: str) -> Iterator[Span]:
    start = 0
    for match in _SENTENCE_END.finditer(text):
        if match[0] == "." and _ABBREVIATION.search(text, max(start, match.start() - 7), match.start()):
            continue
        yield Span(start, match.end())
        start = match.end()
    yield Span(start, len(text))


def _clauses(text: str, sentence: Span) -> Iterator[Span]:
    start = sentence.start
    for match in _CLAUSE_BREAK.finditer(fold(sentence.of(text))):
        yield Span(start, sentence.start + match.start())
        start = sentence.start + match.end()
    yield Span(start, sentence.end)


def _trimmed(text: str, spans: Iterable[Span]) -> Iterator[Span]:
    for span in spans:
        piece = span.of(text)
        if stripped := piece.strip():
            start = span.start + len(piece) - len(piece.lstrip())
            yield Span(start, start + len(stripped))


def merged(spans: Iterable[tuple[int, int]]) -> list[Span]:
    """The spans in order, with those that overlap made one."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start < joined[-1].end:
            joined[-1] = Span(joined[-1].start, max(end, joined[-1].end))
        else:
            joined.append(Span(start, end))
    return joined
