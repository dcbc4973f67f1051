"""Turns a chat model's answer into candidates. Each must rest on a message, and can touch only what was shown."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from memories.conversations.extraction.candidates import Candidate, Link, Reason, Said, dropped
from memories.conversations.extraction.grounding import Support, draws_on, find_quote, locate, sentences_around, support
from memories.conversations.extraction.known import Known
from memories.conversations.extraction.timing import dated
from memories.conversations.extraction.wording import with_question, worded
from memories.providers.prompts.extraction import Fact
from memories.shaping.policy import ShapingPolicy, named
from memories.store.policy import screen
from memories.text.entities import find_names
from memories.text.injection import find_injections
from memories.text.negation import is_opposite
from memories.text.sentences import Span, split_clauses
from memories.visibility.meaning import Meaning
from memories.visibility.rule import blanked

MAX_CONTENT = 1_000
_TYPES = ("preference", "fact", "event", "project", "task", "error", "knowledge")
# Context takes a preference of 0.85 or more for a standing instruction.
_STANDING, _NOT_STANDING = 0.9, 0.8
_NOT_FACTS = ("forget", "hide", "unsafe")


@dataclass
class Reply:
    """What the model answered, with what it was shown."""

    facts: list[Fact]
    sent: list[Said]
    shown: dict[str, Known]
    read: str
    meaning: Meaning
    shaping: ShapingPolicy

    def candidates(self, *, may_hide: bool) -> list[tuple[int, Candidate]]:
        """Each with its message's position. Nothing is learned from a passage that is to be hidden."""
        marks = [self._mark(fact) for fact in self.facts if fact.relation in _NOT_FACTS]
        if not (may_hide or any(mark.reason is Reason.FORGET for _, mark in marks)):
            marks = [(position, mark) for position, mark in marks if mark.reason is not Reason.WITHHELD]
        visible = list(self.sent)
        for position, mark in marks:
            visible[position] = replace(visible[position], text=blanked(visible[position].text, [mark.span]))
        hidden = "\n".join(mark.content for _, mark in marks)
        return marks + [self._fact(fact, visible, hidden) for fact in self.facts if fact.relation not in _NOT_FACTS]

    def _mark(self, fact: Fact) -> tuple[int, Candidate]:
        position, span = find_quote(fact, self.sent)
        source = self.sent[position]
        if fact.relation == "hide":
            # With no quote to go by, it is safer to hide too much.
            span = _whole_clauses(source.text, span) if span else Span(0, len(source.text))
            return position, dropped(source.text, span, Reason.WITHHELD)
        if span and fact.relation == "unsafe":
            return position, dropped(source.text, span, Reason.INJECTION)
        if span and source.role == "user":
            request = dropped(source.text, span, Reason.FORGET)
            return position, replace(request, link=Link("forget", self._targets(fact)))
        return position, Candidate("", Span(0, 0), Reason.UNGROUNDED)

    def _fact(self, fact: Fact, visible: Sequence[Said], hidden: str) -> tuple[int, Candidate]:
        content = screen(_storable(fact.content)[:MAX_CONTENT], reject=False).value
        if not content:
            return find_quote(fact, self.sent)[0], Candidate("", Span(0, 0), Reason.MALFORMED)
        position, span = locate(fact, visible)
        source = visible[position]
        degree = support(content, source, span, self.read, self.meaning) if span else Support.NONE
        if not (span and degree):
            return position, Candidate("", Span(0, 0), Reason.UNGROUNDED)
        if find_injections(content):
            return position, dropped(source.text, span, Reason.INJECTION)
        if source.role == "tool":
            return position, dropped(source.text, span, Reason.QUOTED)
        if source.role == "assistant" and fact.memory_type not in ("task", "error"):
            return position, dropped(source.text, span, Reason.ASSISTANT)
        answers = draws_on(content, source.question, source.text)
        cited = sentences_around(source.text, span).of(source.text)
        is_misread = is_opposite(content, cited)
        if is_misread and fact.relation == "replaces":
            fact = fact.model_copy(update={"relation": "contradicts"})
        if is_misread or degree is Support.LOOSE or draws_on(content, hidden, source.text):
            # The speaker's own words are true whatever the model made of them.
            span = find_quote(fact, visible)[1] or span
            if is_opposite(span.of(source.text), cited):
                span = _whole_clauses(source.text, span)
            content = worded(span.of(source.text)[:MAX_CONTENT])
            content = with_question(source.question, content) if answers else content
        kept = self._kept(fact, content, span, source)
        return position, replace(
            kept,
            answers=answers,
            memory_type=named(self.shaping.categories, fact.memory_type) or kept.memory_type,
            profile_field=named(self.shaping.profile_fields, getattr(fact, "profile_field", "")),
        )

    def _kept(self, fact: Fact, content: str, span: Span, source: Said) -> Candidate:
        standing, importance = fact.memory_type == "instruction", min(max(fact.importance, 0), 1)
        memory_type = "preference" if standing else fact.memory_type if fact.memory_type in _TYPES else "fact"
        if memory_type == "preference":
            importance = max(importance, _STANDING) if standing else min(importance, _NOT_STANDING)
        names = [name for name in map(_storable, fact.entities[:20]) if name and len(name) <= 100 and name in content]
        stamped, event_time = dated(content, source.at, future=memory_type != "event", recurring=standing)
        entities = tuple(names or find_names(content))
        return Candidate(
            stamped, span, Reason.MODEL, memory_type, importance, 0.8, entities, event_time, self._link(fact)
        )

    def _link(self, fact: Fact) -> Link | None:
        """Any other relation, such as "delete", leaves the fact a plain addition."""
        match fact.relation:
            case "repeats" | "replaces" | "contradicts" as relation:
                return Link(relation, self._targets(fact))
        return None

    def _targets(self, fact: Fact) -> tuple[UUID, ...]:
        targets = (self.shown[key].stored for key in fact.target if key in self.shown)
        return tuple(memory.id for memory in targets if memory)


def _whole_clauses(text: str, span: Span) -> Span:
    """With only "diabetes" hidden, "I inject insulin for my" would still say it."""
    touched = [clause for clause in split_clauses(text) if clause.start < span.end and span.start < clause.end]
    return Span(min(one.start for one in [span, *touched]), max(one.end for one in [span, *touched]))


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="ignore").decode().strip()
