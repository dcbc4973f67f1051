"""The transaction that every change runs in. If its events can't be written, the change is undone."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.dispatch import Signal

from audit import chain
from audit.actor import Actor
from audit.models import Event

_TOKEN = re.compile(r"[a-z0-9_.:-]{0,64}")

appending = Signal()
"""Sent with `events` inside their transaction, just before the chain's head is locked."""

_pending: ContextVar[tuple[str, list[Event]]] = ContextVar("pending_audit_events")
"""The schema of the open `audited` block, and its events."""


class Log:
    """Collects one actor's events until the outermost `audited` block ends."""

    def __init__(self, actor: Actor, events: list[Event]) -> None:
        self.actor = actor
        self.events = events

    def add(
        self, action: str, object_id: UUID | int | str = "", subject_id: UUID | None = None, **details: Any
    ) -> Event:
        """Record `action`, such as `memory.created`. Details may be ids, enums, counts, times and lists of them."""
        event = Event(
            action=_content_free(action),
            actor_kind=self.actor.kind,
            actor_id=_content_free(self.actor.id),
            object_type=action.partition(".")[0],
            object_id=_content_free(str(object_id)),
            subject_id=subject_id,
            details=_content_free(details),
        )
        self.events.append(event)
        return event

    def flush(self) -> None:
        """Append now, for a caller that needs an event's `seq` or `hash`. Take no other lock afterwards."""
        unwritten = [event for event in self.events if not event.hash]
        if unwritten:
            appending.send(Event, events=unwritten)
            chain.append(unwritten)


@contextmanager
def audited(actor: Actor) -> Iterator[Log]:
    """Open a transaction, or a savepoint inside one, whose events are appended once, just before the commit."""
    schema: str = connection.schema_name  # type: ignore[attr-defined]
    outer_schema, outer_events = _pending.get((None, []))
    outermost = outer_schema != schema
    events = [] if outermost else outer_events
    log, mark = Log(actor, events), len(events)
    unwritten = [event for event in events if not event.hash]
    try:
        with transaction.atomic():
            token = _pending.set((schema, events))
            try:
                yield log
                if outermost:
                    log.flush()
            finally:
                # Before the commit, so that what runs on commit opens a block of its own.
                _pending.reset(token)
    except BaseException:
        # The rollback takes this block's events with it, and undoes any flush of the outer blocks' events.
        del events[mark:]
        for event in unwritten:
            event.hash = ""
        raise


def _content_free(value: Any) -> Any:
    if value is None or isinstance(value, bool | int):
        return value
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat()
    if isinstance(value, str) and _TOKEN.fullmatch(value):
        return str(value)
    if isinstance(value, list | tuple):
        return [_content_free(item) for item in value]
    if isinstance(value, dict):
        return {_content_free(name): _content_free(item) for name, item in value.items()}
    raise TypeError("An audit event may hold only ids, enums, counts and times.")
