"""Restoring one tenant from a backup, while the others are served.

The tenant is closed first, and its `restoring` field says how far the work has got. One transaction replaces its schema
and its jobs. Its keys, staff, webhooks and settings stay as they are now. It opens again once the ledger is replayed.
"""

import json
import time
from uuid import UUID

from django.db import DatabaseError
from django.db.models import F, Max, Min
from django.db.models.functions import Now
from django.utils import timezone
from psycopg import sql

from audit.actor import COMMAND
from audit.checkpoints import try_checkpoint
from audit.log import audited
from audit.models import Head
from memories.models.privacy import PortalPass
from memories.privacy import ledger
from memories.privacy.replay import replay_entries
from memoryhub.backup.archive import Archive, BadBackup
from memoryhub.backup.dump import has_tenant, part_of
from memoryhub.backup.repair import mend_tenant_ledger
from memoryhub.backup.restore import note_of, one_transaction, start_epoch
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.open_grants import revocation
from tenants.models import Tenant
from tenants.schemas import is_owner, protect_log
from tenants.scope import public_scope, tenant_scope

JOBS_WAIT_SECONDS = 120
OPENING = "DROP SCHEMA IF EXISTS {schema} CASCADE;\nDELETE FROM public.tenants_job WHERE tenant_id = {id};\n"
CLOSING = "UPDATE public.tenants_tenant SET restoring = restoring || {loaded}::jsonb WHERE id = {id};\n"


def check_tenant(archive: Archive, passphrase: str | None, tenant: Tenant) -> None:
    if not is_owner():
        raise StartupError("This database role can't replace a schema: restore as the database's owner.")
    if not has_tenant(archive.chunks(passphrase), tenant):
        raise BadBackup(f"The backup does not hold the tenant {tenant.slug}, which was made later or elsewhere.")
    if ledger.is_deleted(tenant.id):
        raise StartupError(f"The ledger says that the tenant {tenant.slug} was deleted, so it can't be restored.")


def load_tenant(archive: Archive, passphrase: str | None, tenant: Tenant, *, force: bool = False) -> None:
    """Close the tenant and replace its data. If anything fails, its data is as it was. `reopen` must follow."""
    with public_scope(), audited(COMMAND) as log:
        tenant.refresh_from_db(from_queryset=Tenant.objects.select_for_update(no_key=True))
        tenant.restoring, tenant.suspended = tenant.restoring or {"suspended": tenant.suspended}, True
        tenant.save(update_fields=["restoring", "suspended"])
        log.add("tenant.suspended", tenant.id, restoring=UUID(archive.header["id"]))
    _wait_for_jobs(tenant)
    try:
        mend_tenant_ledger(tenant)
    except (DatabaseError, ledger.DamagedLedger) as error:
        if not force:
            raise StartupError(
                f"The ledger could not be checked against the tenant's present data ({type(error).__name__}). "
                "Pass --force to go by the ledger alone."
            ) from None
    names = {"schema": sql.Identifier(tenant.schema_name), "id": tenant.id}
    loaded = json.dumps({"note": note_of(archive)})
    with one_transaction() as script:
        script.write(sql.SQL(OPENING).format(**names).as_bytes())
        script.writelines(part_of(archive.chunks(passphrase), tenant))
        script.write(sql.SQL(CLOSING).format(loaded=loaded, **names).as_bytes() + revocation().encode())


def reopen(tenant: Tenant) -> int:
    """Replay the ledger, if a backup was loaded, and count its entries. The schema must have been migrated."""
    tenant.refresh_from_db()
    if tenant.restoring is None:
        return 0
    note = tenant.restoring.get("note")
    replayed = _catch_up(tenant, note) if note else 0
    with public_scope(), audited(COMMAND) as log:
        tenant.suspended, tenant.restoring = tenant.restoring["suspended"], None
        tenant.save(update_fields=["restoring", "suspended"])
        if note:
            log.add("tenant.restored", tenant.id, backup=note["backup_id"], replayed=replayed)
        if not tenant.suspended:
            log.add("tenant.resumed", tenant.id)
    return replayed


def _catch_up(tenant: Tenant, note: dict[str, object]) -> int:
    protect_log(tenant.id)
    with tenant_scope(tenant):
        _rewind_webhooks(tenant)
        start_epoch(note)
        PortalPass.objects.update(expires_at=timezone.now())
        try:
            entries = list(ledger.missed_entries())
        except ledger.DamagedLedger as error:
            raise StartupError(f"{error} The tenant stays closed until it is mended or removed.") from None
        replay_entries(entries, shared_tables=False)
        try_checkpoint()
    return len(entries)


def _wait_for_jobs(tenant: Tenant) -> None:
    """No new slice starts, and one that is running would write what it had read from the data that is replaced."""
    deadline = time.monotonic() + JOBS_WAIT_SECONDS
    while tenant.jobs.filter(lease__isnull=False, run_after__gt=Now()).exists():
        if time.monotonic() > deadline:
            raise StartupError(f"A job of {tenant.slug} is still running. Nothing was restored: try again later.")
        time.sleep(0.1)


def _rewind_webhooks(tenant: Tenant) -> None:
    """The shorter chain will use its numbers again, so the deliveries that have them move to numbers below zero."""
    head = Head.objects.get().seq
    for webhook in tenant.webhooks.filter(last_seq__gt=head):
        used = webhook.deliveries.aggregate(low=Min("seq", default=0), high=Max("seq", default=0))
        webhook.deliveries.update(seq=F("seq") - (used["high"] - min(used["low"], 0) + 1))
        tenant.webhooks.filter(id=webhook.id).update(last_seq=head)
