"""Labelled sets for measuring recall: public ones, read from files, and model-written and generated ones."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class Turn:
    label: str
    session: str
    role: str
    text: str
    at: datetime
    name: str = ""

    @property
    def spoken(self) -> str:
        return f"{self.name}: {self.text}" if self.name else self.text


@dataclass(frozen=True)
class Fact:
    """A statement to be written as a memory. Finding it counts as finding the `labels`."""

    labels: tuple[str, ...]
    text: str
    at: datetime

    @property
    def spoken(self) -> str:
        return self.text


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    category: str

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> "Question":
        """Its `evidence` is positions among the messages."""
        return cls(record["question"], frozenset(map(str, record["evidence"])), str(record["kind"]))


@dataclass
class Person:
    """One user's history and the questions about it."""

    name: str
    turns: list[Turn] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)
    off_topic: list[str] = field(default_factory=list)


def recall_at(k: int, found: Iterable[str], evidence: frozenset[str]) -> float:
    """The share of the evidence among the first k distinct labels."""
    return len(evidence.intersection(list(dict.fromkeys(found))[:k])) / len(evidence)
