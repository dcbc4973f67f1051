"""Setting the ledger and the database right by each other, when one of them has fallen behind."""

import logging
from uuid import UUID

from django.db import connection

from audit.actor import COMMAND
from audit.models import Event
from memories.models.privacy import Erasure, Removal
from memories.privacy import ledger
from memories.privacy.operator_keys import record_revocations, repeat_revocations
from memories.privacy.replay import replay_entries
from memories.privacy.standing import mend_standing, restore_standing
from memoryhub.runtime.errors import StartupError
from tenants.models import Tenant
from tenants.provision import suspend_tenant
from tenants.scope import public_scope, tenant_scope

logger = logging.getLogger(__name__)


def has_installation() -> bool:
    return Tenant._meta.db_table in connection.introspection.table_names()


def mend_ledger() -> int:
    """Give the storage all that the database knows and it lacks, and count the entries."""
    with public_scope():
        deleted = map(UUID, Event.objects.filter(action="tenant.deleted").values_list("object_id", flat=True))
        lacking = [tenant_id for tenant_id in deleted if not ledger.is_deleted(tenant_id)]
        for tenant_id in lacking:
            ledger.record_tenant_deleted(tenant_id)
    mended = len(lacking) + sum(map(mend_tenant_ledger, Tenant.objects.all()))
    mend_standing()
    record_revocations()
    return mended


def mend_tenant_ledger(tenant: Tenant) -> int:
    with tenant_scope(tenant):
        _enter_erased_people()
        return ledger.mend()


def _enter_erased_people() -> None:
    """A database of the first release has no copies of its entries, but it does know whom it erased."""
    copies = Removal.objects.filter(entry__kind="person").values_list("entry__details__subjects", flat=True)
    entered = {UUID(subject_id) for subject_ids in copies for subject_id in subject_ids}
    for subject_id, retry_key in Erasure.objects.exclude(subject_id=None).values_list("subject_id", "retry_key"):
        if subject_id not in entered:
            ledger.record_after_commit("person", subjects=[subject_id], retry_key=retry_key)


def catch_up_with_ledger() -> None:
    """For a database that was put back by other means than `restore`, such as a disk snapshot."""
    try:
        if behind := _missed_by_tenant():
            restore_standing()
    except ledger.DamagedLedger as error:
        raise StartupError(f"{error} Nothing is served until it is mended or removed.") from None
    try:
        repeat_revocations()
    except Exception:  # each kind of storage has errors of its own
        logger.exception("The ledger's revoked operator keys could not be read")
    for tenant, missed in behind.items():
        if any(entry.kind == "tenant" for entry in missed):
            # A copy of the installation may share the storage, so this is not enough to delete a tenant by.
            logger.warning("The ledger says that tenant %s was deleted. It is suspended: delete it.", tenant.slug)
            suspend_tenant(COMMAND, tenant)
        else:
            logger.warning("The database is behind the ledger. Repeating %d entries of %s.", len(missed), tenant.slug)
            with tenant_scope(tenant):
                replay_entries(missed)


def _missed_by_tenant() -> dict[Tenant, list[ledger.Entry]]:
    behind = {}
    for tenant in Tenant.objects.all():
        try:
            with tenant_scope(tenant):
                if missed := list(ledger.missed_entries(only_committed=True)):
                    behind[tenant] = missed
        except ledger.DamagedLedger:
            raise
        except Exception:  # each kind of storage has errors of its own, and recall can do without it
            logger.exception("The ledger could not be read, so it is not known whether the database is behind it")
            break
    return behind
