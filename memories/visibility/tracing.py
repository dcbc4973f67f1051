"""Tracing a withdrawal: finding where it was said and echoed, and hiding those passages."""

from collections.abc import Iterable
from datetime import timedelta
from uuid import UUID

from django.db.models import F, QuerySet
from django.db.models.functions import Substr
from django.utils import timezone

from audit.actor import WORKER
from audit.log import Log, audited
from memories.models import AccessScope, Message, Session, Source
from memories.models.passage import Passage
from memories.models.withdrawal import HiddenPassage, Withdrawal
from memories.store.subjects import lock_subjects
from memories.visibility import passages
from memories.visibility.clues import Clues
from memories.visibility.rule import LAPSES
from memories.visibility.search import Found, Reader, Statement, clues_of, search_stored
from tenants.jobs import enqueue

Cause = Withdrawal.Cause
# Clues are then made again from the stored text, or dropped: so none outlasts erased text by more than this.
CLUES_KEPT_FOR = timedelta(days=30)


def untraced() -> QuerySet[Withdrawal]:
    return Withdrawal.objects.filter(traced_at=None, owner__erased_at=None)


def with_old_clues() -> QuerySet[Withdrawal]:
    old = Withdrawal.objects.filter(clues__isnull=False, traced_at__lt=timezone.now() - CLUES_KEPT_FOR)
    return old.filter(owner__erased_at=None)


def trace(withdrawals: Iterable[Withdrawal]) -> None:
    """Call it outside any transaction. One whose messages change meanwhile stays untraced, for the job to take up."""
    reader = Reader()
    for withdrawal in withdrawals:
        began, statement = timezone.now(), statement_of(withdrawal)
        clues = clues_of(statement, reader)
        found = search_stored(statement, clues, reader)
        with audited(WORKER) as log:
            lock_subjects({withdrawal.owner_id, *(message.owner_id for message, _ in found)})
            stored = Withdrawal.objects.filter(id=withdrawal.id, owner=withdrawal.owner_id)
            if not (stored.exists() and passages.still_as_read(found) and statement_of(withdrawal) == statement):
                continue
            if Message.objects.filter(owner=withdrawal.owner_id, received_at__gte=began).exists():
                continue
            stored.update(traced_at=timezone.now(), clues=clues.packed() if clues.statements else withdrawal.clues)
            hide_found(log, withdrawal, statement, clues, found)


def hide_found(log: Log, withdrawal: Withdrawal, statement: Statement, clues: Clues, found: list[Found]) -> None:
    hidden = [*passages.said_passages(withdrawal, statement.said), *passages.echo_passages(withdrawal, found)]
    passages.hide(log, hidden)
    drop_model_entries(statement, clues, {passage.message_id for passage in hidden})


def renew_clues(withdrawals: Iterable[Withdrawal]) -> None:
    reader = Reader()
    for withdrawal in withdrawals:
        lapsed = withdrawal.cause in LAPSES and withdrawal.since < timezone.now() - CLUES_KEPT_FOR
        clues = None if lapsed or withdrawal.cause == Cause.ERASED else clues_of(statement_of(withdrawal), reader)
        packed = clues.packed() if clues and clues.statements else None
        Withdrawal.objects.filter(id=withdrawal.id).update(traced_at=timezone.now(), clues=packed)


def statement_of(withdrawal: Withdrawal) -> Statement:
    own = HiddenPassage.objects.filter(withdrawal=withdrawal, released=False).order_by("message", "start")
    statement = Statement(
        withdrawal.owner_id,
        texts=[],
        requests=[withdrawal.request_id] if withdrawal.request_id else [],
        memory_id=withdrawal.memory_id,
        lapsed=withdrawal.cause in LAPSES,
        began=withdrawal.created_at,
        ended=withdrawal.since,
    )
    add_passages(statement, own.filter(kind=HiddenPassage.Kind.SAID))
    if memory := withdrawal.memory:
        statement.shared, statement.began = memory.access_scope != AccessScope.PRIVATE, memory.created_at
        sources = Source.objects.filter(memory=memory, corrected=withdrawal.cause == Cause.CORRECTED)
        add_passages(statement, sources.filter(end__gt=F("start")).order_by("message", "start"))
        if withdrawal.cause == Cause.CORRECTED:
            statement.texts[:0] = memory.versions.filter(number=withdrawal.version).values_list("content", flat=True)
            statement.later = memory.content
        else:
            statement.texts.insert(0, memory.content)
        if withdrawal.cause == Cause.SUPERSEDED and memory.superseded_by:
            statement.later = memory.superseded_by.content
    return statement


def add_passages(statement: Statement, rows: QuerySet[Source] | QuerySet[HiddenPassage]) -> None:
    text = Substr("message__text", F("start") + 1, F("end") - F("start"))
    columns = ("message_id", "start", "end", "message__role", "message__received_at", text)
    for message_id, start, end, role, received_at, said in rows.values_list(*columns):
        if (passage := Passage(message_id, start, end)) not in statement.said:
            statement.said.append(passage)
            statement.texts += [said] if role == "user" or not statement.memory_id else []
            statement.began = min(statement.began, received_at)


def drop_model_entries(statement: Statement, clues: Clues, message_ids: set[UUID]) -> None:
    """A chat model saw all of a session, so any entry of its summary may repeat the statement without citing it.

    They go, and are written again. A lapse takes only those with its words.
    """
    told = Message.objects.filter(id__in=message_ids).values("session")
    sessions = Session.objects.filter(id__in=told, summary_lineage__contains=[{"by_model": True}])
    for session in sessions.only("owner", "summary", "summary_lineage"):
        kept = [
            (text, lineage)
            for text, lineage in zip(session.summary, session.summary_lineage, strict=False)
            if not lineage["by_model"] or (statement.lapsed and not clues.are_in(text))
        ]
        session.summary, session.summary_lineage = [text for text, _ in kept], [lineage for _, lineage in kept]
        if not statement.lapsed:
            enqueue("summarise_again", {"session_id": session.id}, subject_id=session.owner_id, once=True)
        session.save(update_fields=["summary", "summary_lineage"])
