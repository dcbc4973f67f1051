"""What a context takes from the session itself: its latest turns, its summary and its working state."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from uuid import UUID

from memories.conversations.context.layout import Note, Section
from memories.conversations.context.turns import Turn
from memories.conversations.policy import ConversationPolicy
from memories.conversations.state import read_state
from memories.conversations.summary.entries import (
    SummaryEntry,
    Withheld,
    by_importance,
    current_entries,
    message_ids_of,
)
from memories.conversations.summary.storage import stored_entries
from memories.models import Session
from memories.store.access import Caller
from memories.store.lineage import GAP, withheld_spans, withhold
from memories.store.sql import id_array, run_sql
from memories.text import context_block, message_shapes
from memories.text.echoes import find_echoes

MAX_TURNS = 60
MAX_STATE_NOTES = 200
MAX_SUMMARY_NOTES = 50
# Read before the first turn shown, to know whether that turn repeats something that is withheld.
LOOK_BACK = 4
# A tool's result or arguments get at most this share of the budget, and never less than the floor.
TOOL_SHARE, TOOL_FLOOR = 0.15, 50
_SUMMARY_LABELS = {"goal": "goal", "todos": "to do"}


@dataclass(frozen=True)
class Recent:
    turns: list[Turn] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)


def read_recent(caller: Caller, session: Session, max_tokens: int) -> Recent:
    """The turns are those not yet summarised, and at least the tenant's `keep_messages`."""
    unsummarised = session.last_position - session.summarised_through
    count = min(max(unsummarised, ConversationPolicy.current().keep_messages), MAX_TURNS)
    stored, entries = _stored_turns(caller, session, count + LOOK_BACK), stored_entries(session)
    withheld = _withheld({turn.message_id for turn in stored} | message_ids_of(entries))
    turns = list(_current_turns(stored, withheld))[max(len(stored) - count, 0) :]
    tool_tokens = max(int(max_tokens * TOOL_SHARE), TOOL_FLOOR)
    turns = [turn.trimmed(tool_tokens) if turn.role == "tool" or turn.calls else turn for turn in turns]
    return Recent(turns, [*_state_notes(session), *_summary_notes(current_entries(entries, withheld))])


def _stored_turns(caller: Caller, session: Session, count: int) -> list[Turn]:
    """Oldest first. The payload's content is left in the database: it can hold megabytes of images."""
    rows = run_sql(
        """
        SELECT id, role, name, text, (payload - 'content' - 'output')::text,
               jsonb_path_query_array(payload, '$.content[*].type')::text
        FROM memories_message
        WHERE session_id = %s AND role <> 'system' AND (%s::uuid IS NULL OR agent_id = %s)
        ORDER BY position DESC LIMIT %s
        """,
        [session.id, *[caller.bound_agent and caller.bound_agent.id] * 2, count],
        prepare=True,
    )
    turns = []
    for message_id, role, name, text, payload, part_types in reversed(rows):
        item, marks = (
            json.loads(payload),
            [f"[{kind}]" for kind in message_shapes.attachment_kinds(json.loads(part_types))],
        )
        calls = tuple(message_shapes.tool_calls(item)) if role == "assistant" else ()
        text = " ".join(filter(None, [text, *marks]))
        turns.append(Turn(message_id, role, text, name, calls, message_shapes.answered_call_id(item)))
    return turns


def _withheld(message_ids: set[UUID]) -> Withheld:
    """Most messages hold only facts that plainly stand, and one cheap statement sets those aside."""
    doubtful = run_sql(
        """
        SELECT DISTINCT message_id FROM memories_source source
        WHERE message_id = ANY(%s::uuid[]) AND (corrected OR NOT coalesce((
            SELECT status = 'active' AND valid_to IS NULL AND expires_at IS NULL
            FROM memories_memory WHERE id = source.memory_id
        ), false))
        """,
        [id_array(message_ids)],
        prepare=True,
    )
    return withheld_spans(message_id for (message_id,) in doubtful) if doubtful else {}


def _current_turns(turns: Sequence[Turn], withheld: Withheld) -> Iterator[Turn]:
    """Turns without the facts that no longer hold, and without the assistant's repeating of them in its reply."""
    withdrawn: list[str] = []
    for turn in turns:
        spans = list(withheld.get(turn.message_id, ()))
        if turn.role == "user":
            withdrawn = [turn.text[start:end] for start, end in spans]
        elif turn.role == "assistant":
            spans += find_echoes(turn.text, withdrawn)
        yield replace(turn, text=withhold(turn.text, spans) or GAP, complete=False) if spans else turn


def _state_notes(session: Session) -> list[Note]:
    """A note for each member, shortest first, so that one large result can't push out the task and its step."""
    members = [f"{name}: {context_block.quote(value)}" for name, value in read_state(session).state.items()]
    return [Note(Section.STATE, member) for member in sorted(members, key=len)[:MAX_STATE_NOTES]]


def _summary_notes(entries: Sequence[SummaryEntry]) -> list[Note]:
    return [
        Note(
            Section.STANDING if entry.standing else Section.SUMMARY,
            entry.text,
            _SUMMARY_LABELS.get(entry.section, ""),
            source_ids=frozenset() if entry.by_model else entry.message_ids,
        )
        for entry in by_importance(entries)[:MAX_SUMMARY_NOTES]
    ]
