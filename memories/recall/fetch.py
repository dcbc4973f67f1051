"""Loads the memories and messages behind the winning entries.

Access is checked again here, on the rows themselves, so that the index alone never decides what is shown.
It is one prepared statement, because the same in querysets costs a recall a third more processor time.
"""

from collections.abc import Sequence
from datetime import datetime
from functools import cache, partial
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS

from memories.models import Memory, Message, Session, Subject
from memories.models.subject import EVERYONE
from memories.recall.query import Item, RecallQuery
from memories.recall.reach import Reach
from memories.visibility.rule import MAY_HIDE, hidden_spans, shown
from memories.visibility.unread import unread_spans
from tenants.sql import id_array, run_sql

_MEMORY = [field.attname for field in Memory._meta.concrete_fields]
# A payload can be large, and recall has no use for it.
_MESSAGE = [field.attname for field in Message._meta.concrete_fields if field.name != "payload"]
# Each `LIMIT 1` keeps its subquery a lookup by key, whatever the statistics say.
_STATEMENT = f"""
    SELECT {", ".join([*(f'memory."{name}"' for name in _MEMORY), *(f'message."{name}"' for name in _MESSAGE)])},
        entry.id,
        ARRAY(
            SELECT (id, kind::text, external_id::text) FROM memories_subject
            WHERE id = ANY(ARRAY[memory.owner_id, memory.audience_id, memory.agent_id, message.agent_id])
                AND (id IS DISTINCT FROM memory.owner_id OR erased_at IS NULL)
        ),
        ARRAY(
            SELECT said.id FROM memories_source source JOIN memories_message said ON said.id = source.message_id
            WHERE source.memory_id = memory.id ORDER BY said.created_at, said.position
        ),
        ARRAY(SELECT (memory_id, start, "end") FROM memories_source WHERE message_id = message.id AND NOT corrected),
        (SELECT external_id FROM memories_session WHERE id = message.session_id),
        {MAY_HIDE}
    FROM memories_entry entry
    LEFT JOIN LATERAL (SELECT * FROM memories_memory WHERE id = entry.memory_id LIMIT 1) memory ON true
    LEFT JOIN LATERAL (SELECT * FROM memories_message WHERE id = entry.message_id LIMIT 1) message ON true
    WHERE entry.id = ANY(%s::bigint[])
"""


def fetch_items(reach: Reach, entry_ids: Sequence[int], query: RecallQuery, now: datetime) -> dict[int, Item]:
    """By entry. A message's content has its withheld spans cut out, and is empty if nothing else is left."""
    items, doubtful, split = {}, [], len(_MEMORY)
    subject_of = cache(partial(Subject.from_db, DEFAULT_DB_ALIAS, ("id", "kind", "external_id")))
    session_of = cache(partial(Session.from_db, DEFAULT_DB_ALIAS, ("id", "external_id")))
    for *columns, entry_id, named, sources, uses, session_name, may_hide in run_sql(
        _STATEMENT, [id_array(entry_ids)], prepare=True
    ):
        subjects = {row[0]: subject_of(row) for row in named}
        if columns[0]:
            memory = Memory.from_db(DEFAULT_DB_ALIAS, _MEMORY, columns[:split])
            holds = query.among is not None or not memory.why_not_current(now, query.as_of)
            if holds and memory.owner_id in subjects and _is_within(reach, memory.audience_id, memory.agent_id):
                items[entry_id] = _memory_item(memory, subjects, sources)
        elif columns[split]:
            message = Message.from_db(DEFAULT_DB_ALIAS, _MESSAGE, columns[split:])
            if message.owner_id == reach.subject_id and _is_within(reach, message.owner_id, message.agent_id):
                message.session = session_of((message.session_id, session_name))
                items[entry_id] = _message_item(message, subjects, uses)
                doubtful += [items[entry_id]] if may_hide else []
    messages = [item for item in items.values() if item.message]
    hidden = {**hidden_spans((item.id for item in doubtful), query.as_of), **unread_spans(item.id for item in messages)}
    for item in messages:
        item.content = shown(item.content, hidden.get(item.id, ()))
    return items


def _is_within(reach: Reach, audience_id: UUID, agent_id: UUID | None) -> bool:
    return audience_id in (reach.audiences or ()) and (reach.agent_id in (None, agent_id) or audience_id == EVERYONE)


def _memory_item(memory: Memory, subjects: dict[Any, Subject], sources: list[UUID]) -> Item:
    memory.owner, memory.audience = subjects[memory.owner_id], subjects[memory.audience_id]
    memory.agent = subjects.get(memory.agent_id)
    return Item("memory", memory.id, memory.content, memory.valid_from, list(dict.fromkeys(sources)), memory=memory)


def _message_item(message: Message, subjects: dict[Any, Subject], uses: list[Any]) -> Item:
    message.agent = subjects.get(message.agent_id)
    return Item("message", message.id, message.text, message.created_at, [message.id], message=message, uses=uses)
