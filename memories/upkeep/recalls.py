"""Counts recalls from the recall log, afterwards, so that counting costs a recall nothing."""

from collections import Counter
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet

from audit.log import audited
from memories.models import Memory
from memories.models.recalls import Recall
from memories.models.upkeep import Bookmark
from memories.store.access import SYSTEM
from memories.store.subjects import lock_subjects
from tenants.sql import run_sql

PAGE = 500
# What staff try in the playground is not use.
COUNTED = ("retrieve", "context")


def uncounted() -> QuerySet[Recall]:
    return Recall.objects.filter(id__gt=Bookmark.objects.values_list("recall_id", flat=True).first() or 0)


def count_recalls() -> int:
    """Add the next page of the log to the memories' counts, and return the page's length."""
    if not uncounted().exists():
        return 0
    with audited(SYSTEM.actor) as log:
        bookmark, _ = Bookmark.objects.select_for_update().get_or_create(id=1)
        page = list(Recall.objects.filter(id__gt=bookmark.recall_id).order_by("id")[:PAGE])
        times: Counter[UUID] = Counter()
        latest: dict[UUID, datetime] = {}
        for recall in page:
            if recall.purpose in COUNTED:
                times.update(recall.memory_ids)
                latest |= dict.fromkeys(recall.memory_ids, recall.created_at)
        if times:
            lock_subjects(Memory.objects.filter(id__in=times).values_list("owner_id", flat=True).distinct())
            _add(times, latest)
            log.add("upkeep.counted", recalls=len(page), memories=len(times))
        if page:
            Bookmark.objects.filter(id=1).update(recall_id=page[-1].id)
    return len(page)


def _add(times: Counter[UUID], latest: dict[UUID, datetime]) -> None:
    run_sql(
        """
        UPDATE memories_memory SET recalls = recalls + seen.times, recalled_at = greatest(recalled_at, seen.latest)
        FROM unnest(%s::uuid[], %s::int[], %s::timestamptz[]) AS seen (id, times, latest)
        WHERE memories_memory.id = seen.id
        """,
        [list(times), list(times.values()), [latest[memory_id] for memory_id in times]],
    )
