"""Fits notes and turns into a token budget, most important first and with no repeats."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from typing import Any
from uuid import UUID

from memories.conversations.context.turns import MESSAGE_TOKENS, Step, Turn, latest_turns
from memories.text.context_block import CLOSE, OPEN, PREAMBLE, quote_lines
from memories.text.sameness import agree_in_case
from memories.text.token_count import ELLIPSIS, could_fit, count_tokens, trim_to_tokens
from memories.text.tokens import normalise

# What chat formats add to prime the reply.
REPLY_TOKENS = 3
SHORTEST_NOTE = 40


class Section(Enum):
    """The block's sections, in the order shown. The value is the heading."""

    PINNED = "Pinned:"
    PROFILE = "About the user:"
    STANDING = "User's standing preferences, newest first:"
    ENVIRONMENT = "Environment:"
    STATE = "Working state:"
    SUMMARY = "This session so far:"
    SKILLS = "Skills:"
    RECALLED = "Recalled:"


TURNS = None
# Who is served in what order, and up to what share of the budget. The first round keeps any one kind from crowding
# out the rest; the second hands out what is left.
ROUNDS: tuple[tuple[Section | None, float], ...] = (
    (Section.PINNED, 0.6),
    (Section.PROFILE, 0.25),
    (Section.STANDING, 0.35),
    (Section.STATE, 0.25),
    (Section.RECALLED, 0.3),
    (TURNS, 0.3),
    (Section.SUMMARY, 0.25),
    (Section.ENVIRONMENT, 0.1),
    (Section.SKILLS, 0.15),
    *((section, 1.0) for section in (Section.PINNED, Section.STANDING, Section.STATE, Section.RECALLED)),
    (TURNS, 0.6),
    *((section, 1.0) for section in (Section.SUMMARY, Section.ENVIRONMENT, Section.SKILLS)),
    (TURNS, 1.0),
)
# The newest step is served before all of them, up to this share. The user's own latest words get more.
NEWEST_STEP_SHARE, NEWEST_USER_SHARE = 0.3, 0.6

_FRAME_TOKENS = MESSAGE_TOKENS + count_tokens(f"{OPEN}\n{PREAMBLE}\n{CLOSE}")
_HEADING_TOKENS = {section: count_tokens(section.value) + 1 for section in Section}
_CLOSING_MARKS = " .!。,;"
_CLAUSE_START = re.compile(r"(?:^|[.!?,;:。、] ?| and | but )$")
_CLAUSE_END = re.compile(r"$|[!;。]|[.,](?!\d)| and | but ")
# Shown even if the turns say the same.
_VERBATIM = (Section.STATE, Section.ENVIRONMENT)
_BINDING = (Section.PINNED, Section.PROFILE, Section.STANDING)


@dataclass(frozen=True, eq=False)
class Note:
    """One quotation in the block. `source_ids` are the messages that say all of it."""

    section: Section
    text: str
    label: str = ""
    speaker: str = ""
    memory_id: UUID | None = None
    message_id: UUID | None = None
    source_ids: frozenset[UUID] = frozenset()

    @cached_property
    def line(self) -> str:
        # In a group, one speaker's instruction does not bind the others.
        whose = f"only for {self.speaker}" if self.speaker and self.section is Section.STANDING else self.speaker
        label = " ".join(filter(None, [self.label, whose]))
        return quote_lines(f"{label}: {self.text}" if label else self.text)

    @cached_property
    def tokens(self) -> int:
        return count_tokens(self.line) + 1

    @cached_property
    def gist(self) -> str:
        return normalise(self.text).strip(_CLOSING_MARKS)


@dataclass(frozen=True)
class Context:
    """`memory_ids` and `message_ids` are the remembered items whose text is somewhere in `messages`."""

    messages: list[dict[str, Any]]
    token_count: int
    memory_ids: list[UUID]
    message_ids: list[UUID]


def lay_out(notes: Sequence[Note], steps: Sequence[Step], max_tokens: int) -> Context:
    """The context for `notes`, which are in order of importance within each section, and `steps`, oldest first."""
    page = _Page(steps, max_tokens - REPLY_TOKENS)
    for section, share in ROUNDS:
        if section is TURNS:
            page.grow_turns(int(page.budget * share))
        elif wanted := [note for note in notes if note.section is section]:
            page.add_notes(wanted, share)
    remembered = [note for note in notes if note.memory_id or note.message_id]
    shown = [note for note in remembered if note in page.placed or page.repeats(note)]
    return Context(
        messages=page.render(notes),
        token_count=page.token_count(),
        memory_ids=list(dict.fromkeys(note.memory_id for note in shown if note.memory_id)),
        message_ids=list(dict.fromkeys(note.message_id for note in shown if note.message_id)),
    )


class _Page:
    def __init__(self, steps: Sequence[Step], budget: int) -> None:
        self.steps = steps
        self.budget = budget
        # Each chosen note, and the form in which it is shown: itself, or trimmed.
        self.placed: dict[Note, Note] = {}
        share = NEWEST_USER_SHARE if steps and steps[-1][0].role == "user" else NEWEST_STEP_SHARE
        self._show_turns(latest_turns(steps[-1:], int(budget * share)))

    @property
    def free(self) -> int:
        headings = sum(_HEADING_TOKENS[section] for section in {note.section for note in self.placed})
        block = _FRAME_TOKENS + headings + sum(note.tokens for note in self.placed.values()) if self.placed else 0
        return self.budget - block - self._turn_tokens

    def add_notes(self, notes: Sequence[Note], share: float) -> None:
        section = notes[0].section
        self._drop([note for note, shown in self.placed.items() if note.section is section and shown is not note])
        used = sum(note.tokens for note in self.placed if note.section is section)
        opening = (0 if used else _HEADING_TOKENS[section]) + (0 if self.placed else _FRAME_TOKENS)
        room = min(self.free - opening, int(self.budget * share) - used)
        for note in notes:
            # Only a section's best note, or a member of the state, is worth showing in part.
            may_trim = note is notes[0] or section is Section.STATE
            shown = _fitted(note, room, may_trim=may_trim) if note not in self.placed else None
            if shown and not self.repeats(note):
                room -= self._place(note, shown).tokens

    def grow_turns(self, allowance: int) -> None:
        """Show more turns. A note that they repeat gives up its place, which may make room for yet more."""
        while True:
            longer = latest_turns(self.steps, min(allowance, self._turn_tokens + self.free))
            if sum(turn.tokens for turn in longer) <= self._turn_tokens:
                return
            self._show_turns(longer)
            repeated = [note for note in self.placed if self._is_in_turns(note)]
            if not repeated:
                return
            self._drop(repeated)

    def repeats(self, note: Note) -> bool:
        longer = [shown for shown in self.placed.values() if note.gist in shown.gist]
        return any(_is_said_by(note, shown) for shown in longer) or self._is_in_turns(note)

    def render(self, notes: Sequence[Note]) -> list[dict[str, Any]]:
        lines = []
        for section in Section:
            quoted = [self.placed[note].line for note in notes if note.section is section and note in self.placed]
            lines += [section.value, *quoted] if quoted else []
        block = "\n".join([OPEN, PREAMBLE, *lines, CLOSE])
        opening = [{"role": "system", "content": block}] if lines else []
        return [*opening, *(turn.as_chat_message() for turn in self.turns)]

    def token_count(self) -> int:
        """Line by line, which never comes to less than the block counted whole."""
        return self.budget - self.free + REPLY_TOKENS if self.placed or self.turns else 0

    def _place(self, note: Note, shown: Note) -> Note:
        """A shorter note that this one includes gives way to it, unless its heading matters: then this one is cut."""
        for old in [old for old in self.placed if old.gist in shown.gist and _is_said_by(old, shown)]:
            cut = replace(shown, text=shown.text.replace(old.text, ELLIPSIS))
            if old.section in _BINDING and cut.tokens < shown.tokens:
                shown = cut
            else:
                del self.placed[old]
        self.placed[note] = shown
        return shown

    def _show_turns(self, turns: list[Turn]) -> None:
        self.turns = turns
        self._turn_tokens = sum(turn.tokens for turn in turns)
        self._complete_ids = {turn.message_id for turn in turns if turn.complete}
        self._said = "\n".join(turn.gist for turn in turns)

    def _is_in_turns(self, note: Note) -> bool:
        if note.section in _VERBATIM:
            return False
        if note.source_ids & self._complete_ids:
            return True
        return note.gist in self._said and any(
            _contains(turn.gist, note.gist)
            and not _differ(note.speaker, turn.name)
            and agree_in_case(turn.text, note.text)
            for turn in self.turns
        )

    def _drop(self, notes: Sequence[Note]) -> None:
        for note in notes:
            del self.placed[note]


def _fitted(note: Note, room: int, *, may_trim: bool) -> Note | None:
    if not note.text.strip() or room <= 0:
        return None
    if could_fit(note.text, room) and note.tokens <= room:
        return note
    limit = room - count_tokens(note.label) - 3 if may_trim else 0
    while limit >= SHORTEST_NOTE:
        shorter = replace(note, text=trim_to_tokens(note.text, limit))
        if shorter.tokens <= room:
            return shorter
        limit -= max(shorter.tokens - room, limit // 10)
    return None


def _is_said_by(note: Note, longer: Note) -> bool:
    comparable = note.section not in _VERBATIM and not _differ(note.speaker, longer.speaker)
    return comparable and _contains(longer.gist, note.gist) and agree_in_case(longer.text, note.text)


def _differ(speaker: str, other: str) -> bool:
    """Two speakers who say the same words say different things."""
    return bool(speaker and other and speaker != other)


def _contains(text: str, part: str) -> bool:
    """Whether `part` is whole clauses of `text`. Anything less could differ: "eat fish" is in "never eat fish"."""
    start = text.find(part) if part else -1
    while start >= 0:
        if _CLAUSE_START.search(text, max(start - 6, 0), start) and _CLAUSE_END.match(text, start + len(part)):
            return True
        start = text.find(part, start + 1)
    return False
