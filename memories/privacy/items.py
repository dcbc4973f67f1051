"""Erasing a memory, a message or a session, with what came from it. Each is done when its function returns."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import takewhile
from typing import Any
from uuid import UUID

from django.db.models import F, Q

from audit.actor import Actor
from audit.log import Log, audited
from memories.models import Memory, Message, Origin, Session, Source
from memories.privacy import ledger
from memories.privacy.copies import copies_in, rewrite_copies
from memories.privacy.exports import withdraw_exports
from memories.privacy.inventory import delete_rows
from memories.privacy.labels import pass_to_remaining
from memories.privacy.lineage import erased_so_far, owners_of, remove_memories, remove_summaries, with_former_ids
from memories.privacy.restrictions import lock_unheld
from memories.privacy.spans import exact_finder, merged
from memories.store import index
from memories.store.lineage import withdrawn
from memories.text.echoes import find_echoes
from memories.text.tokens import normalise

TURN_MESSAGES = 10

Passage = tuple[UUID, int, int]
"""A message's id, and the start and end of a stretch of its text."""


def erase_memory(actor: Actor, memory: Memory) -> dict[str, int]:
    return erase_memories(actor, [memory.id])


def erase_memories(actor: Actor, memory_ids: Iterable[UUID]) -> dict[str, int]:
    """Erase the memories, and cut the passages that they were learned from out of their messages."""
    memory_ids = list(memory_ids)
    with audited(actor) as log:
        owners = set(owners_of(memory_ids).values())
        if not owners:
            return {}
        lock_unheld(owners)
        passages = list(_passages(memory_ids))
        removed = remove_memories(log, memory_ids) + cut_passages(log, passages)
        withdraw_exports(owners)
        ledger.record("memories", memories=memory_ids, passages=passages, erased=erased_so_far(log))
    return dict(removed)


def _passages(memory_ids: Collection[UUID]) -> Iterator[Passage]:
    """Where these memories were said, and where the assistant's next turn repeats them."""
    sources = Source.objects.filter(memory__in=memory_ids, end__gt=F("start")).exclude(memory__origin=Origin.SUMMARY)
    for source in sources.select_related("message").defer("message__payload"):
        if message := source.message:
            yield message.id, source.start, source.end
            later = Message.objects.filter(session=message.session_id, position__gt=message.position).exclude(text="")
            turn = later.order_by("position").values_list("id", "role", "text")[:TURN_MESSAGES]
            for reply_id, _, text in takewhile(lambda reply: reply[1] != "user", turn):
                echoes = find_echoes(text, [message.text[source.start : source.end]])
                yield from ((reply_id, echo.start, echo.end) for echo in echoes)


def cut_passages(log: Log, passages: Collection[Passage]) -> Counter[str]:
    spans = defaultdict(list)
    for message_id, start, end in passages:
        spans[message_id].append((start, end))
    sessions = set()
    for message in Message.objects.filter(id__in=spans).only("text", "session_id", "owner_id"):
        find = exact_finder(message.text[start:end] for start, end in merged(spans[message.id]))
        stored = Message.objects.filter(id=message.id)
        rewrite_copies(log, list(copies_in(stored, find, ("text", "payload"))), find)
        sessions.add(message.session_id)
        log.add("message.redacted", message.id, message.owner_id)
    return remove_summaries(log, sessions)


def erase_message(actor: Actor, message: Message) -> dict[str, int]:
    with audited(actor) as log:
        lock_unheld([message.owner_id])
        removed = remove_messages(log, Message.objects.filter(id=message.id))
        log.add("message.erased", message.id, message.owner_id, removed=removed)
        withdraw_exports([message.owner_id])
        ledger.record("message", message=message.id, erased=erased_so_far(log))
    return dict(removed)


def erase_session(actor: Actor, session: Session) -> dict[str, int]:
    with audited(actor) as log:
        lock_unheld([session.owner_id])
        _, *merged_ids = with_former_ids(session)
        removed = remove_session(log, session.id)
        log.add("session.erased", session.id, session.owner_id, removed=removed)
        withdraw_exports([session.owner_id])
        ledger.record("session", session=session.id, merged=merged_ids, erased=erased_so_far(log))
    return dict(removed)


def remove_session(log: Log, session_id: UUID) -> Counter[str]:
    """Memories that carry the session's id and have no message behind them go too."""
    session = Session.objects.filter(id=session_id).first()
    if session is None:
        return Counter()
    labelled = Memory.objects.filter(owner=session.owner_id, session_id=session.external_id)
    unsourced = list(labelled.exclude(sources__message__isnull=False).values_list("id", flat=True))
    removed = remove_summaries(log, [session.id]) + remove_memories(log, unsourced)
    removed += remove_messages(log, Message.objects.filter(session=session))
    return removed + delete_rows(Session.objects.filter(id=session.id))


def remove_messages(log: Log, messages: Any) -> Counter[str]:
    removed = remove_summaries(log, set(messages.values_list("session_id", flat=True)))
    drawn = set(Source.objects.filter(message__in=messages, memory__isnull=False).values_list("memory", flat=True))
    learned = drawn - _known_without(messages, drawn)
    # Left behind, these would keep passages of the other messages out of recall.
    Source.objects.filter(memory__in=learned).exclude(withdrawn()).delete()
    pass_to_remaining(log, drawn - learned, messages)
    removed += remove_memories(log, learned) + delete_rows(messages)
    index.refresh_memories(Memory.objects.filter(id__in=drawn - learned))
    return removed


def _known_without(messages: Any, memory_ids: Collection[UUID]) -> set[UUID]:
    """The memories that owe nothing to these messages: they were known before, or the same words remain elsewhere."""
    sources = Source.objects.filter(memory__in=memory_ids, message__isnull=False)
    going = Q(message__in=messages)
    remaining = set(_quotations(sources.exclude(going)))
    informing = sources.filter(going, message__received_at__lte=F("memory__created_at"))
    informing |= sources.filter(going, memory__origin=Origin.IMPORTED)
    return set(memory_ids) - {quotation[0] for quotation in _quotations(informing) if quotation not in remaining}


def _quotations(sources: Any) -> Iterable[tuple[UUID, str]]:
    for memory_id, text, start, end in sources.values_list("memory", "message__text", "start", "end").iterator():
        yield memory_id, normalise(text[start:end] or text)
