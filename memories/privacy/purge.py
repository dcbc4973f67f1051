"""Taking erased bytes out of the database's files. Until then a deleted row is in its table, indexes and WAL."""

import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import ImproperlyConfigured
from django.db import DatabaseError, connection

from audit.actor import Actor
from audit.log import audited
from memories.models.privacy import Erasure, Removal
from tenants.models import Tenant
from tenants.scope import tenant_scope

SNAPSHOT_WAIT_SECONDS = 60
# Whoever needs the table queues behind a purge that waits for it, so the purge waits briefly and tries again.
LOCK_TIMEOUT = "3s"
LOCK_ATTEMPTS = 5

_OLDER = """
    SELECT count(*) FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND backend_type IS DISTINCT FROM 'autovacuum worker' AND age(%s::text::xid8::xid)
        < greatest(age(backend_xid), CASE WHEN datname = current_database() THEN age(backend_xmin) END)
"""
_TABLES = """
    SELECT format('%%I.%%I', schemaname, tablename) FROM pg_tables
    WHERE schemaname = ANY(%s) AND tablename NOT IN ('audit_event', 'audit_head', 'django_migrations') ORDER BY 1
"""


@dataclass
class Purged:
    """`remaining` says where erased bytes may still be. `retry` is set if running again could reach them."""

    tables: int = 0
    remaining: list[str] = field(default_factory=list)
    retry: bool = False


def purge(actor: Actor, tenants: Sequence[Tenant]) -> Purged:
    """Rewrite the shared tables and these tenants', and drop the old WAL. A table is locked while it is copied."""
    purged, due = Purged(), {}
    for tenant in tenants:
        with tenant_scope(tenant):
            due[tenant] = list(Removal.objects.filter(purged=False).values_list("id", flat=True))
            if Erasure.objects.filter(finished_at=None).exists():
                purged.remaining.append(f"An erasure in tenant {tenant.slug} is still under way.")
                purged.retry = True
    _wait_for_older_snapshots(purged)
    _rewrite_tables(["public", *(tenant.schema_name for tenant in tenants)], purged)
    _drop_old_wal(purged)
    for tenant, removals in due.items():
        with tenant_scope(tenant), audited(actor) as log:
            if not purged.retry:
                Removal.objects.filter(id__in=removals).update(purged=True)
            log.add("database.purged", removals=len(removals), complete=not purged.remaining)
    return purged


def _query(statement: str, parameters: Sequence[Any] | None = None) -> list[Any]:
    """The first column of the result."""
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return [row[0] for row in cursor.fetchall()] if cursor.description else []


def _wait_for_older_snapshots(purged: Purged) -> None:
    """A rewrite copies every row that an open transaction could still see."""
    (now,) = _query("SELECT pg_current_xact_id()::text")
    deadline = time.monotonic() + SNAPSHOT_WAIT_SECONDS
    while _query(_OLDER, [now])[0]:
        if time.monotonic() > deadline:
            purged.remaining.append("A long transaction, such as a backup, can still see the erased rows.")
            purged.retry = True
            return
        time.sleep(0.05)


def _rewrite_tables(schemas: list[str], purged: Purged) -> None:
    busy, refused = [], []
    _query(f"SET lock_timeout = '{LOCK_TIMEOUT}'")
    try:
        for table in _query(_TABLES, [schemas]):
            try:
                if _rewrite(table):
                    purged.tables += 1
                else:
                    refused.append(table)
            except DatabaseError:
                busy.append(table)
    finally:
        _query("RESET lock_timeout")
    if busy:
        purged.remaining.append(f"These tables were locked, or the disk had no room for a copy: {', '.join(busy)}.")
        purged.retry = True
    if refused:
        purged.remaining.append(f"This role may not rewrite {len(refused)} tables: run `purge` as their owner.")


def _rewrite(table: str) -> bool:
    """PostgreSQL skips a table that the role may not vacuum with only a warning, so see whether its file changed."""
    before = _query("SELECT pg_relation_filenode(%s)", [table])
    for attempt in range(1, LOCK_ATTEMPTS + 1):
        try:
            _query(f"VACUUM FULL {table}")
            break
        except DatabaseError:
            if attempt == LOCK_ATTEMPTS:
                raise
            time.sleep(1)
    return _query("SELECT pg_relation_filenode(%s)", [table]) != before


def _drop_old_wal(purged: Purged) -> None:
    try:
        for statement in ("CHECKPOINT", "SELECT pg_switch_wal()", "CHECKPOINT"):
            _query(statement)
    except DatabaseError:
        purged.remaining.append("This role may not switch the WAL, so erased text stays there until it is overwritten.")
    kept_by = {
        "wal_recycle": "The server recycles WAL files, which keep erased text until it is overwritten (wal_recycle).",
        "archive_mode": "The server archives its WAL, and the archive keeps erased text (archive_mode).",
        "wal_keep_size": "The server keeps old WAL files, which hold erased text (wal_keep_size).",
    }
    for setting, cause in kept_by.items():
        if _query("SELECT current_setting(%s)", [setting])[0] not in ("off", "0"):
            purged.remaining.append(cause)
    if _query("SELECT count(*) FROM pg_replication_slots")[0]:
        purged.remaining.append("Replicas and replication slots keep their own copies of the WAL.")


def in_purge_window(now: datetime) -> bool:
    """Whether `now` is inside MEMORYHUB_PURGE_WINDOW, such as 02:00-04:00, in UTC. With none set, it never is."""
    window = os.environ.get("MEMORYHUB_PURGE_WINDOW", "").strip()
    if not window:
        return False
    match = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d) ?- ?([01]?\d|2[0-4]):([0-5]\d)", window)
    if match is None:
        raise ImproperlyConfigured("MEMORYHUB_PURGE_WINDOW: write two times of day in UTC, such as 02:00-04:00.")
    start, end = int(match[1]) * 60 + int(match[2]), int(match[3]) * 60 + int(match[4])
    minute = now.astimezone(UTC).hour * 60 + now.astimezone(UTC).minute
    return start <= minute < end if start < end else not end <= minute < start
