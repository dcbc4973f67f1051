"""A passage: a span of one message's text. It is held as offsets, never as a copy of the text."""

from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from memories.text.sentences import Span

UNLOCATED = -1


class Passage(NamedTuple):
    """`message.text[start:end]`. A draft may give the message alone, and the store then looks for its content there."""

    message_id: UUID
    start: int = 0
    end: int = UNLOCATED

    def overlaps(self, spans: Iterable[tuple[int, int]]) -> bool:
        return Span(self.start, self.end).overlaps(spans)
