"""Embeds what has no vectors yet, and what another model embedded."""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet

from memories.models.index import Entry
from memories.providers.embedder import EmbedderUnavailable, get_embedder
from memories.providers.embedder.base import TextRefused
from memories.store.index import embed_entries
from memories.store.vectors import model_key
from tenants.jobs import Continue, handler
from tenants.models import Job
from tenants.scope import current_tenant

BATCH = 32
SLICE_SECONDS = 2


def backlog() -> QuerySet[Entry]:
    return Entry.objects.filter(model_key=None)


def outdated(model: str) -> QuerySet[Entry]:
    """The entries that `model` has not embedded."""
    return Entry.objects.exclude(model_key=model_key(model))


def to_embed() -> QuerySet[Entry]:
    """What the present embedder has yet to embed. This reads every entry, where `backlog` has an index."""
    embedder = get_embedder()
    return outdated(embedder.model_id) if embedder else backlog()


def _has_work() -> bool:
    last = Job.objects.filter(tenant=current_tenant(), kind="embed", result__isnull=False).order_by("created_at").last()
    return (backlog().exists() or bool(last and last.result and last.result["waiting"])) and get_embedder() is not None


@handler("embed", every=timedelta(minutes=1), when=_has_work)
def embed_backlog(job: Job) -> dict[str, Any] | Continue:
    """With no embedder it ends at once, and the routine starts it again when there is one."""
    embedded, deadline = job.cursor.get("embedded", 0), time.monotonic() + SLICE_SECONDS
    entries = to_embed()
    with suppress(EmbedderUnavailable):
        for after, count in embed_in_batches(entries, job.cursor.get("after", 0)):
            embedded += count
            if time.monotonic() > deadline:
                return Continue({"after": after, "embedded": embedded}, embedded / (embedded + entries.count() or 1))
    return {"embedded": embedded, "waiting": entries.count()}


def embed_in_batches(entries: QuerySet[Entry], after: int = 0) -> Iterator[tuple[int, int]]:
    """Yields each batch's last id and how many were embedded. Old vectors stay until new ones replace them."""
    while ids := list(entries.filter(id__gt=after).order_by("id").values_list("id", flat=True)[:BATCH]):
        after = ids[-1]
        yield after, _embed_batch(entries, ids)


def _embed_batch(entries: QuerySet[Entry], ids: list[int]) -> int:
    """A text that the endpoint refuses stays in the backlog, and holds up none of the others."""
    try:
        return embed_entries(entries.filter(id__in=ids))
    except TextRefused:
        half = len(ids) // 2
        return _embed_batch(entries, ids[:half]) + _embed_batch(entries, ids[half:]) if half else 0
