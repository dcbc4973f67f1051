"""Labelled sets for measuring recall: two public ones, read from files, and two that are generated here."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class Turn:
    label: str
    session: str
    role: str
    text: str
    at: datetime
    name: str = ""


@dataclass(frozen=True)
class Fact:
    """A statement to be written as a memory. Finding it counts as finding the `labels`."""

    labels: tuple[str, ...]
    text: str
    at: datetime


@dataclass(frozen=True)
class Question:
    text: str
    evidence: frozenset[str]
    category: str


@dataclass
class Person:
    """One user's history and the questions about it."""

    name: str
    turns: list[Turn] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    questions: list[Question] = field(default_factory=list)


def recall_at(k: int, found: Iterable[str], evidence: frozenset[str]) -> float:
    """The share of the evidence among the first k distinct labels."""
    return len(evidence.intersection(list(dict.fromkeys(found))[:k])) / len(evidence)
