"""Deleting what has been kept for as long as the tenant's settings allow. A legal hold stops it for that person."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from audit.actor import WORKER
from audit.log import audited
from memories.conversations.summary.storage import drop_entries_of
from memories.models import Memory, Message, Session, Source, Status
from memories.models.privacy import Export, PortalPass, Removal
from memories.models.recalls import Recall
from memories.privacy.exports import sweep_export_files
from memories.privacy.inventory import delete_rows
from memories.privacy.lineage import remove_memories
from memories.privacy.policy import Retention
from memories.store import index
from memories.store.subjects import lock_subjects

BATCH = 500


def apply_retention() -> dict[str, int]:
    """Delete all that is due in the current tenant, and count it by kind."""
    removed = Counter[str]()
    while batch := remove_due_batch():
        removed += batch
    return dict(removed)


def retention_due() -> bool:
    return any(rows.exists() for rows in _due())


def _due() -> Iterator[QuerySet[Any]]:
    policy, now = Retention.current(), timezone.now()
    free = Q(owner__hold=False, owner__erased_at=None)
    yield Memory.objects.filter(free, status=Status.DELETED, deleted_at__lte=now - timedelta(days=policy.trash_days))
    if policy.messages_days is not None:
        # Counted from arrival, so that an imported history is not deleted before it has been read.
        cutoff = now - timedelta(days=policy.messages_days)
        yield Message.objects.filter(free, received_at__lte=cutoff)
        emptied = ~Exists(Message.objects.filter(session=OuterRef("id")))
        yield Session.objects.filter(free, emptied, updated_at__lte=cutoff)
    old_recalls = Recall.objects.filter(created_at__lte=now - timedelta(days=policy.recall_log_days))
    yield old_recalls.exclude(subject__hold=True)
    yield Export.objects.filter(Q(expires_at__lte=now) | Q(created_at__lte=now - timedelta(days=policy.exports_days)))
    yield PortalPass.objects.filter(expires_at__lte=now)


def remove_due_batch() -> Counter[str]:
    for rows in _due():
        if ids := list(rows.values_list("pk", flat=True)[:BATCH]):
            return _remove(rows.filter(pk__in=ids))
    sweep_export_files()
    return Counter()


def _remove(rows: QuerySet[Any]) -> Counter[str]:
    with audited(WORKER) as log:
        if rows.model in (Memory, Message, Session):
            lock_subjects(rows.values_list("owner_id", flat=True))
            Removal.objects.create()
        if rows.model is Memory:
            removed = remove_memories(log, list(rows.values_list("id", flat=True)), "memory.trash_emptied")
        elif rows.model is Message:
            # What was learned from a message stays.
            learned = list(Source.objects.filter(message__in=rows).values_list("memory", flat=True))
            drop_entries_of(rows.values_list("id", flat=True))
            removed = delete_rows(rows)
            index.refresh_memories(Memory.objects.filter(id__in=learned))
        else:
            removed = delete_rows(rows)
        log.add("retention.applied", removed=removed)
    return removed
