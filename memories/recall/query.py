"""What a recall is asked, and what it answers."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Literal
from uuid import UUID

from django.db.models import QuerySet

from memories.models import Memory, Message
from memories.store.filters import MemoryFilter
from memories.text.sentences import Span

MAX_QUERY_LENGTH = 32_000
MAX_TOP_K = 100
MAX_TOP_K_AMONG = 1000
KINDS = ("memories", "messages")

Kind = Literal["memory", "message"]


@dataclass(frozen=True)
class RecallQuery:
    query: str
    user_id: str | None = None
    agent_id: str | None = None
    top_k: int = 5
    include: Collection[str] = KINDS
    filters: MemoryFilter | None = None
    as_of: datetime | None = None
    min_score: float = 0
    rerank: bool = False
    explain: bool = False
    hint: str = ""
    """Earlier turns that a short follow-up leans on. They count for less than the query."""
    exclude_message_ids: Collection[UUID] = ()
    """Messages that the caller has already."""
    among: QuerySet[Memory] | None = None
    """Rank exactly these memories, whoever owns them. Whoever passes this has decided on access and state."""
    purpose: str = "retrieve"
    log: bool = True


@dataclass
class Item:
    """`content` is what may be shown: a message's own `text` still holds the spans that are withheld."""

    kind: Kind
    id: UUID
    content: str
    at: datetime
    source_message_ids: list[UUID]
    memory: Memory | None = None
    message: Message | None = None
    uses: list[tuple[UUID, int, int]] = field(default_factory=list)
    """For a message, each memory that was drawn from it, with the start and end of the span."""
    score: float = 0
    signals: dict[str, float] = field(default_factory=dict)
    """With `explain`, what each signal added to the item's rank."""
    passage: Span | None = None
    """Where `content` lies in the message's text, if it is only a part of it."""

    @property
    def speaker(self) -> str:
        """Who said it, or what it was drawn from, if the message named them."""
        return self.message.name if self.message else self.memory.speaker if self.memory else ""


class Reason(StrEnum):
    """Why something was left out."""

    BELOW_MIN_SCORE = "below_min_score"
    BEYOND_TOP_K = "beyond_top_k"
    FOLDED = "folded"
    WITHHELD = "withheld"
    EXCLUDED = "excluded"
    FILTERED = "filtered"
    EXPIRED = "expired"
    NOT_VALID_THEN = "not_valid_then"
    STALE = "stale"
    SUPERSEDED = "superseded"
    ARCHIVED = "archived"
    QUARANTINED = "quarantined"
    DELETED = "deleted"


@dataclass(frozen=True)
class LeftOut:
    """`content` is empty for what may no longer be recalled."""

    kind: Kind
    id: UUID
    content: str
    score: float
    reason: Reason


@dataclass
class Recalled:
    items: list[Item] = field(default_factory=list)
    left_out: list[LeftOut] = field(default_factory=list)
    withheld_message_ids: list[UUID] = field(default_factory=list)
    """Messages that bear on the query by words which may no longer be shown."""
    timings: dict[str, float] = field(default_factory=dict)
    """Milliseconds by stage. `embed` runs beside `scan`, `keywords` and `vectors`."""
    subject_id: UUID | None = None
    by_meaning: bool = False
    """False when there was no embedder, so that only keywords were matched."""
    reranked: bool = False
