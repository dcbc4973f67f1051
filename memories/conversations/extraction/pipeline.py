"""Extraction from end to end: propose and judge outside any transaction, then write under the owner's lock."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from audit.actor import Actor
from audit.log import Log, audited
from memories.conversations.extraction import by_model
from memories.conversations.extraction.by_judges import extract_candidates
from memories.conversations.extraction.candidates import MAX_KEPT, Candidate, Reason, Said, dropped
from memories.conversations.extraction.comparison import Comparison
from memories.conversations.extraction.known import ASSISTANT, Arrival, Known, Pool
from memories.conversations.extraction.marks import obey_marks
from memories.conversations.extraction.neighbours import READ_CHARACTERS, find_neighbours
from memories.conversations.extraction.reading import as_said, read
from memories.conversations.extraction.reconciliation import Outcome, Step, plan
from memories.conversations.extraction.shaping import shaped
from memories.conversations.extraction.statements import likeliest
from memories.conversations.extraction.writing import Item, carry_out
from memories.models import Memory, Message, Status
from memories.models.decisions import Decision
from memories.models.index import Entry
from memories.providers.chat import ChatModel, get_chat_model
from memories.providers.embedder import EmbedderUnavailable
from memories.shaping.policy import ShapingPolicy
from memories.store import index
from memories.store.access import Caller
from memories.store.subjects import lock_subjects
from memories.text.sentences import Span

BATCH_MESSAGES = 20
# The judges need no prompt, and most of a batch's queries cost the same whatever its size.
JUDGES_BATCH = 40
# More than one message can take up in a prompt.
BATCH_CHARACTERS = 24_000
MAX_QUARANTINED_LENGTH = 2_000
# A redaction between reading and writing makes a batch start again.
ATTEMPTS = 3


class MessagesKeptChanging(RuntimeError):
    """The messages were rewritten during every attempt. Nothing was stored, and the job can be retried."""


def extract_messages(actor: Actor, message_ids: Iterable[UUID], *, without_model: bool = False) -> None:
    """Learn from those of the messages that have not been extracted. Call it outside any transaction.

    A `ChatError` or `JudgesUnavailable` is passed on; the messages of that batch are then left for a retry.
    """
    model = None if without_model else get_chat_model()
    message_ids, setbacks, most = list(message_ids), 0, BATCH_MESSAGES if model else JUDGES_BATCH
    # Each batch is read afresh, so that a user who was erased during one is in no later prompt.
    pending = _pending(message_ids).select_related("session").defer("payload", "session__state", "session__summary")
    while messages := list(pending.order_by("received_at", "session", "position")[: most + 1]):
        model = model and get_chat_model(Message.objects.filter(id=messages[0].id))
        batch = _first_batch(messages[:most], model)
        if not _extract(actor, batch, model):
            setbacks += 1
        elif len(batch) == len(messages):
            return
        if setbacks == ATTEMPTS:
            raise MessagesKeptChanging


def _pending(message_ids: Sequence[UUID]) -> QuerySet[Message]:
    decided = Decision.objects.filter(message=OuterRef("pk"))
    readable = Message.objects.filter(id__in=message_ids, role__in=["user", "assistant", "tool"]).exclude(text="")
    return readable.filter(~Exists(decided), extract=True, owner__erased_at=None, owner__paused=False)


def _first_batch(messages: list[Message], model: ChatModel | None) -> list[Message]:
    """The leading messages that share a session, namespace and agent, and fit in one prompt."""
    _, run = next(groupby(messages, lambda message: (message.session_id, message.namespace, message.agent_id)))
    batch, size = [], 0
    for message in run:
        size += min(len(message.text), by_model.read_limit(model, message.role))
        if size > BATCH_CHARACTERS:
            break
        batch.append(message)
    return batch


def _extract(actor: Actor, messages: list[Message], model: ChatModel | None) -> bool:
    """False if the messages, or what a model was shown with them, changed meanwhile. Nothing was written then."""
    said, pool = as_said(messages), Pool(messages[0].owner_id, messages[0].namespace, messages[0].agent_id)
    method, items, shown = _propose(messages, said, pool, model)
    wanted = [item for item in items if item.candidate.kept or item.candidate.reason is Reason.INJECTION]
    comparison = Comparison(pool, _arrivals(wanted))
    comparison.bearings()
    with audited(actor) as log:
        lock_subjects([pool.owner_id])
        current = _pending([message.id for message in messages]).values_list("id", "owner_id", "text")
        if set(current) != {(message.id, message.owner_id, message.text) for message in messages}:
            return False
        if as_said(messages) != said or not _still_stand(shown):
            return False
        steps = plan(comparison.arrivals, comparison.bearings())
        carry_out(Caller(actor), list(zip(wanted, comparison.arrivals, steps, strict=True)))
        obey_marks(actor, log, items)
        _record(log, method, items, dict(zip(map(id, wanted), steps, strict=True)))
    _embed_reworded(steps)
    return True


def _propose(
    messages: list[Message], said: list[Said], pool: Pool, model: ChatModel | None
) -> tuple[str, list[Item], list[Known]]:
    """The method, the candidates, and the memories that a chat model was shown. The judges read in either case."""
    readings, method, shown = read(said), Decision.Method.JUDGES, list[Known]()
    found = [extract_candidates(one, reading) for one, reading in zip(said, readings, strict=True)]
    found = shaped(ShapingPolicy.current(), said, found)
    sent = by_model.to_send(model, said, readings, found) if model else []
    if model and any(one.text.strip() for one in sent):
        asked = [own[:MAX_KEPT] if one.text else [] for one, own in zip(sent, found, strict=True)]
        method, shown = Decision.Method.MODEL, _worth_showing(pool, _items(messages, said, asked))
        found = by_model.propose(model, sent, found, shown)
    found = [_merged(one.text, own) or _nothing_in(one) for one, own in zip(said, found, strict=True)]
    return method, _items(messages, said, found), shown


def _items(messages: list[Message], said: list[Said], found: list[list[Candidate]]) -> list[Item]:
    by_message = zip(messages, said, found, strict=True)
    return [Item(message, one, _as_written(candidate)) for message, one, own in by_message for candidate in own]


def _arrivals(items: list[Item]) -> list[Arrival]:
    arrivals, counts = [], Counter(item.message.id for item in items)
    for item, vectors in zip(items, index.embed_texts([item.candidate.content for item in items]), strict=True):
        message, candidate, verdict = item.message, item.candidate, item.candidate.verdict
        speaker, at = message.name or (ASSISTANT if message.role == "assistant" else ""), message.created_at
        known = Known(candidate.content, speaker, message.session.external_id, at, at, agent_id=message.agent_id)
        known.message_id, known.context, known.shares_message = message.id, candidate.context, counts[message.id] > 1
        if verdict:
            known.kind, known.topic, known.change = likeliest(verdict, kept=True), verdict.topic, verdict.change
        if candidate.reason is Reason.INJECTION:
            known.status = Status.QUARANTINED
        links = dict.fromkeys(candidate.link.memory_ids, str(candidate.link.relation)) if candidate.link else {}
        said = candidate.span.of(item.said.text)[:READ_CHARACTERS] if verdict else ""
        arrivals.append(Arrival(known, vectors, said, links))
    return arrivals


def _worth_showing(pool: Pool, items: list[Item]) -> list[Known]:
    """The stored memories nearest to what the users said, oldest first."""
    found = find_neighbours(pool, _arrivals([item for item in items if item.candidate.verdict]))
    near = sorted((one for own in found for one in own.near), key=lambda one: -one.likeness)
    active = {one.known: None for one in near if one.known.stored and one.known.status == Status.ACTIVE}
    return sorted(list(active)[: by_model.MAX_SHOWN], key=lambda one: one.stated_at)


def _still_stand(shown: list[Known]) -> bool:
    """A model may repeat anything in its prompt, so its reply is of no use once some of that is erased or redacted."""
    then = {one.stored.id: one.content for one in shown if one.stored}
    return dict(Memory.objects.filter(id__in=then).values_list("id", "content")) == then


def _merged(text: str, candidates: list[Candidate]) -> list[Candidate]:
    """Neighbours that were set aside for one reason become one, so that a long reply is one decision."""
    merged: list[Candidate] = []
    for candidate in candidates:
        if merged and not _stands_alone(candidate) and merged[-1].reason is candidate.reason and not merged[-1].link:
            merged[-1] = replace(merged[-1], span=Span(merged[-1].span.start, candidate.span.end))
        else:
            merged.append(candidate)
    return [one if _stands_alone(one) else dropped(text, one.span, one.reason) for one in merged]


def _stands_alone(candidate: Candidate) -> bool:
    return candidate.kept or candidate.link is not None or candidate.reason is Reason.WITHHELD


def _nothing_in(message: Said) -> list[Candidate]:
    reason = {"assistant": Reason.ASSISTANT, "tool": Reason.QUOTED}.get(message.role, Reason.SMALL_TALK)
    return [Candidate("", Span(0, len(message.text)), reason)]


def _as_written(candidate: Candidate) -> Candidate:
    if candidate.reason is not Reason.INJECTION:
        return candidate
    return replace(candidate, content=candidate.content[:MAX_QUARANTINED_LENGTH], memory_type="general")


def _record(log: Log, method: str, items: list[Item], steps: dict[int, Step]) -> None:
    decisions = []
    for item in items:
        step = steps.get(id(item))
        decisions.append(
            Decision(
                message=item.message,
                start=item.candidate.span.start,
                end=item.candidate.span.end,
                outcome=step.outcome if step else Outcome.DROPPED,
                reason=item.candidate.reason,
                method=method,
                memory=step.subject.stored if step else None,
            )
        )
    Decision.objects.bulk_create(decisions, batch_size=500)
    # Small talk that only the judges read changes no memory, and need not queue for the head of the audit chain.
    if steps or method == Decision.Method.MODEL:
        first, counts = items[0].message, Counter(str(decision.outcome) for decision in decisions)
        log.add("session.extracted", first.session_id, first.owner_id, method=str(method), **counts)


def _embed_reworded(steps: list[Step]) -> None:
    """A correction gets its wording under the lock, where nothing may be embedded. The backlog job is the fallback."""
    if reworded := [step.subject.stored.id for step in steps if step.borrows and step.subject.stored]:
        with suppress(EmbedderUnavailable):
            index.embed_entries(Entry.objects.filter(memory__in=reworded, model_key=None))
