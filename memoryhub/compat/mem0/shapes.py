"""mem0's words for ours: a run is a session, an app is a namespace, and a category is a memory's type."""

import hashlib
import json
from datetime import date, datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone
from rest_framework.exceptions import ValidationError

from memories.models import Memory, Origin, Status, Version
from memories.store.access import Caller, owned_memories
from memoryhub.api.fields import Time, unix_time
from tenants.errors import Invalid

# mem0 needs neither a session nor an owner. This stands in for each, and is never shown to its client.
UNNAMED = "(mem0)"
DAY = timedelta(days=1)
INSTANT = timedelta(microseconds=1)
EVENTS = {"created": "ADD", "restored": "ADD", "deleted": "DELETE", "superseded": "DELETE", "archived": "DELETE"}


def live_memories(caller: Caller, *, show_expired: bool = False) -> QuerySet[Memory]:
    """mem0 has no session summaries, so they are left out."""
    memories = owned_memories(caller).exclude(origin=Origin.SUMMARY)
    return memories.filter(status=Status.ACTIVE, stale=False) if show_expired else memories.current()


def period_of(value: Any, field: str) -> tuple[datetime, datetime]:
    """The start and end of a date, an ISO 8601 time or a Unix time."""
    try:
        start = unix_time(value) or Time().to_internal_value(value)
    except ValidationError:
        raise Invalid(f"{field}: must be a date, an ISO 8601 time, or seconds or milliseconds since 1970.") from None
    is_day = isinstance(value, str) and len(value) <= len("2025-01-01") and not (value.isdigit() and len(value) == 10)
    return start, start + (DAY if is_day else INSTANT)


def expiry_of(expiration_date: Any) -> datetime | None:
    """A memory lasts through its expiration date."""
    return None if expiration_date is None else period_of(expiration_date, "expiration_date")[1]


def _expiration_date(memory: Memory) -> date | None:
    return timezone.localdate(memory.expires_at - INSTANT) if memory.expires_at else None


def stand_in_owner(run_id: str | None) -> str:
    """Runs that name nobody may be different people's, so one's facts must not repeat or replace another's."""
    return f"{UNNAMED}{hashlib.sha256(run_id.encode()).hexdigest()[:32]}" if run_id else UNNAMED


def stand_in_session(app_id: str | None, agent_id: str | None) -> str:
    """Messages with no run share a session only within one app and one agent."""
    if not (app_id or agent_id):
        return UNNAMED
    return UNNAMED + hashlib.sha256(json.dumps([app_id, agent_id]).encode()).hexdigest()[:32]


def named(name: str | None) -> str | None:
    return name if name and not name.startswith(UNNAMED) else None


def show(memory: Memory) -> dict[str, Any]:
    return {
        "id": memory.id,
        "memory": memory.content,
        "user_id": memory.user_id,
        "agent_id": named(memory.agent.external_id if memory.agent else None),
        "app_id": named(memory.namespace),
        "run_id": named(memory.session_id),
        "session_id": named(memory.session_id),
        "metadata": memory.metadata,
        "categories": [] if memory.memory_type == "general" else [memory.memory_type],
        "created_at": memory.created_at,
        "updated_at": memory.updated_at,
        "expiration_date": _expiration_date(memory),
        "replaced_by": memory.superseded_by_id,
        "synthesized": memory.origin == Origin.DERIVED,
        "structured_attributes": None,
    }


def show_added(memory: Memory) -> dict[str, Any]:
    return {"id": memory.id, "memory": memory.content, "data": {"memory": memory.content}, "event": "ADD"}


def show_history(memory: Memory) -> list[dict[str, Any]]:
    versions = list(memory.versions.order_by("number"))
    return [_change(memory, before, after) for before, after in zip([None, *versions], versions, strict=False)]


def _change(memory: Memory, before: Version | None, after: Version) -> dict[str, Any]:
    event = EVENTS.get(after.action, "UPDATE")
    return {
        "id": after.id,
        "memory_id": memory.id,
        "input": [],
        "old_memory": before.content if before and event != "ADD" else None,
        "new_memory": None if event == "DELETE" else after.content,
        "event": event,
        "user_id": memory.user_id,
        "metadata": after.snapshot["metadata"],
        "created_at": after.created_at,
        "updated_at": after.created_at,
    }
