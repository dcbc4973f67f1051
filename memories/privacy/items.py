"""Erasing a memory, a message or a session, with what came from it. Each is done when its function returns."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import F, Q, QuerySet

from audit.actor import Actor
from audit.log import Log, audited
from memories.models import Memory, Message, Origin, Session, Source
from memories.models.passage import Passage
from memories.models.withdrawal import HiddenPassage
from memories.privacy import ledger
from memories.privacy.copies import copies_in, rewrite_copies
from memories.privacy.exports import withdraw_exports
from memories.privacy.inventory import delete_rows
from memories.privacy.leftover_fields import pass_to_remaining
from memories.privacy.lineage import erased_so_far, owners_of, remove_memories, remove_summaries, with_former_ids
from memories.privacy.remnants import Remnants, are_current, cut_from_notes, doubtful, hide_remnants, remnants_of
from memories.privacy.restrictions import lock_unheld
from memories.privacy.signals import session_erasing
from memories.privacy.spans import passage_finder
from memories.store import index
from memories.text.key_words import key_words
from memories.text.sentences import split_clauses
from memories.text.tokens import normalise
from memories.visibility.rule import withdrawn

# The echoes of so many of an erased session's memories are looked for in the person's other sessions.
TRACED_MEMORIES = 50


@dataclass(frozen=True)
class Erased:
    """`counts` gives the rows by kind. `doubtful` may repeat what was erased: they are hidden, and still stored."""

    counts: dict[str, int]
    doubtful: list[HiddenPassage]


def erase_memory(actor: Actor, memory: Memory) -> Erased:
    return erase_memories(actor, [memory.id])


def erase_memories(actor: Actor, memory_ids: Iterable[UUID]) -> Erased:
    """Erase the memories, and cut from messages the passages that said them and the words that surely repeat them."""
    memory_ids = list(memory_ids)
    remnants = remnants_of(memory_ids)
    with audited(actor) as log:
        owners = set(owners_of(memory_ids).values())
        if not owners:
            return Erased({}, [])
        lock_unheld(owners)
        remnants = remnants if are_current(remnants) else remnants_of(memory_ids)
        # Another person's message may echo a shared memory. It is hidden, and left for staff to cut.
        own = {found.message.id for one in remnants for found in one.found if found.message.owner_id in owners}
        echoes = [passage for one in remnants for passage in one.certain() if passage.message_id in own]
        passages = [*(passage for one in remnants for passage in _said(one)), *echoes]
        withdrawals = [hide_remnants(log, one, watch=True, cut=True) for one in remnants]
        removed = remove_memories(log, [*memory_ids, *_learned_from(echoes)]) + cut_passages(log, passages)
        cut_from_notes(log, remnants)
        withdraw_exports(owners)
        ledger.record("memories", memories=memory_ids, passages=passages, erased=erased_so_far(log))
        return Erased(dict(removed), doubtful(withdrawals))


def _said(remnants: Remnants) -> list[Passage]:
    """Where it was said. A source can cite a whole message, and is then narrowed to the clauses that say it."""
    statement, narrowed = remnants.statement, []
    sources = Source.objects.filter(memory=statement.memory_id, end__gt=F("start")).select_related("message", "memory")
    for source in sources.defer("message__payload"):
        assert source.message and source.memory
        text, wordings = source.message.text, source.memory.versions.values_list("content", flat=True)
        words = set().union(*map(key_words, wordings))
        clauses = [span for span in split_clauses(text) if source.start <= span.start and span.end <= source.end]
        saying = [span for span in clauses if not words.isdisjoint(key_words(span.of(text)))]
        if (
            saying
            and len(saying) < len(clauses)
            and not text[: source.start].strip()
            and not text[source.end :].strip()
        ):
            source.start, source.end = saying[0].start, saying[-1].end
            source.save(update_fields=["start", "end"])
        narrowed.append(Passage(source.message.id, source.start, source.end))
    statement.said[:] = narrowed
    return narrowed


def _learned_from(passages: Collection[Passage]) -> set[UUID]:
    """The memories that were learned from these echoes, and from nothing that may be shown."""
    stale = Source.objects.filter(message__in={one.message_id for one in passages}, memory__stale=True)
    return {
        memory_id
        for memory_id, message_id, start, end in stale.values_list("memory", "message", "start", "end")
        # An empty span marks a quoted question, which runs to the message's end.
        if any(
            one.message_id == message_id and one.end > start and (start == end or one.start < end) for one in passages
        )
    }


def cut_hidden(actor: Actor, hidden: HiddenPassage) -> None:
    with audited(actor) as log:
        lock_unheld([hidden.owner_id])
        stored = HiddenPassage.objects.filter(id=hidden.id)
        passages = [Passage(*row) for row in stored.values_list("message", "start", "end")]
        learned = _learned_from(passages)
        for message_id, start, end in passages:
            same = HiddenPassage.objects.filter(message=message_id, start=start, end=end)
            same.filter(kind=HiddenPassage.Kind.DOUBTFUL).update(kind=HiddenPassage.Kind.ECHO)
        remove_memories(log, learned)
        cut_passages(log, passages)
        withdraw_exports([hidden.owner_id])
        ledger.record("memories", memories=list(learned), passages=passages, erased=erased_so_far(log))


def cut_passages(log: Log, passages: Collection[tuple[UUID, int, int]]) -> Counter[str]:
    spans = defaultdict(list)
    for message_id, start, end in passages:
        spans[message_id].append((start, end))
    sessions = set()
    for message in Message.objects.filter(id__in=spans).only("text", "session_id", "owner_id"):
        find = passage_finder(message.text, spans[message.id])
        stored = Message.objects.filter(id=message.id)
        rewrite_copies(log, list(copies_in(stored, find, ("text", "payload"))), find)
        sessions.add(message.session_id)
        log.add("message.redacted", message.id, message.owner_id)
    return remove_summaries(log, sessions)


def erase_message(actor: Actor, message: Message) -> dict[str, int]:
    going = Message.objects.filter(id=message.id)
    remnants = _remnants_beyond(going)
    with audited(actor) as log:
        lock_unheld([message.owner_id])
        _hide_beyond(log, going, remnants)
        removed = remove_messages(log, going)
        log.add("message.erased", message.id, message.owner_id, removed=removed)
        withdraw_exports([message.owner_id])
        ledger.record("message", message=message.id, erased=erased_so_far(log))
    return dict(removed)


def erase_session(actor: Actor, session: Session) -> dict[str, int]:
    going = Message.objects.filter(session=session)
    remnants = _remnants_beyond(going)
    with audited(actor) as log:
        lock_unheld([session.owner_id])
        session_erasing.send(Session, session=session)
        _hide_beyond(log, going, remnants)
        _, *merged_ids = with_former_ids(session)
        removed = remove_session(log, session.id)
        log.add("session.erased", session.id, session.owner_id, removed=removed)
        withdraw_exports([session.owner_id])
        ledger.record("session", session=session.id, merged=merged_ids, erased=erased_so_far(log))
    return dict(removed)


def _remnants_beyond(going: QuerySet[Message]) -> list[Remnants]:
    """Where the assistant repeats what was learned from these messages alone."""
    if not Message.objects.filter(owner__in=going.values("owner"), role="assistant").exclude(id__in=going).exists():
        return []
    drawn = set(Source.objects.filter(message__in=going, memory__isnull=False).values_list("memory", flat=True))
    return [one.in_replies() for one in remnants_of(sorted(drawn - _known_without(going, drawn))[:TRACED_MEMORIES])]


def _hide_beyond(log: Log, going: QuerySet[Message], remnants: list[Remnants]) -> None:
    for one in remnants if are_current(remnants) else _remnants_beyond(going):
        hide_remnants(log, one, watch=False)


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
