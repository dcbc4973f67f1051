"""Finds where the assistant repeated a fact ("Noted: 80k"), so that those words are withheld once it is replaced."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Q
from django.utils import timezone

from memories.conversations.extraction.claims import Claim, Clause
from memories.conversations.extraction.comparison import TIME_TO_CHANGE, compare
from memories.conversations.extraction.known import MAX_COMPARED_LENGTH, reconcilable
from memories.models import Memory, Message, Status
from memories.store.drafts import Span
from memories.text.folding import fold
from memories.text.patterns import cue
from memories.text.sentences import split_clauses

NEXT_TURNS = 30
LATER_TURNS = 100
RECENT_CORRECTIONS = 10
MAX_CHARACTERS = 4_000

_LISTENER = cue("you(?:'re|'ve|r)?|[你您]")


def restatements(memory: Memory, old: Clause, until: datetime) -> list[Span]:
    """The assistant's clauses that repeat `old`, in any session, from when it was first said until it was replaced."""
    turns = Message.objects.filter(owner=memory.owner_id, role="assistant", namespace=memory.namespace)
    turns = turns.only("text", "position", "created_at")
    origin = Message.objects.filter(uses__memory=memory, role="user").order_by("created_at", "position").first()
    spans: list[Span] = []
    if origin:
        following = turns.filter(session=origin.session_id, position__gt=origin.position).order_by("position")
        for turn in following[:NEXT_TURNS]:
            if (at_once := turn.position == origin.position + 1) or turn.created_at <= until:
                spans += _repeats_in([turn], old, at_once=at_once)
    if mention := _mention(old):
        later = turns.filter(mention, created_at__range=(memory.valid_from, until)).order_by("-created_at")
        spans += _repeats_in(later[:LATER_TURNS], old)
    return spans


def edited_restatements(memory: Memory, before: str, **_: Any) -> list[Span]:
    """Where the assistant repeated those clauses of a memory that an edit has contradicted."""
    old, new = (Claim(text[:MAX_COMPARED_LENGTH]) for text in (before, memory.content))
    kept = {clause.text for clause in new.clauses}
    gone = [Claim(clause.written) for clause in old.clauses if clause.text not in kept]
    conflicts = filter(None, (compare(claim, new, TIME_TO_CHANGE) for claim in gone))
    return [span for conflict in conflicts for span in restatements(memory, conflict.earlier, timezone.now())]


def late_restatements(messages: Sequence[Message]) -> Iterator[tuple[Memory, list[Span]]]:
    """Where these messages of one session repeat what was corrected in it. The agent may still have the old turn."""
    turns = [message for message in messages if message.role == "assistant"]
    if not turns:
        return
    corrected = reconcilable(turns[0]).filter(
        status=Status.SUPERSEDED,
        superseded_by__status=Status.ACTIVE,
        superseded_by__session_id=turns[0].session.external_id,
    )
    for memory in corrected.select_related("superseded_by").order_by("-valid_to")[:RECENT_CORRECTIONS]:
        assert memory.superseded_by
        old, new = (Claim(one.content[:MAX_COMPARED_LENGTH]) for one in (memory, memory.superseded_by))
        if (conflict := compare(old, new, TIME_TO_CHANGE)) and (spans := list(_repeats_in(turns, conflict.earlier))):
            yield memory, spans


def _mention(old: Clause) -> Q:
    """A cheap test that most turns which repeat the clause pass, and few others."""
    values = [slot.value for slot in old.slots] or old.values
    words = [value.span.of(old.text) for value in values] + [value.meaning for value in values]
    if not values and old.topic:
        longest = max(old.topic, key=lambda phrase: len("".join(phrase)))
        # A stem's last letter is often not the word's.
        words = [max(longest, key=len)[:4] if longest[-1].isascii() else "".join(longest[-2:])]
    return Q(text__iregex="|".join(map(re.escape, words))) if words else Q()


def _repeats_in(turns: Iterable[Message], old: Clause, *, at_once: bool = False) -> Iterator[Span]:
    for turn in turns:
        text = turn.text[:MAX_CHARACTERS]
        for span in split_clauses(text):
            addressed = bool(_LISTENER.search(fold(span.of(text))))
            if any(_repeats(one, old, at_once, addressed) for one in Claim(span.of(text)).clauses):
                yield Span(turn.id, *span)


def _repeats(clause: Clause, old: Clause, at_once: bool, addressed: bool) -> bool:
    """Straight after the statement its value is enough. Later the clause must also say what or whose it is."""
    if clause.negated != old.negated:
        return False
    if old.slots:
        return (at_once or addressed) and any(_names(clause, slot.value.meaning) for slot in old.slots)
    if old.values:
        same_value = {value.meaning for value in old.values} & {value.meaning for value in clause.figures}
        return bool(same_value and (at_once or old.frame & clause.frame))
    return (
        bool(old.frame) and old.frame <= clause.frame and (at_once or addressed or bool(clause.stances & old.stances))
    )


def _names(clause: Clause, value: str) -> bool:
    return bool(re.search(rf"(?<![a-z0-9]){re.escape(value)}(?![a-z0-9])", clause.text))
