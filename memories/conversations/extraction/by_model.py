"""Extraction by a chat model. It only proposes: each fact must rest on a message, and can touch only what was shown."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time

from memories.conversations.extraction.candidates import (
    MAX_CHARACTERS,
    MAX_KEPT,
    Candidate,
    Link,
    Reason,
    Said,
    dropped,
)
from memories.conversations.extraction.known import Known
from memories.conversations.extraction.timing import dated
from memories.models import Status
from memories.providers.chat import ChatModel
from memories.providers.prompts.extraction import Extraction, Fact, extraction_prompt
from memories.store.policy import screen
from memories.text.entities import find_names
from memories.text.folding import fold
from memories.text.injection import find_injections
from memories.text.sentences import Span, split_clauses
from memories.text.tokens import terms
from memories.visibility.rule import blanked

MAX_SHOWN = 40
MAX_CONTENT = 1_000
_LIMITS = {"user": MAX_CHARACTERS, "assistant": 2_000}
_TYPES = ("preference", "fact", "event", "project", "task", "error", "knowledge")
# Context takes a preference at or above this importance for a standing instruction.
_STANDING = 0.85
_NEVER_SENT = (Reason.INJECTION, Reason.OFF_RECORD, Reason.FORGET)


def prompt_length(role: str, text: str) -> int:
    return min(len(text), _LIMITS.get(role, 0))


def propose(
    model: ChatModel,
    question: str,
    said: Sequence[Said],
    judged: Sequence[list[Candidate]],
    known: list[Known],
) -> list[list[Candidate]]:
    """Each message's candidates. What is quarantined, off the record or a request to forget is not sent."""
    found = [[one for one in candidates if one.reason in _NEVER_SENT] for candidates in judged]
    sent = [
        replace(one, text=blanked(one.text, [held.span for held in own])[: _LIMITS.get(one.role, 0)])
        for one, own in zip(said, found, strict=True)
    ]
    if not any(one.text.strip() for one in sent):
        return found
    active = [one for one in known if one.status == Status.ACTIVE][-MAX_SHOWN:]
    shown = {f"k{number}": one for number, one in enumerate(active, 1)}
    for fact in model.ask(_prompt(model, question, sent, shown), Extraction).memories[: MAX_KEPT * len(said)]:
        if fact.content.strip():
            position, candidate = _candidate(fact, sent, shown)
            found[position].append(candidate)
    return [
        sorted(own, key=lambda one: one.span) or [dropped(one.text, Span(0, len(one.text)), Reason.NOT_CHOSEN)]
        for one, own in zip(said, found, strict=True)
    ]


def _prompt(model: ChatModel, question: str, sent: Sequence[Said], shown: dict[str, Known]) -> list[dict[str, str]]:
    known = [
        {
            "id": key,
            "speaker": one.speaker or "user",
            "said": f"{one.stated_at:%F}",
            "text": one.content[:MAX_CONTENT],
        }
        for key, one in shown.items()
    ]
    messages = [
        {
            "id": f"m{number}",
            "role": one.role,
            "name": one.name,
            "at": f"{one.at:%a %F %H:%M %z}",
            "text": one.text.strip(),
        }
        for number, one in enumerate(sent, 1)
        if one.text.strip()
    ]
    return extraction_prompt(known, question, messages, model.instructions)


def _candidate(fact: Fact, sent: Sequence[Said], shown: dict[str, Known]) -> tuple[int, Candidate]:
    content = screen(_storable(fact.content)[:MAX_CONTENT], reject=False).value
    position, span = _locate(fact, sent)
    source = sent[position]
    if span is None:
        return position, Candidate("", Span(0, 0), Reason.UNGROUNDED)
    if fact.unsafe or find_injections(content):
        return position, dropped(source.text, span, Reason.INJECTION)
    if source.role == "assistant" and fact.memory_type not in ("task", "error"):
        return position, dropped(source.text, span, Reason.ASSISTANT)
    standing = fact.standing and source.role == "user"
    memory_type = "preference" if standing else fact.memory_type if fact.memory_type in _TYPES else "fact"
    importance = min(_share(fact.importance), 0.8 if memory_type == "preference" else 1)
    content, event_time = dated(content, source.at, future=memory_type == "task", recurring=standing)
    named = [name for name in map(_storable, fact.entities[:20]) if name and len(name) <= 100 and name in content]
    return position, Candidate(
        content=content,
        span=span,
        reason=Reason.MODEL,
        memory_type=memory_type,
        importance=max(_share(fact.importance), _STANDING + 0.05) if standing else importance,
        confidence=_share(fact.confidence),
        entities=tuple(named or find_names(content)),
        event_time=event_time or _day(fact.event_date, source.at),
        link=_link(fact, shown),
    )


def _locate(fact: Fact, sent: Sequence[Said]) -> tuple[int, Span | None]:
    """The message and the statements in it on which a fact rests: by its quote, or else by shared words."""
    readable = [position for position, one in enumerate(sent) if one.text.strip()]
    readable.sort(key=lambda position: (f"m{position + 1}" != fact.message, sent[position].role != "user"))
    words, quote = set(terms(fact.content)), fold(fact.quote.strip())
    for position in readable if quote else []:
        if (start := fold(sent[position].text).find(quote)) >= 0:
            quoted = Span(start, start + len(quote))
            return position, _supporting(sent[position].text, words, quoted)[1] or quoted
    scored = [(position, *_supporting(sent[position].text, words)) for position in readable]
    position, shared, span = max(scored, key=lambda found: found[1])
    return position, span if shared * 3 >= len(words) else None


def _supporting(text: str, words: set[str], within: Span | None = None) -> tuple[int, Span | None]:
    """How many of the words the best statement shares, and the span of those that share at least half as many."""
    spans = split_clauses(text)
    near = [span for span in spans if not within or (span.start < within.end and within.start < span.end)]
    shared = [len(words.intersection(terms(span.of(text)))) for span in near]
    if not any(shared):
        return 0, None
    best = shared.index(max(shared))
    first = last = best
    while first > 0 and shared[first - 1] * 2 > shared[best]:
        first -= 1
    while last + 1 < len(near) and shared[last + 1] * 2 > shared[best]:
        last += 1
    return shared[best], Span(near[first].start, near[last].end)


def _link(fact: Fact, shown: dict[str, Known]) -> Link | None:
    """Any other relation, such as "delete", and any id that was not shown, leave the fact a plain addition."""
    target = shown.get(fact.target or "")
    if target and target.stored:
        match fact.relation:
            case "repeats" | "replaces" | "contradicts" as relation:
                return Link(relation, target.stored.id)
    return None


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="ignore").decode().strip()


def _share(value: float) -> float:
    return min(max(value, 0.0), 1.0) if math.isfinite(value) else 0.5


def _day(text: str | None, said_at: datetime) -> datetime | None:
    with suppress(ValueError):
        day = date.fromisoformat(text or "")
        if 1800 < day.year < 2200:
            return datetime.combine(day, time(12), said_at.tzinfo)
    return None
