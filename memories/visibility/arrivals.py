"""New messages against what was withdrawn before them: late echoes, old chats and replayed transcripts."""

from collections.abc import Collection, Iterator, Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Least

from audit.actor import WORKER
from audit.log import audited
from memories.models import Memory, Message, Session
from memories.models.withdrawal import HiddenPassage, Withdrawal
from memories.store.subjects import lock_subjects
from memories.text.checking import ASKS_WHETHER
from memories.text.folding import fold
from memories.text.injection import find_injections
from memories.visibility import nearby, passages
from memories.visibility.clues import READ_CHARACTERS, Clues
from memories.visibility.echoes import Matcher
from memories.visibility.rule import LAPSES
from memories.visibility.search import Found, Reader, Search, neighbouring_keys
from memories.visibility.tracing import statement_of
from tenants.errors import Conflict

Kind = HiddenPassage.Kind
# The latest so many of a person's withdrawals are looked for, of each sort.
TAKEN_BACK, LAPSED = 1000, 50
RESTATING_MEMORIES = 200


def hold(messages: Sequence[Message], suspect: Collection[UUID]) -> None:
    """As one session's messages are stored: hold back what their job may hide. It calls no model."""
    held = [passages.passage_of(one, (0, len(one.text)), Kind.UNCHECKED, None) for one in messages if one.id in suspect]
    for message in messages:
        injections = find_injections(message.text)
        # What else the message orders is quarantined with them, and only its job can tell what that is.
        spans = [(0, len(message.text))] if injections and message.extract else injections
        held += (passages.passage_of(message, span, Kind.INJECTION, None) for span in spans)
    for withdrawal, found in _echoes([message.id for message in messages], messages[0].session):
        held += (passages.passage_of(message, echo.span, Kind.UNCHECKED, withdrawal) for message, echo in found)
    HiddenPassage.objects.bulk_create(held, batch_size=500)


def unchecked(message_ids: Collection[UUID]) -> set[UUID]:
    held = HiddenPassage.objects.filter(message__in=message_ids, kind=Kind.UNCHECKED)
    return set(held.values_list("message", flat=True))


def check(message_ids: Collection[UUID]) -> None:
    """In their job, before anything is learned from them: hide the echoes, and let go of the rest that was held."""
    for session in Session.objects.filter(messages__in=message_ids).distinct().only("owner"):
        echoes = list(_echoes(message_ids, session))
        held = HiddenPassage.objects.filter(message__in=message_ids, message__session=session, kind=Kind.UNCHECKED)
        if not (echoes or held.exists()):
            continue
        with audited(WORKER) as log:
            lock_subjects([session.owner_id])
            if not passages.still_as_read([one for _, found in echoes for one in found]):
                raise Conflict("The messages changed while they were being checked.", "messages_changed")
            held.delete()
            standing = Withdrawal.objects.in_bulk([withdrawal.id for withdrawal, _ in echoes])
            hidden = [
                passages.echo_passages(withdrawal, found) for withdrawal, found in echoes if withdrawal.id in standing
            ]
            passages.hide(log, [passage for own in hidden for passage in own])


def release_judged(message_ids: Collection[UUID]) -> None:
    """After extraction: what had to be quarantined is now hidden with its quarantined memory."""
    hidden = HiddenPassage.objects.filter(message__in=message_ids)
    if not (owner_ids := set(hidden.values_list("owner", flat=True))):
        return
    with transaction.atomic():
        lock_subjects(owner_ids)
        hidden.filter(kind=Kind.INJECTION, message__decisions__isnull=False).delete()
        # A passage may have been hidden while it was being learned from.
        passages.follow_learned(message_ids)


def _echoes(message_ids: Collection[UUID], session: Session) -> Iterator[tuple[Withdrawal, list[Found]]]:
    served_memories, served_messages = nearby.served_lately(session)
    withdrawals = _live(session.owner_id, served_memories)
    arrived = Message.objects.filter(id__in=message_ids, session=session)
    if not (withdrawals and (messages := list(nearby.with_prompts(arrived).order_by("position")))):
        return
    first, replies = messages[0].position, [message for message in messages if message.role != "user"]
    reader, runs = Reader(), dict(neighbouring_keys(session.id, first, messages[-1].position))
    checks = [one for one in messages if one.role == "user" and ASKS_WHETHER.search(fold(one.text[:READ_CHARACTERS]))]
    asked_here = Withdrawal.objects.filter(owner=session.owner_id, request__session=session).values_list(
        "id", flat=True
    )
    said_here = _withdrawn_in(Q(message__session=session)).union(asked_here)
    served = _withdrawn_in(Q(message__in=served_messages)) | {
        one.id for one in withdrawals if one.memory_id in served_memories
    }
    for withdrawal in withdrawals:
        clues, lapsed = Clues(**withdrawal.clues or {}), withdrawal.cause in LAPSES
        replayed = _replayed(withdrawal, [runs[key] for key in clues.turns if key in runs])
        older = not lapsed and any(message.created_at <= withdrawal.dated for message in messages)  # type: ignore[attr-defined]
        matcher, knew = Matcher(clues, reader.meaning, lapsed=lapsed), withdrawal.id in said_here | served
        # This much costs no query, and sets aside nearly all of a long list.
        read = messages if replayed or older else replies
        touched = replayed or (knew and replies) or any(any(matcher.in_checks(reader.sentences(one))) for one in checks)
        if not (touched or any(matcher.may_be_in(reader.sentences(one)) for one in read)):
            continue
        if not (replayed or older) and _is_restated(withdrawal, clues):
            continue
        # Asking the judge about every withdrawal would cost seconds a reply, so only a session that knew gets that.
        served_at = [(session.id, first)] * (withdrawal.id in served)
        search = Search(statement_of(withdrawal), clues, reader, served_at, judged=knew or older)
        near = {*replayed, *message_ids}
        own = Message.objects.filter(id__in=near, session=session, role="user")
        found = search.in_users_words(own.defer("payload"), near, replayed) if replayed or older else []
        if found := found + search.in_checks(checks) + search.in_replies(replies):
            yield withdrawal, found


def _replayed(withdrawal: Withdrawal, runs: Sequence[list[UUID]]) -> set[UUID]:
    """Of runs of turns like those in which it was said, all but those very turns."""
    said = set(withdrawal.passages.filter(kind=Kind.SAID).values_list("message", flat=True)) if runs else set()
    return {message_id for run in runs if said.isdisjoint(run) for message_id in run}


def _live(owner_id: UUID, served: Collection[UUID]) -> list[Withdrawal]:
    """Another's memory can be echoed only where it was served. One that a message asked for is `dated` as that is."""
    clued = Withdrawal.objects.filter(Q(owner=owner_id) | Q(memory__in=served), clues__isnull=False)
    latest = clued.annotate(dated=Least("since", "request__created_at")).order_by("-created_at")
    lapse = Q(cause__in=LAPSES)
    return list(latest.exclude(lapse)[:TAKEN_BACK].union(latest.filter(lapse)[:LAPSED], all=True))


def _withdrawn_in(where: Q) -> set[UUID]:
    carrying = HiddenPassage.objects.filter(where, kind__in=(Kind.SAID, Kind.ECHO))
    return set(carrying.values_list("withdrawal", flat=True))


def _is_restated(withdrawal: Withdrawal, clues: Clues) -> bool:
    """Whether the same has been said or written again since, and is a memory now."""
    since = Memory.objects.current().filter(owner=withdrawal.owner_id, created_at__gt=withdrawal.created_at)
    newer = since.exclude(memory_type="summary").order_by("-created_at").values_list("content", flat=True)
    return withdrawal.cause not in LAPSES and any(map(clues.are_all_in, newer[:RESTATING_MEMORIES]))
