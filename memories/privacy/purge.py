"""Taking erased bytes out of the database's files. Until then a deleted row is in its table, indexes and WAL."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field

from audit.actor import Actor
from audit.log import audited
from audit.models import Head
from memories.models.privacy import Removal
from memories.privacy.purge_reach import may_rewrite, may_switch_wal, query, tables_of, wal_obstacles
from memories.privacy.rewriting import rewrite_table
from tenants.models import Tenant
from tenants.scope import public_scope, tenant_scope

SNAPSHOT_WAIT_SECONDS = 60
BRIEF_WAIT_SECONDS, LONG_WAIT_SECONDS = 0.25, 10
# The shared tables that can hold anyone's text, which are all small. Jobs and deliveries hold only ids, and are too
# large and busy to lock while other tenants are being served.
SHARED_WITH_TEXT = [
    f"public.{name}"
    for name in (
        *("tenants_apikey", "tenants_handover", "tenants_invitation", "tenants_tenant", "tenants_webhook"),
        "django_session",
    )
]

_OLDER = """
    SELECT count(*) FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND backend_type IS DISTINCT FROM 'autovacuum worker' AND age(%s::text::xid8::xid)
        < greatest(age(backend_xid), CASE WHEN datname = current_database() THEN age(backend_xmin) END)
"""


@dataclass
class Purged:
    """`remaining` says where erased bytes may still be. `retry` is set if running again could reach them."""

    tables: int = 0
    remaining: list[str] = field(default_factory=list)
    retry: bool = False

    def put_off(self, cause: str) -> None:
        self.remaining.append(cause)
        self.retry = True


def purge(actor: Actor, tenants: Sequence[Tenant], *, insist: bool = True, background: bool = False) -> Purged:
    """Rewrite the shared tables and these tenants', and drop the old WAL. A table is locked while it is copied.

    With `insist` it waits longer for a tenant's locks. In the `background` it spares the shared tables that hold no
    text, and waits only briefly for the others.
    """
    purged, due = Purged(), {}
    with public_scope():
        through = Head.objects.get().seq
    for tenant in tenants:
        with tenant_scope(tenant):
            due[tenant] = list(Removal.objects.filter(purged=False).values_list("id", flat=True))
    shared = _older_snapshots_ended(purged)
    started = time.monotonic()
    tables, patience = (SHARED_WITH_TEXT, BRIEF_WAIT_SECONDS) if background else (None, LONG_WAIT_SECONDS)
    shared = shared and _rewrite("public", patience, purged, tables)
    patience = LONG_WAIT_SECONDS if insist else BRIEF_WAIT_SECONDS
    done = [tenant for tenant in tenants if shared and _rewrite(tenant.schema_name, patience, purged)]
    milliseconds = round((time.monotonic() - started) * 1000)
    if shared and may_switch_wal():
        for statement in ("CHECKPOINT", "SELECT pg_switch_wal()", "CHECKPOINT"):
            query(statement)
    purged.remaining += (obstacles := wal_obstacles())
    for tenant in Tenant.objects.filter(id__in=[tenant.id for tenant in done]):
        with tenant_scope(tenant), audited(actor) as log:
            Removal.objects.filter(id__in=due[tenant]).update(purged=True)
            log.add("database.purged", removals=len(due[tenant]), complete=not obstacles)
    with public_scope(), audited(actor) as log:
        covered = {"through": through} if shared else {}
        log.add("database.purged", "", None, milliseconds=milliseconds, retry=purged.retry, **covered)
    return purged


def _older_snapshots_ended(purged: Purged) -> bool:
    """A rewrite copies every row that an open transaction could still see."""
    (now,) = query("SELECT pg_current_xact_id()::text")
    deadline = time.monotonic() + SNAPSHOT_WAIT_SECONDS
    while query(_OLDER, [now])[0]:
        if time.monotonic() > deadline:
            purged.put_off("A long transaction, such as a backup, can still see the erased rows.")
            return False
        time.sleep(0.05)
    return True


def _rewrite(schema: str, patience: float, purged: Purged, tables: Sequence[str] | None = None) -> bool:
    if not may_rewrite(schema):
        purged.remaining.append(f"This role may not rewrite the tables of {schema}: run `purge` as their owner.")
        return False
    for table in tables or tables_of(schema):
        if not rewrite_table(table, patience):
            purged.put_off(f"The table {table} stayed locked, or the disk had no room for a copy.")
            return False
        purged.tables += 1
    return True
