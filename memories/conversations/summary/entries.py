"""A session's summary: short entries, each tied to the stretches of messages that it came from.

Rules write entries on every round, and those are what guarantees that names, numbers and standing instructions
survive. A chat model, when there is one, writes better ones beside them. What is shown is decided on reading, so an
entry goes the moment that its fact is corrected, superseded or deleted, and comes back if the fact is restored.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from memories.models.passage import Passage
from memories.text.sentences import Span
from memories.text.token_count import count_tokens
from memories.text.tokens import normalise

SECTIONS = ("goal", "confirmed", "todos", "preferences")
# Past the first limit, entries that are not protected are dropped. Past the second, the least important of any kind.
ORDINARY_ENTRIES = 40
MAX_ENTRIES = 500

# For each message, the stretches that must not be shown.
Withheld = Mapping[UUID, Sequence[tuple[int, int]]]

_NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")


@dataclass(frozen=True)
class SummaryEntry:
    section: str
    text: str
    origins: tuple[Passage, ...]
    importance: float = 0.5
    names: tuple[Span, ...] = ()
    standing: bool = False
    by_model: bool = False
    speaker: str = ""

    @property
    def line(self) -> str:
        """The text, with who said it."""
        return f"{self.speaker}: {self.text}" if self.speaker else self.text

    @property
    def details(self) -> list[str]:
        """The names and numbers that must not be lost."""
        return [normalise(name.of(self.text)) for name in self.names] + _NUMBER.findall(normalise(self.text))

    @property
    def protected(self) -> bool:
        return self.standing or self.section == "goal" or bool(self.details)

    @property
    def message_ids(self) -> frozenset[UUID]:
        return frozenset(origin.message_id for origin in self.origins)


def load_entries(texts: Sequence[str], lineage: Sequence[Mapping[str, Any]]) -> list[SummaryEntry]:
    return [
        SummaryEntry(
            section=facts["section"],
            text=text.rpartition("\n")[2],
            speaker=text.rpartition("\n")[0],
            origins=tuple(Passage(UUID(message_id), start, end) for message_id, start, end in facts["origins"]),
            importance=facts["importance"],
            names=tuple(Span(*name) for name in facts["names"]),
            standing=facts["standing"],
            by_model=facts["by_model"],
        )
        for text, facts in zip(texts, lineage, strict=False)
    ]


def dump_entries(entries: Sequence[SummaryEntry]) -> tuple[list[str], list[dict[str, Any]]]:
    """The entries' texts, and apart from them all that is not text, which redaction must leave alone."""
    lineage = [
        {
            "section": entry.section,
            "origins": [[str(message_id), start, end] for message_id, start, end in entry.origins],
            "importance": entry.importance,
            "names": [list(name) for name in entry.names],
            "standing": entry.standing,
            "by_model": entry.by_model,
        }
        for entry in entries
    ]
    # A speaker's name is text too. It is kept on a line above the entry, which never has a line break of its own.
    return [f"{entry.speaker}\n{entry.text}" if entry.speaker else entry.text for entry in entries], lineage


def message_ids_of(entries: Iterable[SummaryEntry]) -> set[UUID]:
    return {origin.message_id for entry in entries for origin in entry.origins}


def roll(earlier: Sequence[SummaryEntry], new: Sequence[SummaryEntry]) -> list[SummaryEntry]:
    """The rules' earlier entries and new ones together, oldest first, without repeats and within the limits."""
    by_text: dict[str, SummaryEntry] = {}
    for entry in (*earlier, *new):
        # The latest saying stands for a repeat: in "Leeds, Porto, Leeds" the first is superseded and the last is not.
        key = normalise(entry.line)
        first = by_text.pop(key, entry)
        by_text[key] = replace(entry, section=first.section)
    entries = list(by_text.values())
    ordinary = by_importance([entry for entry in entries if not entry.protected])[:ORDINARY_ENTRIES]
    kept = set(by_importance([entry for entry in entries if entry.protected] + ordinary)[:MAX_ENTRIES])
    return [entry for entry in entries if entry in kept]


def by_importance(entries: Sequence[SummaryEntry]) -> list[SummaryEntry]:
    """Standing instructions first, then the goal, then by importance; the newer of two equals first."""
    return sorted(entries, key=lambda entry: (entry.standing, entry.section == "goal", entry.importance))[::-1]


def current_entries(entries: Sequence[SummaryEntry], withheld: Withheld) -> list[SummaryEntry]:
    """What the summary says now: the model's entries, and those of the rules that the model's do not cover."""
    current = [
        entry
        for entry in entries
        if not any(origin.overlaps(withheld.get(origin.message_id, ())) for origin in entry.origins)
    ]
    written = [entry for entry in current if entry.by_model]
    if not written:
        return current
    cited, wording = message_ids_of(written), normalise(" ".join(entry.text for entry in written))
    return written + [entry for entry in current if not entry.by_model and not _is_covered(entry, cited, wording)]


def _is_covered(entry: SummaryEntry, cited: set[UUID], wording: str) -> bool:
    if entry.standing:
        return normalise(entry.text) in wording and normalise(entry.speaker) in wording
    if entry.section != "goal" and entry.details:
        return all(re.search(rf"(?<!\d){re.escape(detail)}(?!\d)", wording) for detail in entry.details)
    return entry.message_ids <= cited


def as_sections(entries: Sequence[SummaryEntry]) -> dict[str, Any]:
    """The summary as the API shows it: the goal as text, and the other sections as lists."""
    sections: dict[str, Any] = {name: [entry.line for entry in entries if entry.section == name] for name in SECTIONS}
    return sections | {"goal": "\n".join(sections["goal"])}


def most_important(entries: Sequence[SummaryEntry], max_tokens: int) -> list[SummaryEntry]:
    """As many of the most important entries as fit, in the summary's own order."""
    chosen = set()
    for entry in by_importance(entries):
        if (tokens := count_tokens(entry.line) + 1) <= max_tokens:
            chosen.add(entry)
            max_tokens -= tokens
    return sorted((entry for entry in entries if entry in chosen), key=lambda entry: SECTIONS.index(entry.section))
