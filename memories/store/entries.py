"""What the index holds of a memory or a message."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from datetime import timezone as fixed_zone
from uuid import UUID

from django.db.models import F
from django.db.models.functions import Length
from django.utils import timezone

from memories.models import Memory, Message, Origin, Source
from memories.models.memory import FOREVER
from memories.store.traits import Flag, hash64, own_name_term, pack_traits, place_of
from memories.text.own_names import own_name
from memories.text.tokens import terms

# System and developer text is never recalled, nor are items with no role.
RECALLED_ROLES = {"user": 0, "assistant": Flag.ASSISTANT, "tool": Flag.TOOL, "function": Flag.TOOL}
# How much of a message is found by keyword, and by meaning. Embedding a tool's whole output would stall the queue.
POSTED_CHARACTERS = 200_000
EMBEDDED_CHARACTERS = 32_000
EMBEDDED_TOOL_CHARACTERS = 2_000
NEARLY_ALL = 0.8


@dataclass(frozen=True)
class Indexed:
    id: UUID
    owner_id: UUID
    audience_id: UUID
    current_until: datetime | None
    text_key: int
    counts: Counter[str]
    traits: bytes

    @property
    def terms_key(self) -> int:
        return hash64(f"{self.audience_id}{self.counts.items()}")


def is_recallable(message: Message) -> bool:
    return message.role in RECALLED_ROLES and bool(message.text.strip())


def embedded_text(item: Memory | Message) -> str:
    if isinstance(item, Memory):
        return item.content
    text = item.text[: EMBEDDED_TOOL_CHARACTERS if RECALLED_ROLES.get(item.role) == Flag.TOOL else EMBEDDED_CHARACTERS]
    return f"{item.name}: {text}" if item.name else text


def indexed_message(message: Message) -> Indexed:
    counts = Counter(terms(message.text[:POSTED_CHARACTERS]))
    traits = pack_traits(
        message.text,
        counts.total(),
        _local(message.created_at, fixed_zone(timedelta(minutes=message.utc_offset))),
        RECALLED_ROLES[message.role],
        place=place_of(str(message.session_id), message.position),
        speaker=message.name,
    )
    counts.update(own_name_terms(message.role, message.text))
    text_key = hash64(embedded_text(message))
    return Indexed(message.id, message.owner_id, message.owner_id, FOREVER, text_key, counts, traits)


def own_name_terms(role: str, text: str) -> list[str]:
    """These let a query name a speaker as they have introduced themselves."""
    return [own_name_term(name)] if role == "user" and (name := own_name(text)) else []


def indexed_memories(memories: Sequence[Memory]) -> list[Indexed]:
    latest_source: dict[UUID, tuple[int, bool]] = {}
    if extracted := [memory.id for memory in memories if memory.origin == Origin.EXTRACTED]:
        sources = Source.objects.filter(memory__in=extracted, corrected=False, message__entry__isnull=False)
        columns = ("memory_id", "message__entry__id", F("end") - F("start"), Length("message__text"))
        for memory_id, entry_id, span, length in sources.order_by("message__created_at").values_list(*columns):
            latest_source[memory_id] = (entry_id, span >= NEARLY_ALL * length)
    return [_indexed_memory(memory, *latest_source.get(memory.id, (0, False))) for memory in memories]


def _indexed_memory(memory: Memory, source: int, whole: bool) -> Indexed:
    counts = Counter(terms(memory.content))
    counts |= Counter(set(terms(" ".join([memory.summary, memory.key, *memory.entities]))))
    length, is_summary = counts.total(), memory.origin in (Origin.SUMMARY, Origin.DERIVED)
    if memory.origin == Origin.DERIVED and memory.memory_type == "summary":
        # Its sources are archived, so it stands in for each of them and is weighed as one of its lines would be.
        counts, is_summary = Counter(counts.keys()), False
        length //= memory.content.count("\n") + 1
    zone = timezone.get_current_timezone()
    traits = pack_traits(
        memory.content,
        length,
        _local(memory.valid_from, zone),
        Flag.MEMORY | Flag.SUMMARY * is_summary | Flag.WHOLE * whole,
        source=source,
        speaker=memory.speaker,
        event_at=memory.event_at and _local(memory.event_at, zone),
        importance=memory.importance,
        trust=memory.confidence * (2 + memory.helpful) / (2 + memory.helpful + memory.unhelpful + 2 * memory.wrong),
    )
    until = memory.current_until
    return Indexed(memory.id, memory.owner_id, memory.audience_id, until, hash64(memory.content), counts, traits)


def _local(moment: datetime, zone: tzinfo) -> datetime:
    try:
        return moment.astimezone(zone)
    except OverflowError:
        return moment
