"""Summary entries picked from messages by rule: what extraction kept, the goal, and names and numbers."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from uuid import UUID

from memories.conversations.extraction.candidates import Candidate, Reason, Said
from memories.conversations.extraction.decided import decided_candidates
from memories.conversations.summary.entries import SummaryEntry
from memories.models.passage import Passage
from memories.text.entities import find_names
from memories.text.sentences import Span, split_sentences
from memories.text.token_count import count_tokens, trim_to_tokens

LONGEST_ENTRY = 150
# A pasted document must not fill the summary with its every figure.
DETAILS_PER_MESSAGE = 5
STATEMENTS_READ = 100
DETAIL_IMPORTANCE = 0.3
SHORTEST_GOAL = 6

_SECTIONS = {
    Reason.INSTRUCTION: "preferences",
    Reason.PREFERENCE: "preferences",
    Reason.GOAL: "todos",
    Reason.TODO: "todos",
}
_ASKS = (Reason.REQUEST, Reason.QUESTION)
# Not worth a memory that outlasts the session, but true within it.
_PLAIN_STATEMENTS = (Reason.IMPERSONAL, Reason.TRANSIENT, Reason.REQUEST)
# A request that tells something of the user is kept as a fact, and is a request all the same.
_FOR_HELP = re.compile(r"(?i)(?:please |请)?(?:help me|can you|could you|帮我)")
_DIGIT = re.compile(r"\d")


def pick_entries(messages: Mapping[UUID, Said], *, needs_goal: bool) -> list[SummaryEntry]:
    """Entries for `messages`, in order. With `needs_goal`, one of them may be the goal."""
    decided = decided_candidates({message_id: replace(said, name="") for message_id, said in messages.items()})
    turns = [decided[message_id] for message_id, said in messages.items() if said.role == "user"]
    goal = _find_goal(turns) if needs_goal else None
    entries: list[SummaryEntry] = []
    for message_id, said in messages.items():
        for candidate in decided[message_id]:
            if candidate is goal:
                entries.append(_entry(message_id, said, candidate, "goal"))
            elif candidate.kept:
                entries.append(_entry(message_id, said, candidate, _SECTIONS.get(candidate.reason, "confirmed")))
        if said.role == "user":
            entries += islice(_details(message_id, said, decided[message_id]), DETAILS_PER_MESSAGE)
    return entries


def _find_goal(turns: Sequence[Sequence[Candidate]]) -> Candidate | None:
    """The first thing that the user asks for."""
    return next(chain(*map(_asked_for, turns)), None)


def _asked_for(turn: Sequence[Candidate]) -> Iterator[Candidate]:
    for position, candidate in enumerate(turn):
        asks = candidate.reason in _ASKS or _FOR_HELP.match(candidate.content)
        if asks and count_tokens(candidate.content) >= SHORTEST_GOAL:
            yield candidate
        elif candidate.content.endswith(("?", "？")) and position and turn[position - 1].reason is Reason.PROJECT:
            # "Can you help?" asks for what was said just before it.
            yield turn[position - 1]


def _details(message_id: UUID, said: Said, candidates: Sequence[Candidate]) -> Iterator[SummaryEntry]:
    """Statements with a name or a number, from sentences of which nothing was kept."""
    statements = [candidate for candidate in candidates if candidate.reason in _PLAIN_STATEMENTS]
    starts = [sentence.start for sentence in split_sentences(said.text)] if statements else []
    taken = {bisect(starts, candidate.span.start) for candidate in candidates if candidate.kept}
    for statement in statements[:STATEMENTS_READ]:
        if bisect(starts, statement.span.start) not in taken:
            entry = _entry(message_id, said, statement, "confirmed")
            if entry.names or _DIGIT.search(entry.text):
                yield entry


def _entry(message_id: UUID, said: Said, candidate: Candidate, section: str) -> SummaryEntry:
    text = " ".join(trim_to_tokens(candidate.content, LONGEST_ENTRY).split())
    starts = {name: text.find(name) for name in candidate.entities or find_names(text)}
    return SummaryEntry(
        section=section,
        text=text,
        origins=(Passage(message_id, *candidate.span),),
        importance=candidate.importance or DETAIL_IMPORTANCE,
        names=tuple(Span(start, start + len(name)) for name, start in starts.items() if start >= 0),
        standing=candidate.standing,
        speaker=said.name,
    )
