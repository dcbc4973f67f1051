"""Hashing, appending to and verifying the current schema's chain."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC
from typing import Any

from django.db import connection
from django.utils import timezone

from audit.models import GENESIS, Event, Head

CHANNEL = "memoryhub_events"
PAGE = 5000


def record_of(event: Event) -> dict[str, Any]:
    """An event as JSON. All of it but `hash` is what gets hashed, so these names and forms can never change."""
    return {
        "seq": event.seq,
        "at": event.at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        "action": event.action,
        "actor_kind": event.actor_kind,
        "actor_id": event.actor_id,
        "object_type": event.object_type,
        "object_id": event.object_id,
        "subject_id": str(event.subject_id) if event.subject_id else None,
        "details": event.details,
        "previous_hash": event.previous_hash,
        "hash": event.hash,
    }


def hash_of(record: Mapping[str, Any]) -> str:
    hashed = {name: value for name, value in record.items() if name != "hash"}
    return hashlib.sha256(json.dumps(hashed, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def append(events: Sequence[Event]) -> None:
    """Link the events to the chain. The head stays locked until commit, so this is a transaction's last step."""
    head = Head.objects.select_for_update().get()
    now = timezone.now()
    for event in events:
        event.seq, event.at, event.previous_hash = head.seq + 1, now, head.hash
        event.hash = hash_of(record_of(event))
        head.seq, head.hash = event.seq, event.hash
    Event.objects.bulk_create(events, batch_size=1000)
    notice = json.dumps({"schema": connection.schema_name, "first": events[0].seq, "last": head.seq})  # type: ignore[attr-defined]
    with connection.cursor() as cursor:
        cursor.execute(
            "UPDATE audit_head SET seq = %s, hash = %s RETURNING pg_notify(%s, %s)",
            [head.seq, head.hash, CHANNEL, notice],
        )


@dataclass(frozen=True)
class Verdict:
    """`events` counts the links that hold; `broken_at` is the number of the first that does not."""

    events: int
    problem: str | None = None
    broken_at: int | None = None

    @property
    def valid(self) -> bool:
        return self.problem is None


def records(last: int) -> Iterator[dict[str, Any]]:
    """The chain up to event `last`, read a page at a time."""
    page = list(Event.objects.filter(seq__lte=last)[:PAGE])
    while page:
        yield from map(record_of, page)
        page = list(Event.objects.filter(seq__gt=page[-1].seq, seq__lte=last)[:PAGE])


def verify_records(chain: Iterable[Mapping[str, Any]], last_seq: int, last_hash: str) -> Verdict:
    """Check that the records run without a gap from the first event to the given head. Needs no database."""
    count, previous = 0, GENESIS
    for record in chain:
        seq = count + 1
        if record["seq"] != seq:
            return Verdict(count, f"Event {seq} is missing.", seq)
        if record["previous_hash"] != previous:
            return Verdict(count, f"Event {seq} does not follow the event before it.", seq)
        if hash_of(record) != record["hash"]:
            return Verdict(count, f"Event {seq} was changed after it was written.", seq)
        count, previous = seq, record["hash"]
    if (count, previous) != (last_seq, last_hash):
        return Verdict(count, f"The chain ends at event {count}, which is not its recorded head.", count + 1)
    return Verdict(count)


def verify_chain() -> Verdict:
    # Read in this order, the newest event can be ahead of the head only if it went round the head.
    newest = Event.objects.values_list("seq", flat=True).last() or 0
    head = Head.objects.first()
    if head is None:
        return Verdict(0, "The chain's head is missing.", 1)
    return verify_records(records(max(newest, head.seq)), head.seq, head.hash)
