"""Extraction from end to end: propose outside any transaction, then reconcile and write under the owner's lock."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta, timezone
from itertools import groupby
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from audit.actor import Actor
from audit.log import Log, audited
from memories.conversations.extraction import by_model
from memories.conversations.extraction.candidates import Candidate, Reason, Said, dropped
from memories.conversations.extraction.claims import Claim
from memories.conversations.extraction.known import Known, load_known
from memories.conversations.extraction.reconciliation import Outcome, Step, plan
from memories.conversations.extraction.rules import MAX_ANSWER_LENGTH, closing_question, extract_candidates
from memories.conversations.extraction.writing import carry_out, withhold_repeats
from memories.models import Memory, Message
from memories.models.decisions import Decision
from memories.models.index import Entry
from memories.providers.chat import get_chat_model
from memories.providers.embedder import EmbedderUnavailable
from memories.store import index
from memories.store.access import Caller
from memories.store.subjects import lock_subjects
from memories.text.sentences import Span

BATCH_MESSAGES = 20
# Rules need no prompt, and most of a batch's statements cost the same whatever its size.
RULES_BATCH = 40
# More than one message can take up in a prompt.
BATCH_CHARACTERS = 24_000
MAX_QUARANTINED_LENGTH = 2_000
# A redaction between reading and writing makes a batch start again.
ATTEMPTS = 3

Item = tuple[Message, Candidate]


class Shown(NamedTuple):
    """What a chat model is given beside the messages."""

    question: str
    known: list[Known]


class MessagesKeptChanging(RuntimeError):
    """The messages were rewritten during every attempt. Nothing was stored, and the job can be retried."""


def extract_messages(actor: Actor, message_ids: Iterable[UUID]) -> None:
    """Learn from those of the messages that have not been extracted. Call it outside any transaction.

    A chat model's `ChatError` is passed on; the messages of that batch are then left for a retry.
    """
    message_ids, setbacks, most = list(message_ids), 0, BATCH_MESSAGES if get_chat_model() else RULES_BATCH
    # Each batch is read afresh, so that a user who was erased during one is in no later prompt.
    pending = _pending(message_ids).select_related("session").defer("payload", "session__state", "session__summary")
    while messages := list(pending.order_by("received_at", "session", "position")[: most + 1]):
        batch = _first_batch(messages[:most])
        if not _extract(actor, batch):
            setbacks += 1
        elif len(batch) == len(messages):
            return
        if setbacks == ATTEMPTS:
            raise MessagesKeptChanging


def _pending(message_ids: Sequence[UUID]) -> QuerySet[Message]:
    decided = Decision.objects.filter(message=OuterRef("pk"))
    readable = Message.objects.filter(id__in=message_ids, role__in=["user", "assistant", "tool"]).exclude(text="")
    return readable.filter(~Exists(decided), extract=True, owner__erased_at=None, owner__paused=False)


def _first_batch(messages: list[Message]) -> list[Message]:
    """The leading messages that share a session, namespace and agent, and fit in one prompt."""
    _, run = next(groupby(messages, lambda message: (message.session_id, message.namespace, message.agent_id)))
    batch, size = [], 0
    for message in run:
        size += by_model.prompt_length(message.role, message.text)
        if size > BATCH_CHARACTERS:
            break
        batch.append(message)
    return batch


def _extract(actor: Actor, messages: list[Message]) -> bool:
    """False if the messages, or what a model was shown with them, changed meanwhile. Nothing was written then."""
    method, items, shown = _propose(messages)
    wanted = [item for item in items if item[1].kept or item[1].reason is Reason.INJECTION]
    contents = list({candidate.content: None for _, candidate in wanted if candidate.kept})
    vectors = dict(zip(contents, index.embed_texts(contents), strict=True)) if contents else {}
    claims = [Claim(candidate.content, candidate.span.of(message.text)) for message, candidate in wanted]
    linked = [candidate.link.memory_id for _, candidate in wanted if candidate.link]
    with audited(actor) as log:
        lock_subjects([messages[0].owner_id])
        current = _pending([message.id for message in messages]).values_list("id", "owner_id", "text")
        if set(current) != {(message.id, message.owner_id, message.text) for message in messages}:
            return False
        if method == Decision.Method.MODEL and not _still_stands(shown, messages[0]):
            return False
        steps = plan(wanted, claims, load_known(messages[0], claims, linked))
        carry_out(Caller(actor), steps, vectors)
        withhold_repeats(Caller(actor), messages)
        _record(log, method, items, steps)
    _embed_reworded(steps)
    return True


def _propose(messages: list[Message]) -> tuple[str, list[Item], Shown]:
    """Rules always look for injections. They also extract, unless there is a chat model."""
    model, said = get_chat_model(), [_said(message) for message in messages]
    question = _question_before(messages[0]) if model or len(said[0].text) <= MAX_ANSWER_LENGTH else ""
    previous = [question, *(one.text if one.role == "assistant" else "" for one in said[:-1])]
    found = [
        extract_candidates(one.text, role=one.role, said_at=one.at, previous=before)
        for one, before in zip(said, previous, strict=True)
    ]
    known = load_known(messages[0], by_model.lookup_claims(said, found)) if model else []
    if model:
        found = by_model.propose(model, question, said, found, known)
    items = [
        (message, _as_written(candidate))
        for message, candidates in zip(messages, found, strict=True)
        for candidate in _merged(message.text, candidates) or _nothing_in(message)
    ]
    return (Decision.Method.MODEL if model else Decision.Method.RULES), items, Shown(question, known)


def _still_stands(shown: Shown, first: Message) -> bool:
    """A model may repeat anything in its prompt, so its reply is of no use once some of that is erased or redacted."""
    then = {(one.stored.id, one.stored.content) for one in shown.known if one.stored}
    now = Memory.objects.filter(id__in=[memory_id for memory_id, _ in then]).values_list("id", "content")
    return set(now) == then and _question_before(first) == shown.question


def _question_before(message: Message) -> str:
    """What the assistant had just asked. The rest of its turn is left out: it might repeat what was since deleted."""
    if message.position <= 1 or message.role != "user":
        return ""
    turn = Message.objects.filter(session=message.session_id, position=message.position - 1, role="assistant")
    return closing_question(turn.filter(extract=True).values_list("text", flat=True).first() or "")


def _said(message: Message) -> Said:
    local: datetime = message.created_at.astimezone(timezone(timedelta(minutes=message.utc_offset)))
    return Said(message.role, message.name, message.text, local)


def _merged(text: str, candidates: list[Candidate]) -> list[Candidate]:
    """Neighbours that were set aside for one reason become one, so that a long reply is one decision."""
    merged: list[Candidate] = []
    for candidate in candidates:
        if merged and not candidate.kept and merged[-1].reason is candidate.reason:
            merged[-1] = replace(merged[-1], span=Span(merged[-1].span.start, candidate.span.end))
        else:
            merged.append(candidate)
    return [one if one.kept else dropped(text, one.span, one.reason) for one in merged]


def _nothing_in(message: Message) -> list[Candidate]:
    reason = {"assistant": Reason.ASSISTANT, "tool": Reason.QUOTED}.get(message.role, Reason.SMALL_TALK)
    return [Candidate("", Span(0, len(message.text)), reason)]


def _as_written(candidate: Candidate) -> Candidate:
    if candidate.reason is not Reason.INJECTION:
        return candidate
    return replace(candidate, content=candidate.content[:MAX_QUARANTINED_LENGTH], memory_type="general")


def _record(log: Log, method: str, items: list[Item], steps: list[Step]) -> None:
    by_candidate = {id(step.candidate): step for step in steps}
    decisions = []
    for message, candidate in items:
        step = by_candidate.get(id(candidate))
        decisions.append(
            Decision(
                message=message,
                start=candidate.span.start,
                end=candidate.span.end,
                outcome=step.outcome if step else Outcome.DROPPED,
                reason=candidate.reason,
                method=method,
                memory=step.subject.stored if step and step.subject else None,
            )
        )
    Decision.objects.bulk_create(decisions, batch_size=500)
    # Small talk that only the rules read changes no memory, and need not queue for the head of the audit chain.
    if steps or method == Decision.Method.MODEL:
        first, counts = items[0][0], Counter(str(decision.outcome) for decision in decisions)
        log.add("session.extracted", first.session_id, first.owner_id, method=str(method), **counts)


def _embed_reworded(steps: list[Step]) -> None:
    """A correction gets its wording under the lock, where nothing may be embedded. The backlog job is the fallback."""
    reworded = [
        step.subject.stored.id
        for step in steps
        if step.creates
        and step.subject
        and step.subject.stored
        and step.subject.claim.content != step.candidate.content
    ]
    if reworded:
        with suppress(EmbedderUnavailable):
            index.embed_entries(Entry.objects.filter(memory__in=reworded, model_key=None))
