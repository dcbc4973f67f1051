"""What extraction proposes, whether by the judges or by a chat model, and the reasons it gives."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import Literal
from uuid import UUID

from memories.providers.judges import Verdict
from memories.text.sentences import Span

# Beyond these a message is a pasted document. It stays searchable, but the rest of it is not mined.
MAX_CHARACTERS = 20_000
MAX_KEPT = 50
MAX_STATEMENT_LENGTH = 600


class Reason(StrEnum):
    """Why a stretch of a message was kept or dropped. The values are stored."""

    INSTRUCTION = "instruction"
    PREFERENCE = "preference"
    IDENTITY = "identity"
    HEALTH = "health"
    FACT = "fact"
    PROJECT = "project"
    TODO = "todo"
    RESULT = "result"
    ERROR = "error"
    EVENT = "event"
    MODEL = "model"
    # Only in decisions that the last release stored.
    DECISION = "decision"
    CORRECTION = "correction"
    GOAL = "goal"

    SMALL_TALK = "small_talk"
    QUESTION = "question"
    REQUEST = "request"
    HYPOTHETICAL = "hypothetical"
    ROLEPLAY = "roleplay"
    TRANSIENT = "transient"
    QUOTED = "quoted"
    IMPERSONAL = "impersonal"
    ASSISTANT = "assistant"
    FORGET = "forget"
    OFF_RECORD = "off_record"
    OVER_LIMIT = "over_limit"
    NOT_CHOSEN = "not_chosen"
    UNGROUNDED = "ungrounded"
    MALFORMED = "malformed"
    WITHHELD = "withheld"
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
    """A message as extraction reads it. `at` is in the speaker's own offset, and what is hidden of `text` is blank."""

    role: str
    name: str
    text: str
    at: datetime
    # The line before it, where that may bear on its meaning.
    previous: str = ""
    # The question that another speaker had just asked, and the message and place where they did.
    question: str = ""
    asked_at: tuple[UUID, int] | None = None


@dataclass(frozen=True, slots=True)
class Link:
    relation: Literal["repeats", "replaces", "contradicts", "forget"]
    memory_ids: tuple[UUID, ...]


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
    # What a chat model said of it and memories that it was shown.
    link: Link | None = None
    # What the sentence judge made of it.
    verdict: Verdict | None = None
    # Whether `content` begins with the question that it answers.
    answers: bool = False
    # The whole message, if it is short. A change is often plain only from the words around it.
    context: str = ""
    # The tenant's profile field that it fills.
    profile_field: str = ""

    @property
    def kept(self) -> bool:
        return self.reason in KEPT

    @property
    def standing(self) -> bool:
        """Whether it tells the agent how to behave from now on."""
        return self.reason is Reason.INSTRUCTION


def dropped(text: str, span: Span, reason: Reason) -> Candidate:
    return Candidate(span.of(text), span, reason)
