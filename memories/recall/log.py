"""Records recalls from a thread of its own, in batches, so that recording one never slows it."""

import atexit
import json
import logging
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.db import close_old_connections, connection, transaction
from django.utils import timezone

from audit.actor import Actor
from memories.store.sql import run_sql
from tenants.models import Tenant
from tenants.scope import current_tenant, tenant_scope

logger = logging.getLogger(__name__)


class _Record(NamedTuple):
    """A row of `Recall`. Making and saving the model would hold the interpreter's lock for several times as long."""

    subject_id: UUID | None
    actor_kind: str
    actor_id: str
    purpose: str
    memory_ids: list[UUID]
    message_ids: list[UUID]
    best_score: float
    duration_ms: float
    created_at: datetime


GATHER_SECONDS = 0.5
# A new connection costs the database more than many recalls do, so it is kept while they keep coming.
IDLE_SECONDS = 30
# If the database is away for long, the oldest records go: they are statistics, and the audit log is elsewhere.
_waiting: deque[tuple[Tenant, _Record]] = deque(maxlen=20_000)
_wake, _writing, _started = threading.Event(), threading.Lock(), threading.Lock()


def log_recall(
    actor: Actor,
    subject_id: UUID | None,
    purpose: str,
    memory_ids: Iterable[UUID],
    message_ids: Iterable[UUID],
    duration_ms: float,
    best_score: float = 0,
) -> None:
    found = list(memory_ids), list(message_ids)
    record = _Record(subject_id, actor.kind, actor.id, purpose, *found, best_score, duration_ms, timezone.now())
    _waiting.append((current_tenant(), record))
    if _started.acquire(blocking=False):
        threading.Thread(target=_keep_writing, name="recall-log", daemon=True).start()
        atexit.register(flush_recalls)
    _wake.set()


def flush_recalls() -> None:
    """Write what is waiting, now."""
    with _writing:
        batches: dict[Tenant, list[_Record]] = defaultdict(list)
        for _ in range(len(_waiting)):
            tenant, record = _waiting.popleft()
            batches[tenant].append(record)
        for tenant, records in batches.items():
            try:
                _write(tenant, records)
            except Exception as error:
                logger.warning("%d recalls were not recorded: %s", len(records), type(error).__name__)


def _keep_writing() -> None:
    while _wake.wait():
        time.sleep(GATHER_SECONDS)
        _wake.clear()
        close_old_connections()
        flush_recalls()
        if not _wake.wait(IDLE_SECONDS):
            connection.close()


def _write(tenant: Tenant, records: list[_Record]) -> None:
    with tenant_scope(tenant), transaction.atomic():
        # One writer at a time, so that a reader who follows the ids misses none.
        run_sql("SELECT 1 FROM pg_advisory_xact_lock('memories_recall'::regclass::oid::bigint)")
        # A subject that is being erased is locked, and nothing more may be kept about it.
        present = run_sql(
            "SELECT id FROM memories_subject WHERE id = ANY(%s) AND erased_at IS NULL FOR KEY SHARE SKIP LOCKED",
            [list({record.subject_id for record in records if record.subject_id})],
        )
        kept = {None, *(subject_id for (subject_id,) in present)}
        rows = json.dumps([record._asdict() for record in records if record.subject_id in kept], default=str)
        columns = ", ".join(_Record._fields)
        run_sql(
            f"INSERT INTO memories_recall ({columns})"
            f" SELECT {columns} FROM json_populate_recordset(NULL::memories_recall, %s::json)",
            [rows],
        )
