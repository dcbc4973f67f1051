"""The lines of a context that the query recalls."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from datetime import timezone as fixed_zone
from uuid import UUID

from django.db.models import Count, Q
from django.utils import timezone

from memories.conversations.context.layout import Note, Section
from memories.conversations.extraction.candidates import Reason
from memories.knowledge.citations import citation_of
from memories.models import Memory, Origin
from memories.models.decisions import Decision
from memories.recall.query import Item
from memories.text.excerpts import excerpt
from memories.text.key_words import key_words
from memories.text.sentences import split_sentences
from memories.text.tokens import terms

SUMMARY_LINES = 4
EXCERPT_TOKENS = 250
LONGEST_FILLER, NEW_WORDS = 160, 3


def recalled_notes(items: Sequence[Item], query: str) -> list[Note]:
    """Best first, each with its date. Other sessions' summaries come last, and only their lines nearest the query."""
    notes: list[Note] = []
    lines: list[Note] = []
    fillers = _fillers(items)
    for item in items:
        if item.memory and item.memory.origin == Origin.SUMMARY:
            lines += _summary_lines(item.memory, query)
        elif item.memory and (citation := citation_of(item.memory)):
            text = item.content.removeprefix(f"{citation.heading}\n\n")
            notes.append(Note(Section.RECALLED, excerpt(text, query, EXCERPT_TOKENS), str(citation), memory_id=item.id))
        elif item.memory:
            label = memory_label(item.memory)
            notes.append(Note(Section.RECALLED, item.content, label, item.memory.speaker, memory_id=item.id))
        elif (message := item.message) and item.id not in fillers:
            day = _day(message.created_at, fixed_zone(timedelta(minutes=message.utc_offset)))
            label = day if message.name else f"{day} {message.role}"
            text = excerpt(item.content, query, EXCERPT_TOKENS)
            notes.append(Note(Section.RECALLED, text, label, message.name, None, item.id, frozenset([item.id])))
    return notes + lines


def _fillers(items: Sequence[Item]) -> set[UUID]:
    """Small talk, and the assistant's questions and acknowledgements, are of no use away from their conversation."""
    short = [item for item in items if item.message and len(item.content) <= LONGEST_FILLER]
    replies = [item for item in short if item.message and item.message.role == "assistant"]
    known = (
        set().union(*(key_words(item.content[:2000]) for item in items if item not in replies)) if replies else set()
    )
    fillers = {item.id for item in replies if not _adds_to(known, item.content)}
    if own := [item.id for item in short if item.message and item.message.role == "user"]:
        decided = Decision.objects.filter(message__in=own).values("message")
        fillers.update(
            decided.annotate(other=Count("id", filter=~Q(reason=Reason.SMALL_TALK)))
            .filter(other=0)
            .values_list("message", flat=True)
        )
    return fillers


def _adds_to(known: set[str], reply: str) -> bool:
    """Whether it states a number or a few words that the other items lack."""
    stated = (span.of(reply) for span in split_sentences(reply) if not span.of(reply).endswith(("?", "？")))
    words = set().union(*map(key_words, stated))
    new = words - known
    return any(map(str.isdecimal, new)) or len(new) >= NEW_WORDS or len(new) == len(words) >= 2


def _summary_lines(memory: Memory, query: str) -> Iterator[Note]:
    wanted, label = set(terms(query)), memory_label(memory)
    shared = {line: len(wanted.intersection(terms(line))) for line in memory.content.splitlines()}
    lines = sorted(shared, key=shared.__getitem__, reverse=True)
    for line in lines[: min(sum(map(bool, shared.values())), SUMMARY_LINES) or SUMMARY_LINES]:
        yield Note(Section.RECALLED, line, label, memory_id=memory.id)


def memory_label(memory: Memory) -> str:
    zone = timezone.get_current_timezone()
    said, event = _day(memory.valid_from, zone), memory.event_at and _day(memory.event_at, zone)
    return f"{said} (about {event})" if event and event != said and event not in memory.content else said


def _day(moment: datetime, zone: tzinfo = UTC) -> str:
    return moment.astimezone(zone).date().isoformat()
