"""What extraction proposes, whether by rules or by a chat model, and the reasons it gives."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal
from uuid import UUID

from memories.text.sentences import Span


class Reason(StrEnum):
    """Why a stretch of a message was kept or dropped. The values are stored."""

    INSTRUCTION = "instruction"
    PREFERENCE = "preference"
    IDENTITY = "identity"
    HEALTH = "health"
    FACT = "fact"
    PROJECT = "project"
    DECISION = "decision"
    CORRECTION = "correction"
    GOAL = "goal"
    TODO = "todo"
    RESULT = "result"
    ERROR = "error"
    EVENT = "event"
    MODEL = "model"

    SMALL_TALK = "small_talk"
    QUESTION = "question"
    REQUEST = "request"
    HYPOTHETICAL = "hypothetical"
    TRANSIENT = "transient"
    QUOTED = "quoted"
    IMPERSONAL = "impersonal"
    ASSISTANT = "assistant"
    OFF_RECORD = "off_record"
    OVER_LIMIT = "over_limit"
    NOT_CHOSEN = "not_chosen"
    UNGROUNDED = "ungrounded"
    INJECTION = "injection"


# The memory type and importance that each reason for keeping gives.
KEPT = {
    Reason.INSTRUCTION: ("preference", 0.9),
    Reason.PREFERENCE: ("preference", 0.6),
    Reason.IDENTITY: ("fact", 0.8),
    Reason.HEALTH: ("fact", 0.8),
    Reason.FACT: ("fact", 0.5),
    Reason.PROJECT: ("project", 0.7),
    Reason.DECISION: ("project", 0.7),
    Reason.CORRECTION: ("fact", 0.7),
    Reason.GOAL: ("task", 0.6),
    Reason.TODO: ("task", 0.6),
    Reason.RESULT: ("task", 0.5),
    Reason.ERROR: ("error", 0.6),
    Reason.EVENT: ("event", 0.4),
    Reason.MODEL: ("fact", 0.5),
}


@dataclass(frozen=True, slots=True)
class Said:
    """A message as extraction reads it. `at` is in the speaker's own offset."""

    role: str
    name: str
    text: str
    at: datetime


@dataclass(frozen=True, slots=True)
class Link:
    relation: Literal["repeats", "replaces", "contradicts"]
    memory_id: UUID


@dataclass(frozen=True, slots=True)
class Candidate:
    """A statement that may become a memory. `span` is where the message says it; `content` stands on its own."""

    content: str
    span: Span
    reason: Reason
    memory_type: str = "fact"
    importance: float = 0.0
    confidence: float = 0.0
    entities: tuple[str, ...] = ()
    event_time: datetime | None = None
    # What a chat model said of it and a memory that it was shown.
    link: Link | None = None

    @property
    def kept(self) -> bool:
        return self.reason in KEPT

    @property
    def standing(self) -> bool:
        """Whether it tells the agent how to behave from now on."""
        return self.reason is Reason.INSTRUCTION


def dropped(text: str, span: Span, reason: Reason) -> Candidate:
    return Candidate(span.of(text), span, reason)
