"""Opening and lifting withdrawals as memories change, inside the transaction that changes them."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import pairwise
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, Func, OuterRef, QuerySet, UUIDField
from django.utils import timezone

from memories.models import AccessScope, Memory, Message, Origin, Source, Status, Version
from memories.models.recalls import Recall
from memories.models.withdrawal import HiddenPassage, Withdrawal
from memories.text.sameness import same_wording
from memories.visibility import passages, tracing
from tenants.jobs import enqueue
from tenants.scope import current_tenant, tenant_scope

Cause = Withdrawal.Cause
# So many are traced before the call that withdrew them returns. More are left to a job.
TRACED_AT_ONCE = 20


def follow_memories(memories: Sequence[Memory]) -> None:
    """Give each memory a withdrawal for all that it has said and no longer stands by, and for nothing else."""
    memories = [memory for memory in memories if memory.origin not in (Origin.SUMMARY, Origin.DERIVED)]
    if not memories:
        return
    wanted = {withdrawal.id: withdrawal for withdrawal in _withdrawals_of(memories)}
    stored = dict(Withdrawal.objects.filter(memory__in=memories).values_list("id", "since"))
    if lifted := stored.keys() - wanted.keys():
        lift(Withdrawal.objects.filter(id__in=lifted))
        _show_sources([memory for memory in memories if withdrawal_id(memory.id, Cause.DELETED) in lifted])
    Withdrawal.objects.bulk_update(
        [one for one in wanted.values() if stored.get(one.id, one.since) != one.since], ["since"]
    )
    trace_on_commit(Withdrawal.objects.bulk_create(one for one in wanted.values() if one.id not in stored))


def lift(withdrawals: QuerySet[Withdrawal]) -> None:
    passages.unhide(HiddenPassage.objects.filter(withdrawal__in=withdrawals))
    withdrawals.delete()


def _show_sources(restored: Sequence[Memory]) -> None:
    """While a memory was in the trash, its words may have been taken for the echo of something else."""
    own = Source.objects.filter(memory__in=restored, corrected=False)
    says = own.filter(message=OuterRef("message"), start__lt=OuterRef("end"), end__gt=OuterRef("start"))
    echoes = HiddenPassage.objects.filter(kind__in=(HiddenPassage.Kind.ECHO, HiddenPassage.Kind.DOUBTFUL))
    passages.unhide(echoes.filter(Exists(says), message__in=own.values("message")))


def withdrawal_id(memory_id: UUID, cause: str, version: int = 0) -> UUID:
    """The same in every database, so that importing an export twice adds nothing."""
    return UUID(bytes=hashlib.sha256(f"{memory_id}{cause}{version}".encode()).digest()[:16])


def trace_on_commit(withdrawals: Collection[Withdrawal]) -> None:
    """If that fails, a routine takes them up. Until then the rule hides all that could be an echo."""
    if len(withdrawals) > TRACED_AT_ONCE:
        enqueue("trace_withdrawals", once=True)
    elif withdrawals:
        tenant, ids = current_tenant(), [withdrawal.id for withdrawal in withdrawals]

        def trace() -> None:
            with tenant_scope(tenant):
                tracing.trace(tracing.untraced().filter(id__in=ids))
                if tracing.untraced().filter(id__in=ids).exists():
                    enqueue("trace_withdrawals", once=True)

        transaction.on_commit(trace, robust=True)


def _withdrawals_of(memories: Sequence[Memory]) -> Iterator[Withdrawal]:
    ending = [memory for memory in memories if memory.valid_to or memory.expires_at]
    talking = set(
        Message.objects.filter(owner__in={one.owner_id for one in ending}).values_list("owner", flat=True).distinct()
    )
    said = set(Source.objects.filter(memory__in=ending, message__isnull=False).values_list("memory", flat=True))
    # Whoever was served a shared memory may have been told it, though its owner, such as a team, never talks.
    shared = [memory.id for memory in ending if memory.access_scope != AccessScope.PRIVATE]
    recalls = Recall.objects.filter(memory_ids__overlap=shared) if shared else Recall.objects.none()
    served = set(
        recalls.values_list(Func("memory_ids", function="unnest", output_field=UUIDField()), flat=True).distinct()
    )
    corrections = _corrections([memory for memory in memories if memory.version > 1])
    for memory in memories:
        make = partial(_withdrawal, memory)
        yield from (make(Cause.CORRECTED, at, version) for version, at in corrections[memory.id])
        if memory.deleted_at and not (memory.expires_at and memory.expires_at <= memory.deleted_at):
            yield make(Cause.DELETED, memory.deleted_at)
        if memory.valid_to and (memory.owner_id in talking or memory.id in served):
            over = memory.status == Status.SUPERSEDED and memory.valid_to > timezone.now()
            yield make(Cause.SUPERSEDED, memory.updated_at if over else memory.valid_to)
        if memory.expires_at and memory.id in said:
            yield make(Cause.EXPIRED, memory.expires_at)


def _withdrawal(memory: Memory, cause: str, since: datetime, version: int = 0) -> Withdrawal:
    own_id = withdrawal_id(memory.id, cause, version)
    return Withdrawal(id=own_id, owner_id=memory.owner_id, memory=memory, cause=cause, version=version, since=since)


def _corrections(memories: Sequence[Memory]) -> dict[UUID, list[tuple[int, datetime]]]:
    """By memory, each version whose text an edit replaced and that it does not say again now, with the edit's time."""
    now = {memory.id: memory.content for memory in memories}
    edited = Version.objects.filter(memory__in=now, action__in=["updated", "reverted"]).values("memory")
    versions = Version.objects.filter(memory__in=edited).order_by("memory", "number")
    found = defaultdict(list)
    rows = versions.values_list("memory_id", "number", "content", "created_at")
    for (memory_id, number, old, _), (next_id, _, new, edited_at) in pairwise(rows):
        if memory_id == next_id and old != new and not same_wording(old, now[memory_id]):
            found[memory_id].append((number, edited_at))
    return found
