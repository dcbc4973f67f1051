"""What a restore must repeat, kept outside the database and so outside every backup.

An entry holds ids and offsets, never content. An erasure's is written before its transaction commits: if the commit
then fails, a restore carries out a request that was made and not completed, which is the safe mistake.
"""

import logging
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

from django.db import connection, transaction

from audit import files
from memories.models.privacy import Removal
from tenants.errors import Unavailable
from tenants.jobs.queue import as_json
from tenants.scope import current_tenant

logger = logging.getLogger(__name__)

FORMAT = "memoryhub.ledger_entry"


class DamagedLedger(Exception):
    pass


@dataclass(frozen=True)
class Entry:
    id: UUID
    kind: str
    details: dict[str, Any]


def record(kind: str, **details: Any) -> None:
    """Call it inside the transaction that removes the text, with its locks held."""
    entry = Entry(Removal.objects.create().id, kind, details)
    _write(_next_name(current_tenant().id, entry), entry)


def record_after_commit(kind: str, **details: Any) -> None:
    """For a change that removes no text and must not wait for the storage: a leaked key is revoked come what may."""
    entry = Entry(Removal.objects.create(purged=True).id, kind, details)
    name = _next_name(current_tenant().id, entry)

    def write() -> None:
        with suppress(Unavailable):
            _write(name, entry)

    transaction.on_commit(write)


def record_tenant_deleted(tenant_id: UUID) -> None:
    entry = Entry(uuid4(), "tenant", {})
    _write(_next_name(tenant_id, entry), entry)


def _next_name(tenant_id: UUID, entry: Entry) -> str:
    # The database's clock puts all nodes' entries in one order.
    with connection.cursor() as cursor:
        cursor.execute("SELECT to_char(clock_timestamp() AT TIME ZONE 'UTC', 'YYYYMMDD\"T\"HH24MISSUS')")
        (stamp,) = cursor.fetchone()
    return f"ledger/{tenant_id}/{stamp}_{entry.id}.json"


def _write(name: str, entry: Entry) -> None:
    document = {"format": FORMAT, "format_version": 1, "kind": entry.kind, "details": as_json(entry.details)}
    try:
        files.write_json(name, document)
    except Exception:
        logger.exception("The ledger could not be written")
        raise Unavailable(
            "The erasure ledger can't be written, so nothing was changed. Check the storage.", "ledger_unavailable"
        ) from None


def missed_entries() -> Iterator[Entry]:
    """The current tenant's entries that its database knows nothing of, oldest first."""
    known = set(Removal.objects.values_list("id", flat=True))
    for name in files.file_names(f"ledger/{current_tenant().id}"):
        try:
            entry_id = UUID(name.removesuffix(".json").rpartition("_")[2])
            if entry_id in known:
                continue
            document = files.read_json(name)
            if (document["format"], document["format_version"]) != (FORMAT, 1):
                raise ValueError
            entry = Entry(entry_id, document["kind"], document["details"])
        except (KeyError, TypeError, ValueError):
            raise DamagedLedger(f"The ledger's entry {name} is damaged, or from a newer version.") from None
        yield entry


def mark_backup(backup_id: UUID) -> None:
    """A ledger that has this mark was in use when the backup was made."""
    files.write_json(f"ledger/backups/{backup_id}.json", {"format": "memoryhub.backup_mark", "format_version": 1})


def knows_backup(backup_id: UUID) -> bool:
    return f"ledger/backups/{backup_id}.json" in files.file_names("ledger/backups")
