"""Reading a session's summary, rolling it forward, and throwing it away to be rebuilt."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta, timezone
from typing import Any
from uuid import UUID

from django.db.models import Q

from audit.actor import WORKER, Actor
from audit.log import audited
from memories.conversations.extraction.candidates import Said
from memories.conversations.sessions import lock_session, model_lane, serial_of
from memories.conversations.summary.by_model import LONGEST_TURN, rewrite_entries
from memories.conversations.summary.by_rules import pick_entries
from memories.conversations.summary.entries import (
    SummaryEntry,
    current_entries,
    dump_entries,
    load_entries,
    message_ids_of,
    roll,
)
from memories.models import Message, Session, Source, Status
from memories.providers.chat import ChatModel
from memories.store.policy import screen
from memories.text.key_words import key_words
from memories.visibility.rule import Hidden, blanked, hidden_spans, taken_back
from memories.visibility.unread import unread_spans
from tenants.jobs import enqueue
from tenants.models import Job

ROUND_MESSAGES = 200
ROUND_TOKENS = 50_000
MODEL_ROUND_TOKENS = 6000

Place = tuple[str, UUID | None]
"""A message's namespace and agent."""


def stored_entries(session: Session) -> list[SummaryEntry]:
    return load_entries(session.summary, session.summary_lineage)


def resting_on(entries: Sequence[SummaryEntry], messages: Q) -> list[SummaryEntry]:
    """The entries that were drawn only from messages that meet the condition."""
    if not (entries and messages):
        return list(entries)
    allowed = set(Message.objects.filter(messages, id__in=message_ids_of(entries)).values_list("id", flat=True))
    return [entry for entry in entries if entry.message_ids <= allowed]


def read_summary(session: Session, messages: Q | None = None) -> list[SummaryEntry]:
    """The entries that may be shown now. With `messages`, only those drawn from such messages alone."""
    entries = resting_on(stored_entries(session), messages or Q())
    return current_entries(entries, hidden_spans(message_ids_of(entries))) if entries else []


def roll_forward(
    actor: Actor, session: Session, through: int, model: ChatModel | None, room: int = MODEL_ROUND_TOKENS
) -> None:
    """One round towards position `through`, outside any transaction. It writes nothing if what it read has changed.

    `room` is the tokens of messages that a model is given. With no model, rules do the work.
    """
    messages, reached = _next_round(session, through, model, room if model else ROUND_TOKENS)
    unread = unread_spans(message.id for message in messages)
    messages = [message for message in messages if message.id not in unread]
    earlier = stored_entries(session)
    read = message_ids_of(earlier) | {message.id for message in messages}
    hidden = taken_back(read)
    places = _by_place(earlier)
    # Each place is summarised alone, so that no entry and no prompt holds words from two of them.
    for place in dict.fromkeys((message.namespace, message.agent_id) for message in messages):
        said = {one.id: _said(one, hidden) for one in messages if (one.namespace, one.agent_id) == place}
        places[place] = _rolled(places[place], said, model)
    entries = [entry for own in places.values() for entry in own]
    with audited(actor) as log:
        locked = lock_session(session.id)
        if locked is None or _progress(locked) != _progress(session) or not _are_unchanged(messages):
            return
        if model and taken_back(read) != hidden:
            return
        locked.summary, locked.summary_lineage = dump_entries(entries)
        locked.summarised_through = reached
        locked.save(update_fields=["summary", "summary_lineage", "summarised_through"])
        log.add("session.compacted", session.id, locked.owner_id, through=reached, by_model=model is not None)


def start_compaction(actor: Actor, session: Session, through: int) -> Job:
    args, owner_id = {"session_id": session.id, "through": through}, session.owner_id
    return enqueue("compact", args, actor=actor, subject_id=owner_id, serial=serial_of(owner_id), lane=model_lane())


def discard_summaries(actor: Actor, session_ids: Iterable[UUID]) -> list[UUID]:
    """Empty these sessions' summaries now, and queue their rebuilding from the messages that then remain.

    For erasure and redaction, inside their transaction. Returns the memories that were made from the summaries,
    which the caller erases: the rebuild writes new ones.
    """
    memory_ids = []
    with audited(actor) as log:
        sessions = Session.objects.filter(id__in=list(session_ids)).select_related("summary_memory")
        for session in sessions.defer("state", "summary", "summary_lineage"):
            memory = session.summary_memory
            if not (session.summarised_through or memory):
                continue
            memory_ids += [memory.id] if memory else []
            due = session.summary_memory_due or bool(memory and memory.status == Status.ACTIVE)
            Session.objects.filter(id=session.id).update(
                summary=[], summary_lineage=[], summarised_through=0, summary_memory=None, summary_memory_due=due
            )
            start_compaction(WORKER, session, session.summarised_through)
            log.add("session.summary_discarded", session.id, session.owner_id)
    return memory_ids


def drop_entries_of(message_ids: Iterable[UUID]) -> None:
    """With the owners locked, before these messages are deleted: take what rests on them out of the summaries.

    An entry that outlived its messages could no longer be withheld or erased with the fact that it repeats.
    """
    going = set(message_ids)
    for session in Session.objects.filter(messages__in=going).distinct().only("summary", "summary_lineage"):
        kept = [entry for entry in stored_entries(session) if going.isdisjoint(entry.message_ids)]
        session.summary, session.summary_lineage = dump_entries(kept)
        session.save(update_fields=["summary", "summary_lineage"])


def _next_round(session: Session, through: int, model: ChatModel | None, room: int) -> tuple[list[Message], int]:
    """The messages of the next round, and the position that it reaches."""
    waiting = session.messages.filter(position__gt=session.summarised_through, position__lte=through, extract=True)
    waiting = waiting.exclude(text="").order_by("position")
    sizes = list(waiting.values_list("position", "token_count")[:ROUND_MESSAGES])
    reached = through if len(sizes) < ROUND_MESSAGES else sizes[-1][0]
    for position, tokens in sizes[:-1]:
        room -= min(tokens, LONGEST_TURN) if model else tokens
        if room <= 0:
            reached = position
            break
    return list(waiting.filter(position__lte=reached).defer("payload", "metadata")), reached


def _by_place(entries: Sequence[SummaryEntry]) -> dict[Place | None, list[SummaryEntry]]:
    """An entry that does not rest on exactly one place is under None."""
    rows = Message.objects.filter(id__in=message_ids_of(entries)).values_list("id", "namespace", "agent")
    places = {message_id: (namespace, agent_id) for message_id, namespace, agent_id in rows}
    grouped: dict[Place | None, list[SummaryEntry]] = defaultdict(list)
    for entry in entries:
        own = {places.get(message_id) for message_id in entry.message_ids}
        grouped[own.pop() if len(own) == 1 else None].append(entry)
    return grouped


def _rolled(earlier: list[SummaryEntry], messages: Mapping[UUID, Said], model: ChatModel | None) -> list[SummaryEntry]:
    ruled = [entry for entry in earlier if not entry.by_model]
    ruled = roll(ruled, pick_entries(messages, needs_goal=not any(entry.section == "goal" for entry in ruled)))
    if model and model.instructions:
        ruled = _remembered(ruled)
    if model is None:
        return [entry for entry in earlier if entry.by_model] + ruled
    withheld = hidden_spans(message_ids_of(earlier) | set(messages))
    written = rewrite_entries(model, current_entries(earlier, withheld), messages, withheld)
    return [replace(entry, text=screen(entry.text, reject=False).value) for entry in written] + ruled


def _remembered(entries: Sequence[SummaryEntry]) -> list[SummaryEntry]:
    """Only the model can follow what the tenant forbids keeping, so an entry must say no more than its memories."""
    words: dict[UUID, set[str]] = defaultdict(set)
    drawn = Source.objects.filter(message__in=message_ids_of(entries), memory__isnull=False)
    for message_id, content in drawn.values_list("message", "memory__content"):
        words[message_id] |= key_words(content)
    return [entry for entry in entries if all(key_words(entry.text) <= words[one] for one in entry.message_ids)]


def _said(message: Message, hidden: Hidden) -> Said:
    said_at = message.created_at.astimezone(timezone(timedelta(minutes=message.utc_offset)))
    return Said(message.role, message.name, blanked(message.text, hidden.get(message.id, ())), said_at)


def _progress(session: Session) -> tuple[Any, ...]:
    return session.summarised_through, session.summary, session.summary_lineage


def _are_unchanged(messages: Sequence[Message]) -> bool:
    now = Message.objects.filter(id__in=[message.id for message in messages]).values_list("id", "name", "text")
    return set(now) == {(message.id, message.name, message.text) for message in messages}
