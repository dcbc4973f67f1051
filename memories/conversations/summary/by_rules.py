"""Summary entries picked from messages by rule: what extraction would keep, the goal, and names and numbers."""

import re
from collections.abc import Iterator, Sequence

from memories.conversations.extraction.candidates import Candidate, Reason
from memories.conversations.extraction.rules import extract_candidates
from memories.conversations.summary.entries import Origin, Said, SummaryEntry
from memories.text.entities import find_names
from memories.text.sentences import Span, split_sentences
from memories.text.token_count import count_tokens, trim_to_tokens

LONGEST_ENTRY = 150
# A pasted document must not fill the summary with its every figure.
DETAILS_PER_MESSAGE = 5
DETAIL_IMPORTANCE = 0.3
SHORTEST_GOAL = 6

_SECTIONS = {
    Reason.INSTRUCTION: "preferences",
    Reason.PREFERENCE: "preferences",
    Reason.GOAL: "todos",
    Reason.TODO: "todos",
}
_ASKS = (Reason.GOAL, Reason.REQUEST, Reason.QUESTION)
# Not worth a memory that outlasts the session, but true within it.
_PLAIN_STATEMENTS = (Reason.IMPERSONAL, Reason.TRANSIENT, Reason.REQUEST)
_DIGIT = re.compile(r"\d")


def pick_entries(messages: Sequence[Said], *, needs_goal: bool) -> list[SummaryEntry]:
    """Entries for `messages`, in order. With `needs_goal`, the first thing that the user asks for is the goal."""
    entries: list[SummaryEntry] = []
    previous = ""
    for said in messages:
        candidates = extract_candidates(said.text, role=said.role, said_at=said.said_at, previous=previous)
        previous = said.text
        if needs_goal and said.role == "user" and (goal := next(filter(_is_goal, candidates), None)):
            entries.append(_entry(said, goal, "goal"))
            candidates = [candidate for candidate in candidates if candidate is not goal]
            needs_goal = False
        entries += [_entry(said, kept, _SECTIONS.get(kept.reason, "confirmed")) for kept in candidates if kept.kept]
        if said.role == "user":
            entries += list(_details(said, candidates))[:DETAILS_PER_MESSAGE]
    return entries


def _is_goal(candidate: Candidate) -> bool:
    return candidate.reason in _ASKS and count_tokens(candidate.content) >= SHORTEST_GOAL


def _details(said: Said, candidates: Sequence[Candidate]) -> Iterator[SummaryEntry]:
    """Statements with a name or a number, from sentences of which nothing was kept."""
    statements = [candidate for candidate in candidates if candidate.reason in _PLAIN_STATEMENTS]
    kept = [candidate.span for candidate in candidates if candidate.kept]
    for sentence in split_sentences(said.text) if statements else ():
        if any(_overlap(sentence, span) for span in kept):
            continue
        for statement in statements:
            if sentence.start <= statement.span.start < sentence.end:
                entry = _entry(said, statement, "confirmed")
                if entry.names or _DIGIT.search(entry.text):
                    yield entry


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end


def _entry(said: Said, candidate: Candidate, section: str) -> SummaryEntry:
    text = " ".join(trim_to_tokens(candidate.content, LONGEST_ENTRY).split())
    starts = {name: text.find(name) for name in candidate.entities or find_names(text)}
    return SummaryEntry(
        section=section,
        text=text,
        origins=(Origin(said.message_id, *candidate.span),),
        importance=candidate.importance or DETAIL_IMPORTANCE,
        names=tuple(Span(start, start + len(name)) for name, start in starts.items() if start >= 0),
        standing=candidate.standing,
    )
