"""The base of the rows that are about a passage. Beside a named tuple, mypy's Django plugin would never finish it."""

from django.db import models


class PassageModel(models.Model):
    """A row about a passage of its `message`. When a redaction changes that text, the offsets of all of them move."""

    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)

    class Meta:
        abstract = True

    def of(self, text: str) -> str:
        return text[self.start : self.end]
