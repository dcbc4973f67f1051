"""Reconciles memories that were written directly, or came with a merged user, as extracted ones are reconciled."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from uuid import UUID

from django.utils import timezone

from audit.actor import Actor
from audit.log import audited
from memories.conversations.extraction.comparison import Comparison
from memories.conversations.extraction.known import Arrival, Known, Pool, as_known
from memories.conversations.extraction.labelling import judge_contents
from memories.conversations.extraction.reconciliation import plan
from memories.conversations.extraction.statements import likeliest
from memories.conversations.extraction.writing import settle
from memories.models import WRITABLE_FIELDS, AccessScope, Memory, Origin, Source, Status
from memories.providers.judges import JudgesUnavailable, Verdict, are_built
from memories.store import index
from memories.store.access import Caller
from memories.store.create import Written, create_memory
from memories.store.drafts import Prepared
from memories.store.lifecycle import archive_memories
from memories.store.lineage import outdate_derived
from memories.store.subjects import find_subject, lock_subjects
from tenants.errors import Refusal
from tenants.jobs import enqueue

REPEAT = "It repeats another memory."
# A repeat is folded whatever it has in these. Any other field that differs would be lost with it.
_MAY_DIFFER = {"key", "entities", "memory_type", "importance", "confidence", "event_at", "valid_from", "valid_to"}
_SAME = {*WRITABLE_FIELDS, "agent_id"} - _MAY_DIFFER - {"pinned", "summary", "metadata"}


@dataclass(frozen=True)
class Judged:
    """A prepared draft, set against what its owner has. With no `comparison`, a job does that after the write."""

    item: Prepared | Refusal
    comparison: Comparison | None = None


def judge_draft(item: Prepared | Refusal) -> Judged:
    """The slow part of a reconciled write. Call it outside any transaction."""
    if isinstance(item, Refusal) or item.draft.access_scope != AccessScope.PRIVATE or not are_built():
        return Judged(item)
    draft = item.draft
    owner, agent = find_subject(draft.owner), find_subject(draft.agent) if draft.agent else None
    with suppress(JudgesUnavailable):
        [verdict], at = judge_contents([draft.content]), draft.valid_from or timezone.now()
        arrival = _arrival(Known(draft.content, draft.speaker, draft.session_id, at, at), verdict, item.vectors)
        pool = Pool(owner.id if owner else UUID(int=0), draft.namespace, agent.id if agent else None)
        comparison = Comparison(pool, [arrival])
        comparison.bearings()
        draft = replace(draft, kind=arrival.known.kind, topic=arrival.known.topic, change=verdict.change)
        return Judged(replace(item, draft=draft), comparison)
    return Judged(item)


def write_reconciled(caller: Caller, judged: Judged) -> Written:
    """`create_memory`, but a repeat in other words gives the memory that was there, and a change supersedes it."""
    item, comparison = judged.item, judged.comparison
    with audited(caller.actor):
        if isinstance(item, Refusal) or comparison is None:
            written = create_memory(caller, item)
            reconcile_later(caller.actor, [written])
            return written
        lock_subjects([comparison.pool.owner_id])
        [step] = plan(comparison.arrivals, comparison.bearings())
        same = step.subject.stored
        if same and item.draft.dedupe and (same.status, same.key) == (Status.ACTIVE, item.draft.key):
            item = replace(item, draft=replace(item.draft, content=same.content, speaker=same.speaker), vectors=None)
        written = create_memory(caller, item)
        # A retry, which gives some other memory, has had its effects. What is quarantined has none.
        if written.memory.status == Status.ACTIVE and (written.created or written.memory == same):
            settle(caller, step, written.memory)
            written.memory.refresh_from_db()
    return written


def reconcile_later(actor: Actor, written: Sequence[Written]) -> None:
    if memory_ids := [one.memory.id for one in written if one.created]:
        enqueue("reconcile_memories", {"memory_ids": memory_ids}, actor=actor)


def reconcile_memories(actor: Actor, memory_ids: Sequence[UUID], apart: Sequence[UUID]) -> None:
    """Set stored memories against their owners' others, but for those in `apart`. Call it outside any transaction."""
    private = Memory.objects.filter(id__in=memory_ids, status=Status.ACTIVE, access_scope=AccessScope.PRIVATE)
    memories = private.exclude(origin__in=[Origin.SUMMARY, Origin.DERIVED]).filter(owner__paused=False)
    ordered = memories.order_by("owner_id", "namespace", "agent_id", "valid_from", "created_at")
    for pool, own in groupby(ordered, lambda memory: Pool(memory.owner_id, memory.namespace, memory.agent_id)):
        group = list(own)
        known, contents = as_known(group), [memory.content for memory in group]
        judged = zip(group, judge_contents(contents), index.embed_texts(contents), strict=True)
        arrivals = [_arrival(known[memory.id], verdict, vectors) for memory, verdict, vectors in judged]
        _reconcile(actor, Comparison(pool, arrivals, {*known, *apart}), group)


def fold_repeat(caller: Caller, repeat: Memory, kept: Memory, reason: str) -> None:
    """The repeat's sources go to the memory that stays, so that a later correction reaches them."""
    Source.objects.filter(memory=repeat, corrected=False).update(memory=kept, version=kept.version)
    archive_memories(caller, [repeat.id], reason)
    outdate_derived([repeat])
    # Erasing the one that stays must take its copy too.
    Source.objects.create(owner_id=kept.owner_id, memory=repeat, version=repeat.version, parent=kept)


def _reconcile(actor: Actor, comparison: Comparison, memories: list[Memory]) -> None:
    comparison.bearings()
    with audited(actor):
        lock_subjects([comparison.pool.owner_id])
        now = comparison.pool.memories().filter(id__in=[memory.id for memory in memories])
        versions, bearings = dict(now.values_list("id", "version")), comparison.bearings()
        # One that was changed or erased meanwhile is left as it is.
        standing = {one.known: memory for one, memory in zip(comparison.arrivals, memories, strict=True)}
        changed = {known for known, memory in standing.items() if versions.get(memory.id) != memory.version}
        kept = [
            (one, {other: bearing for other, bearing in own.items() if other not in changed})
            for one, own in zip(comparison.arrivals, bearings, strict=True)
            if one.known not in changed
        ]
        for (one, _), step in zip(kept, plan([one for one, _ in kept], [own for _, own in kept]), strict=True):
            memory, subject = standing[one.known], step.subject.stored
            if subject and subject.status == Status.ACTIVE:
                if subject != memory and _adds_nothing(memory, subject):
                    fold_repeat(Caller(actor), memory, subject, REPEAT)
                settle(Caller(actor), step, subject)


def _adds_nothing(repeat: Memory, kept: Memory) -> bool:
    plain = not (repeat.pinned or repeat.summary or repeat.metadata) and repeat.key in ("", kept.key)
    return plain and all(getattr(repeat, name) == getattr(kept, name) for name in _SAME)


def _arrival(known: Known, verdict: Verdict, vectors: index.Vectors | None) -> Arrival:
    known.kind, known.topic = known.kind or likeliest(verdict, kept=True), known.topic or verdict.topic
    known.change = verdict.change
    return Arrival(known, vectors)
