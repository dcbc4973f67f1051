"""Records recalls from a thread of its own, in batches, so that recording one never slows it."""

import atexit
import logging
import threading
import time
from collections import defaultdict, deque
from collections.abc import Iterable
from uuid import UUID

from django.db import close_old_connections, connection, transaction

from audit.actor import Actor
from memories.models.recalls import Recall
from tenants.models import Tenant
from tenants.scope import current_tenant, tenant_scope
from tenants.sql import run_sql

logger = logging.getLogger(__name__)


GATHER_SECONDS = 0.5
# A new connection costs the database more than many recalls do, so it is kept while they keep coming.
IDLE_SECONDS = 30
# If the database is away for long, the oldest records go: they are statistics, and the audit log is elsewhere.
_waiting: deque[tuple[Tenant, Recall]] = deque(maxlen=20_000)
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
    record = Recall(
        subject_id=subject_id,
        actor_kind=actor.kind,
        actor_id=actor.id,
        purpose=purpose,
        memory_ids=list(memory_ids),
        message_ids=list(message_ids),
        best_score=best_score,
        duration_ms=duration_ms,
    )
    _waiting.append((current_tenant(), record))
    if _started.acquire(blocking=False):
        threading.Thread(target=_keep_writing, name="recall-log", daemon=True).start()
        atexit.register(flush_recalls)
    _wake.set()


def flush_recalls() -> None:
    """Write what is waiting, now."""
    with _writing:
        batches: dict[Tenant, list[Recall]] = defaultdict(list)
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


def _write(tenant: Tenant, records: list[Recall]) -> None:
    with tenant_scope(tenant), transaction.atomic():
        # One writer at a time, so that a reader who follows the ids misses none.
        run_sql("SELECT 1 FROM pg_advisory_xact_lock('memories_recall'::regclass::oid::bigint)")
        # A subject that is being erased is locked, and nothing more may be kept about it.
        present = run_sql(
            "SELECT id FROM memories_subject WHERE id = ANY(%s) AND erased_at IS NULL FOR KEY SHARE SKIP LOCKED",
            [list({record.subject_id for record in records if record.subject_id})],
        )
        kept = {None, *(subject_id for (subject_id,) in present)}
        Recall.objects.bulk_create([record for record in records if record.subject_id in kept])
