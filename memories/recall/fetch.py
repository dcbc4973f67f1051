"""Loads the memories and messages behind the winning entries.

Access is checked again here, on the rows themselves, so that the index alone never decides what is shown.
"""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Any, TypeVar
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS
from django.db.models import Model
from django.db.models.base import ModelState

from memories.models import Memory, Message, Session, Status, Subject
from memories.recall.query import Item, RecallQuery
from memories.recall.reach import Reach
from memories.store.sql import id_array, run_sql
from memories.visibility.rule import hidden_spans, shown

M = TypeVar("M", bound=Model)
# How many columns come before a memory's own.
_MEMORY_EXTRAS = 5


def fetch_items(reach: Reach, entry_ids: Sequence[int], query: RecallQuery, now: datetime) -> dict[int, Item]:
    """By entry. A message's content has its withheld spans cut out, and is empty if nothing else is left."""
    rows = run_sql(_statement(), {"entries": id_array(entry_ids), "owner": reach.subject_id}, prepare=True)
    items, split = {}, 1 + _MEMORY_EXTRAS + len(_names(Memory))
    for row in rows:
        if row[1] is not None:
            item, memory = _memory_item(*row[1:split])
            if memory.audience_id in (reach.audiences or ()) and (
                query.among is not None or _holds(memory, query.as_of, now)
            ):
                items[row[0]] = item
        elif row[split] is not None:
            items[row[0]] = _message_item(*row[split:])
    messages = [item for item in items.values() if item.message]
    hidden = hidden_spans((item.id for item in messages), query.as_of)
    for item in messages:
        item.content = shown(item.content, hidden.get(item.id, ()))
    return items


@cache
def _statement() -> str:
    """Each `LIMIT 1` keeps its subquery a lookup by key, whatever the statistics say."""
    return f"""
        SELECT entry.id, memory.*, message.* FROM memories_entry entry
        LEFT JOIN LATERAL (
            SELECT owner.kind, owner.external_id,
                CASE WHEN item.audience_id = item.owner_id THEN ARRAY[owner.kind, owner.external_id]
                    ELSE (SELECT ARRAY[kind, external_id] FROM memories_subject WHERE id = item.audience_id) END,
                (SELECT external_id FROM memories_subject WHERE id = item.agent_id),
                ARRAY(
                    SELECT said.id FROM memories_source source JOIN memories_message said ON said.id = source.message_id
                    WHERE source.memory_id = item.id ORDER BY said.created_at, said.position
                ),
                {_columns(Memory)}
            FROM (SELECT * FROM memories_memory WHERE id = entry.memory_id LIMIT 1) item,
                LATERAL (SELECT * FROM memories_subject WHERE id = item.owner_id AND erased_at IS NULL LIMIT 1) owner
            LIMIT 1
        ) memory ON true
        LEFT JOIN LATERAL (
            SELECT (SELECT external_id FROM memories_session WHERE id = item.session_id),
                (SELECT external_id FROM memories_subject WHERE id = item.agent_id),
                ARRAY(
                    SELECT (memory_id, start, "end") FROM memories_source WHERE message_id = item.id AND NOT corrected
                ),
                {_columns(Message)}
            FROM (SELECT * FROM memories_message WHERE id = entry.message_id LIMIT 1) item
            WHERE item.owner_id = %(owner)s LIMIT 1
        ) message ON true
        WHERE entry.id = ANY(%(entries)s::bigint[])
    """


def _memory_item(
    owner_kind: str, owner_name: str, audience: list[str], agent_name: str | None, sources: list[UUID], *values: Any
) -> tuple[Item, Memory]:
    memory = _instance(Memory, values)
    memory._state.fields_cache.update(
        owner=_subject(memory.owner_id, owner_kind, owner_name),
        audience=_subject(memory.audience_id, *audience),
        agent=_agent(memory.agent_id, agent_name),
    )
    item = Item("memory", memory.id, memory.content, memory.valid_from, list(dict.fromkeys(sources)), memory=memory)
    return item, memory


def _message_item(session_name: str, agent_name: str | None, uses: list[Any], *values: Any) -> Item:
    message = _instance(Message, values)
    message._state.fields_cache.update(
        session=_instance(Session, (message.session_id, session_name), ("id", "external_id")),
        agent=_agent(message.agent_id, agent_name),
    )
    item = Item("message", message.id, message.text, message.created_at, [message.id], message=message)
    item.uses = uses
    return item


def _holds(memory: Memory, as_of: datetime | None, now: datetime) -> bool:
    statuses = (Status.ACTIVE, Status.SUPERSEDED) if as_of else (Status.ACTIVE,)
    ended = (memory.valid_to and memory.valid_to <= (as_of or now)) or (memory.expires_at and memory.expires_at <= now)
    return memory.status in statuses and not memory.stale and not ended


@cache
def _names(model: type[Model]) -> list[str]:
    """A message's payload can be large, and recall has no use for it."""
    return [field.attname for field in model._meta.concrete_fields if field.name != "payload"]


def _columns(model: type[Model]) -> str:
    return ", ".join(f'item."{name}"' for name in _names(model))


def _instance(model: type[M], values: Sequence[Any], names: Sequence[str] = ()) -> M:
    """What `Model.from_db` gives, without its pass over every field's descriptor."""
    instance = model.__new__(model)
    instance._state = ModelState()
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    vars(instance).update(zip(names or _names(model), values, strict=True))
    return instance


def _subject(*values: Any) -> Subject:
    return _instance(Subject, values, ("id", "kind", "external_id"))


def _agent(agent_id: UUID | None, name: str | None) -> Subject | None:
    return _subject(agent_id, Subject.Kind.AGENT, name) if agent_id else None
