"""What a context takes from long-term memory: what always applies, and what the query recalls."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from datetime import timezone as fixed_zone
from typing import Any
from uuid import UUID

from django.utils import timezone

from memories.conversations.context.layout import Note, Section
from memories.conversations.extraction.candidates import Reason
from memories.models import Memory, Message, Origin
from memories.models.subject import EVERYONE
from memories.recall.query import Item
from memories.store.access import Caller
from memories.store.sql import run_sql
from memories.text.excerpts import excerpt
from memories.text.tokens import terms

# A preference at least this important is a standing one: it is in every context, whatever the query.
STANDING_IMPORTANCE = 0.85
MAX_STANDING = 100
# A preference that was written through the API is standing too if it reads as an instruction.
MAX_WRITTEN_PREFERENCES = 10
SUMMARY_LINES = 4
EXCERPT_TOKENS = 250
LONGEST_PLEASANTRY = 60


def standing_notes(caller: Caller, owner_id: UUID | None, namespace: str | None) -> list[Note]:
    """Pinned memories of every audience that the owner is in, then the owner's own standing preferences.

    With a `namespace`, those of other namespaces are left out. Those with none apply everywhere.
    """
    rows = run_sql(
        """
        SELECT id, content, speaker, pinned, importance, valid_from FROM memories_memory memory
        WHERE audience_id = ANY(
                ARRAY[%(owner)s, %(everyone)s]::uuid[]
                || ARRAY(SELECT team_id FROM memories_teammember WHERE user_id = %(owner)s)
            )
            AND status = 'active' AND NOT stale AND (pinned OR memory_type = 'preference')
            AND (pinned OR audience_id = %(owner)s
                 AND (importance >= %(importance)s OR kind = 'instruction'))
            AND (expires_at IS NULL OR expires_at > now()) AND (valid_to IS NULL OR valid_to > now())
            AND valid_from <= now() + interval '1 day'
            AND (%(agent)s::uuid IS NULL OR agent_id = %(agent)s OR audience_id = %(everyone)s)
            AND (%(namespace)s::text IS NULL OR namespace IN ('', %(namespace)s))
            AND EXISTS (SELECT FROM memories_subject WHERE id = memory.owner_id AND erased_at IS NULL)
        ORDER BY pinned DESC, importance >= %(importance)s DESC, valid_from DESC LIMIT %(limit)s
        """,
        {
            "owner": owner_id,
            "everyone": EVERYONE,
            "agent": caller.bound_agent and caller.bound_agent.id,
            "namespace": namespace,
            "importance": STANDING_IMPORTANCE,
            "limit": MAX_STANDING,
        },
        prepare=True,
    )
    certain = [row for row in rows if row[3] or row[4] >= STANDING_IMPORTANCE]
    written = rows[len(certain) :][:MAX_WRITTEN_PREFERENCES]
    return [
        Note(Section.PINNED if pinned else Section.STANDING, content, speaker=speaker, memory_id=memory_id)
        for memory_id, content, speaker, pinned, *_ in sorted(certain + written, key=_precedence, reverse=True)
    ]


def recalled_notes(items: Sequence[Item], query: str) -> list[Note]:
    """Best first, each with its date. Other sessions' summaries come last, and only their lines nearest the query."""
    notes: list[Note] = []
    lines: list[Note] = []
    for item in items:
        if item.memory and item.memory.origin == Origin.SUMMARY:
            lines += _summary_lines(item.memory, query)
        elif item.memory:
            label = _memory_label(item.memory)
            notes.append(Note(Section.RECALLED, item.content, label, item.memory.speaker, memory_id=item.id))
        elif (message := item.message) and not _says_nothing(message, item.content):
            day = _day(message.created_at, fixed_zone(timedelta(minutes=message.utc_offset)))
            label = day if message.name else f"{day} {message.role}"
            text = excerpt(item.content, query, EXCERPT_TOKENS)
            notes.append(Note(Section.RECALLED, text, label, message.name, None, item.id, frozenset([item.id])))
    return notes + lines


def _precedence(row: Sequence[Any]) -> tuple[float, datetime]:
    """Pinned memories go by importance. Of two instructions, the newer is the one to follow."""
    *_, pinned, importance, valid_from = row
    return importance if pinned else 0, valid_from


def _says_nothing(message: Message, text: str) -> bool:
    """Small talk, and the assistant's questions, are of no use away from their conversation."""
    if len(text) > LONGEST_PLEASANTRY or message.role == "tool":
        return False
    if message.role == "assistant":
        return text.rstrip().endswith(("?", "？")) or len(terms(text)) < 2
    return set(message.decisions.values_list("reason", flat=True)) == {Reason.SMALL_TALK}


def _summary_lines(memory: Memory, query: str) -> Iterator[Note]:
    wanted, label = set(terms(query)), _memory_label(memory)
    shared = {line: len(wanted.intersection(terms(line))) for line in memory.content.splitlines()}
    lines = sorted(shared, key=shared.__getitem__, reverse=True)
    for line in lines[: min(sum(map(bool, shared.values())), SUMMARY_LINES) or SUMMARY_LINES]:
        yield Note(Section.RECALLED, line, label, memory_id=memory.id)


def _memory_label(memory: Memory) -> str:
    zone = timezone.get_current_timezone()
    said, event = _day(memory.valid_from, zone), memory.event_at and _day(memory.event_at, zone)
    return f"{said} (about {event})" if event and event != said and event not in memory.content else said


def _day(moment: datetime, zone: tzinfo = UTC) -> str:
    return moment.astimezone(zone).date().isoformat()
