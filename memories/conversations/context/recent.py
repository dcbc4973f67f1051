"""What a context takes from the session itself: its latest turns, its summary and its working state."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from django.db.models import JSONField, Q
from django.db.models.expressions import RawSQL

from memories.conversations.context.layout import Note, Section
from memories.conversations.context.turns import Turn
from memories.conversations.policy import ConversationPolicy
from memories.conversations.state import read_state
from memories.conversations.summary.entries import SummaryEntry, by_importance, current_entries, message_ids_of
from memories.conversations.summary.storage import resting_on, stored_entries
from memories.models import Message, Session
from memories.store.access import Caller
from memories.store.filters import MemoryFilter
from memories.text import context_block, message_shapes
from memories.visibility.payloads import AgentNotes
from memories.visibility.rule import GAP, Hidden, hidden_spans, shown

MAX_TURNS = 60
MAX_STATE_NOTES = 200
MAX_SUMMARY_NOTES = 50
# A tool's result or arguments get at most this share of the budget, and never less than the floor.
TOOL_SHARE, TOOL_FLOOR = 0.15, 50
_SUMMARY_LABELS = {"goal": "goal", "todos": "to do"}


@dataclass(frozen=True)
class Recent:
    turns: list[Turn] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


def read_recent(
    caller: Caller, session: Session, max_tokens: int, filters: MemoryFilter | None = None, with_turns: bool = True
) -> Recent:
    """The turns are those not yet summarised, and at least the tenant's `keep_messages`."""
    unsummarised = session.last_position - session.summarised_through
    count = min(max(unsummarised, ConversationPolicy.current().keep_messages), MAX_TURNS)
    within, notes = _within(caller, filters or MemoryFilter()), AgentNotes(session)
    rows, entries = _latest(session, within, count) if with_turns else [], resting_on(stored_entries(session), within)
    hidden = hidden_spans({row[0] for row in rows} | message_ids_of(entries))
    turns = [_turn(hidden, notes, *row) for row in reversed(rows)]
    tool_tokens = max(int(max_tokens * TOOL_SHARE), TOOL_FLOOR)
    turns = [turn.trimmed(tool_tokens) if turn.role == "tool" or turn.calls else turn for turn in turns]
    return Recent(turns, [*_state_notes(session, notes), *_summary_notes(current_entries(entries, hidden))])


def _within(caller: Caller, filters: MemoryFilter) -> Q:
    """The messages that this context may draw on."""
    within = Q(agent=caller.bound_agent) if caller.bound_agent else Q()
    return within & filters.applies_in_namespace()


def _latest(session: Session, within: Q, count: int) -> list[tuple[UUID, str, str, str, Any, Any]]:
    """The payload's content is left in the database: it can hold megabytes of images."""
    messages = Message.objects.filter(within, session=session).exclude(role="system").order_by("-position")
    item = RawSQL("payload - 'content' - 'output'", [], JSONField())
    part_types = RawSQL("jsonb_path_query_array(payload, '$.content[*].type')", [], JSONField())
    return list(messages.values_list("id", "role", "name", "text", item, part_types)[:count])


def _turn(
    hidden: Hidden, notes: AgentNotes, message_id: UUID, role: str, name: str, text: str, item: Any, part_types: Any
) -> Turn:
    if spans := hidden.get(message_id):
        text = shown(text, spans) or GAP
    marks = [f"[{kind}]" for kind in message_shapes.attachment_kinds(part_types)]
    made = message_shapes.tool_calls(item) if role == "assistant" else ()
    calls = tuple(replace(call, arguments=notes.shown_arguments(call.arguments)) for call in made)
    answers = message_shapes.answered_call_id(item)
    return Turn(message_id, role, " ".join(filter(None, [text, *marks])), name, calls, answers, complete=not spans)


def _state_notes(session: Session, notes: AgentNotes) -> list[Note]:
    """A note for each member, shortest first, so that one large result can't push out the task and its step."""
    state = notes.shown(read_state(session).state)
    members = [f"{name}: {context_block.quote(value)}" for name, value in state.items()]
    return [Note(Section.STATE, member) for member in sorted(members, key=len)[:MAX_STATE_NOTES]]


def _summary_notes(entries: Sequence[SummaryEntry]) -> list[Note]:
    return [
        Note(
            Section.STANDING if entry.standing else Section.SUMMARY,
            entry.text,
            _SUMMARY_LABELS.get(entry.section, ""),
            entry.speaker,
            source_ids=frozenset() if entry.by_model else entry.message_ids,
        )
        for entry in by_importance(entries)[:MAX_SUMMARY_NOTES]
    ]
