"""Jobs that embed what has no vectors yet, and what another model embedded."""

import time
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet

from memories.models.index import Entry
from memories.providers.embedder import EmbedderUnavailable, embedder_status, get_embedder
from memories.store.index import embed_entries
from memories.store.vectors import embed_or_fail, model_key
from tenants.jobs import Continue, JobFailed, handler
from tenants.models import Job

BATCH = 32
SLICE_SECONDS = 3


def backlog() -> QuerySet[Entry]:
    return Entry.objects.filter(model_key=None)


def outdated(model: str) -> QuerySet[Entry]:
    """The entries that `model` has not embedded."""
    return Entry.objects.exclude(model_key=model_key(model))


@handler("embed", every=timedelta(minutes=1), when=lambda: backlog().exists() and get_embedder() is not None)
def embed_backlog(job: Job) -> dict[str, Any] | Continue:
    """With no embedder it ends at once, and the routine starts it again when there is one."""
    try:
        return _embed_slice(job, backlog())
    except EmbedderUnavailable:
        return {"embedded": job.cursor.get("embedded", 0), "waiting": backlog().count()}


@handler("reembed", scope="admin")
def reembed(job: Job) -> dict[str, Any] | Continue:
    """Old vectors stay until new ones replace them, so a run that stops half way loses nothing."""
    embedder = get_embedder(wait=True)
    if embedder is None:
        raise JobFailed("embedder_unavailable", f"The embedder is not available: {embedder_status().detail}")
    try:
        return _embed_slice(job, outdated(embedder.model_id))
    except EmbedderUnavailable as error:
        raise JobFailed("embedder_unavailable", f"The embedder is not available: {error}") from None


def _embed_slice(job: Job, entries: QuerySet[Entry]) -> dict[str, Any] | Continue:
    cursor = job.cursor or {"after": 0, "embedded": 0, "total": entries.count()}
    after, embedded, deadline = cursor["after"], cursor["embedded"], time.monotonic() + SLICE_SECONDS
    while ids := list(entries.filter(id__gt=after).order_by("id").values_list("id", flat=True)[:BATCH]):
        if time.monotonic() > deadline:
            return Continue(cursor | {"after": after, "embedded": embedded}, embedded / max(cursor["total"], 1))
        after, embedded = ids[-1], embedded + _embed_batch(entries, ids)
    return {"embedded": embedded, "waiting": entries.count()}


def _embed_batch(entries: QuerySet[Entry], ids: list[int]) -> int:
    try:
        return embed_entries(entries.filter(id__in=ids))
    except EmbedderUnavailable:
        embed_or_fail(["probe"])
    # The embedder works, so it refused one of these texts. That must not hold up the others.
    embedded = 0
    for entry_id in ids:
        with suppress(EmbedderUnavailable):
            embedded += embed_entries(entries.filter(id=entry_id))
    return embedded
