"""Storing messages. No model is called here: embedding and extraction follow in a job."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone

from audit.actor import Actor
from audit.log import audited
from memories.conversations.forgetting.spoken import suspects
from memories.conversations.secrets import keep_secrets
from memories.conversations.sessions import claim_session, serial_of
from memories.models import Message, Session
from memories.models.subject import MAX_ID_LENGTH
from memories.providers.chat import get_chat_model
from memories.store.access import Caller
from memories.store.fields import check_fields, check_json, check_metadata, check_names
from memories.store.index import index_messages
from memories.store.policy import mask_repeats, screen
from memories.store.secrets import Secret
from memories.text import message_shapes
from memories.text.context_block import empty_blocks
from memories.text.token_count import count_tokens
from memories.visibility.arrivals import hold
from tenants.errors import Invalid, TooLarge
from tenants.jobs import enqueue
from tenants.models import Job

MAX_MESSAGES = 500
MAX_TEXT_CHARACTERS = 1_000_000
# Dates near the calendar's ends overflow when they are moved between zones.
EARLIEST, LATEST = datetime(1, 1, 3, tzinfo=UTC), datetime(9999, 12, 29, tzinfo=UTC)


@dataclass(frozen=True)
class NewMessage:
    """`item` is the message in an OpenAI shape. One whose `source_id` the session already has is not stored again."""

    item: Mapping[str, Any]
    created_at: datetime | None = None
    source_id: str = ""
    metadata: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Added:
    """`message_ids` has an id for each message given, in order; `new_ids` leaves out the repeats."""

    message_ids: list[UUID]
    new_ids: list[UUID]
    job: Job
    session: Session
    masked: tuple[str, ...]


@dataclass
class _Masked:
    kinds: dict[str, None] = field(default_factory=dict)
    secrets: set[Secret] = field(default_factory=set)


def add_messages(
    caller: Caller,
    *,
    user_id: str | None,
    session_id: str,
    messages: Sequence[NewMessage],
    agent_id: str | None = None,
    namespace: str = "",
    metadata: Mapping[str, Any] | None = None,
    extract: bool = True,
) -> Added:
    """Append to a session, all or nothing. With `extract` off, they are searchable but never summarised or learned."""
    if not 0 < len(messages) <= MAX_MESSAGES:
        raise Invalid(f"messages: send from 1 to {MAX_MESSAGES} at a time.")
    party = caller.party(user_id, agent_id)
    check_fields({"session_id": session_id, "namespace": namespace})
    if not session_id:
        raise Invalid("session_id: must not be empty.")
    check_names(party.owner, party.agent)
    masked = _Masked()
    shared = _screened(dict(metadata or {}), "metadata", masked)
    rows = [_prepare(message, f"messages.{number}", shared, masked) for number, message in enumerate(messages)]
    with audited(caller.actor) as log:
        session, agent = claim_session(caller, log, party, session_id)
        message_ids, new = _without_repeats(session, rows)
        _mask_repeats(new, keep_secrets(log, session, masked.secrets), masked)
        for position, row in enumerate(new, session.last_position + 1):
            row.session, row.owner, row.position = session, session.owner, position
            row.agent_id, row.namespace, row.extract = agent.id if agent else session.agent_id, namespace, extract
        if new:
            _store(session, new)
            log.add("session.messages_added", session.id, session.owner_id, count=len(new))
        new_ids = [row.id for row in new]
        job = _start_ingest(caller.actor, session.owner_id, new_ids, extract)
    return Added(message_ids, new_ids, job, session, tuple(masked.kinds))


def _prepare(message: NewMessage, field: str, shared_metadata: dict[str, Any], masked: _Masked) -> Message:
    check_json(message.item, field)
    if problem := message_shapes.find_problem(message.item):
        raise Invalid(f"{field}{problem}")
    if len(message_shapes.content_text(message.item)) > MAX_TEXT_CHARACTERS:
        raise TooLarge(f"{field}.content: holds more than {MAX_TEXT_CHARACTERS:,} characters of text.")
    item = _screened(empty_blocks(dict(message.item)), field, masked)
    name = message_shapes.speaker_of(item)
    if len(name) > MAX_ID_LENGTH:
        raise Invalid(f"{field}.name: may have at most {MAX_ID_LENGTH} characters.")
    said_at = message.created_at or timezone.localtime()
    said_at = said_at if timezone.is_aware(said_at) else timezone.make_aware(said_at)
    if not EARLIEST <= said_at <= LATEST:
        raise Invalid(f"{field}.created_at: must be between the years {EARLIEST.year} and {LATEST.year}.")
    own_metadata = _screened(dict(message.metadata), f"{field}.metadata", masked) if message.metadata else {}
    check_metadata(shared_metadata | own_metadata)
    text = message_shapes.spoken_text(item)
    return Message(
        role=message_shapes.role_of(item),
        name=name,
        text=text,
        token_count=count_tokens(text),
        payload=item,
        metadata=shared_metadata | own_metadata,
        created_at=said_at.astimezone(UTC),
        utc_offset=(said_at.utcoffset() or timedelta()) // timedelta(minutes=1),
        source_key=source_key(message.source_id),
    )


def source_key(source_id: str) -> str:
    return hashlib.sha256(source_id.encode()).hexdigest() if source_id else ""


def _screened(value: dict[str, Any], field: str, masked: _Masked) -> dict[str, Any]:
    """The value under the tenant's personal-data policy. Adds what was masked to `masked`."""
    screened = screen(value, field)
    masked.kinds |= dict.fromkeys(screened.masked)
    masked.secrets |= screened.secrets
    return screened.value


def _mask_repeats(rows: Sequence[Message], secrets: set[Secret], masked: _Masked) -> None:
    for row in rows if secrets else ():
        before = row.payload, row.metadata
        row.payload, row.metadata = mask_repeats(before, secrets)
        if (row.payload, row.metadata) != before:
            masked.kinds |= dict.fromkeys(secret.kind for secret in secrets)
            row.name, row.text = message_shapes.speaker_of(row.payload), message_shapes.spoken_text(row.payload)
            row.token_count = count_tokens(row.text)


def _without_repeats(session: Session, rows: Sequence[Message]) -> tuple[list[UUID], list[Message]]:
    keys = [row.source_key for row in rows if row.source_key]
    known = dict(session.messages.filter(source_key__in=keys).values_list("source_key", "id"))
    ids = [known.setdefault(row.source_key, row.id) if row.source_key else row.id for row in rows]
    return ids, [row for row, message_id in zip(rows, ids, strict=True) if row.id == message_id]


def _store(session: Session, rows: Sequence[Message]) -> None:
    Message.objects.bulk_create(rows)
    index_messages(rows)
    hold(rows, suspects(session, rows))
    session.last_position, session.updated_at, session.ended_at = rows[-1].position, timezone.now(), None
    session.save(update_fields=["last_position", "updated_at", "ended_at"])


def _start_ingest(actor: Actor, owner_id: UUID, message_ids: Sequence[UUID], extract: bool) -> Job:
    args = {"message_ids": message_ids}
    if not extract:
        return enqueue("embed_messages", args, actor=actor, subject_id=owner_id, serial=f"embedding:{owner_id}")
    if get_chat_model() is None:
        return enqueue("ingest", args, actor=actor, subject_id=owner_id, serial=serial_of(owner_id))
    # Embedding gets a job of its own, which does not wait behind the model's answers to earlier messages.
    enqueue("embed_messages", args, actor=actor, subject_id=owner_id, serial=f"embedding:{owner_id}")
    return enqueue("ingest", args, actor=actor, subject_id=owner_id, serial=serial_of(owner_id), lane="remote")
