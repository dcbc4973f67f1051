"""A passage: a span of one message's text. It is held as offsets, never as a copy of the text."""

from collections.abc import Iterable
from typing import NamedTuple
from uuid import UUID

from django.db import models

UNLOCATED = -1


class Passage(NamedTuple):
    """`message.text[start:end]`. A draft may give the message alone, and the store then looks for its content there."""

    message_id: UUID
    start: int = 0
    end: int = UNLOCATED

    def overlaps(self, spans: Iterable[tuple[int, int]]) -> bool:
        return any(start < self.end and self.start < end for start, end in spans)


class PassageModel(models.Model):
    """A row about a passage of its `message`. When a redaction changes that text, the offsets of all of them move."""

    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)

    class Meta:
        abstract = True

    def of(self, text: str) -> str:
        return text[self.start : self.end]
