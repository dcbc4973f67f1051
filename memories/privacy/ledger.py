"""What a restore must repeat, kept outside the database and so outside every backup.

An entry holds ids and offsets, never content. An erasure's is written before its transaction commits: if the commit
then fails, a restore carries out a request that was made and not completed, which is the safe mistake.

Each entry has two more copies, which make up for a stale ledger. One is in the database. The other is written beside
the checkpoints after the commit, so a database that lacks such an entry has been put back in time.
"""

import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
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
LEDGER, COMMITTED = "ledger", "checkpoints/ledger"
FOLDERS = (LEDGER, COMMITTED)


class DamagedLedger(Exception):
    pass


@dataclass(frozen=True)
class Entry:
    id: UUID
    stamp: str
    kind: str
    details: dict[str, Any]

    def kept(self) -> dict[str, Any]:
        """As `Removal.entry` holds it."""
        return {"stamp": self.stamp, "kind": self.kind, "details": self.details}


def record(kind: str, **details: Any) -> None:
    """Call it inside the transaction that removes the text, with its locks held."""
    entry = _new_entry(kind, details)
    Removal.objects.create(id=entry.id, entry=entry.kept())
    _write_or_refuse(LEDGER, current_tenant().id, entry)
    try_after_commit(partial(_write, [COMMITTED], current_tenant().id, entry))


def record_after_commit(kind: str, *, removes_text: bool = False, **details: Any) -> None:
    """For a change that must not wait for the storage: a leaked key is revoked come what may."""
    entry = _new_entry(kind, details)
    Removal.objects.create(id=entry.id, entry=entry.kept(), purged=not removes_text)
    try_after_commit(partial(_write, FOLDERS, current_tenant().id, entry))


def record_tenant_deleted(tenant_id: UUID) -> None:
    entry = _new_entry("tenant", {})
    _write_or_refuse(LEDGER, tenant_id, entry)
    try_after_commit(partial(_write, [COMMITTED], tenant_id, entry))


def stamp_now() -> str:
    """The database's clock puts all nodes' entries in one order."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT to_char(clock_timestamp() AT TIME ZONE 'UTC', 'YYYYMMDD\"T\"HH24MISSUS')")
        return cursor.fetchone()[0]


def _new_entry(kind: str, details: dict[str, Any]) -> Entry:
    return Entry(uuid4(), stamp_now(), kind, as_json(details))


def try_after_commit(write: Callable[[], None]) -> None:
    """A key is revoked, or a password changed, come what may. Mending the ledger makes up for a failed write."""

    def attempt() -> None:
        try:
            write()
        except Exception:
            logger.exception("The ledger could not be written")

    transaction.on_commit(attempt)


def _write(folders: Sequence[str], tenant_id: UUID, entry: Entry) -> None:
    document = {"format": FORMAT, "format_version": 1, "kind": entry.kind, "details": entry.details}
    for folder in folders:
        files.write_json(f"{folder}/{tenant_id}/{entry.stamp}_{entry.id}.json", document)


def _write_or_refuse(folder: str, tenant_id: UUID, entry: Entry) -> None:
    try:
        _write([folder], tenant_id, entry)
    except Exception:
        logger.exception("The ledger could not be written")
        raise Unavailable(
            "The erasure ledger can't be written, so nothing was changed. Check the storage.", "ledger_unavailable"
        ) from None


def _names(folder: str, tenant_id: UUID) -> dict[UUID, str]:
    names = {}
    for name in files.file_names(f"{folder}/{tenant_id}"):
        try:
            names[UUID(name.removesuffix(".json").rpartition("_")[2])] = name
        except ValueError:
            raise DamagedLedger(f"The ledger's entry {name} is damaged, or from a newer version.") from None
    return names


def _stamp_of(name: str) -> str:
    return name.rpartition("/")[2].partition("_")[0]


def _read(entry_id: UUID, name: str) -> Entry:
    try:
        document = files.read_json(name)
        if (document["format"], document["format_version"]) != (FORMAT, 1):
            raise ValueError
        return Entry(entry_id, _stamp_of(name), document["kind"], document["details"])
    except (KeyError, TypeError, ValueError):
        raise DamagedLedger(f"The ledger's entry {name} is damaged, or from a newer version.") from None


def missed_entries(*, only_committed: bool = False) -> Iterator[Entry]:
    """The current tenant's entries that its database knows nothing of, oldest first."""
    names = _names(COMMITTED, current_tenant().id)
    if not only_committed:
        names |= _names(LEDGER, current_tenant().id)
    # Read after the names, or an entry that committed in between would look missed.
    known = set(Removal.objects.values_list("id", flat=True))
    for entry_id in sorted(names.keys() - known, key=lambda entry_id: _stamp_of(names[entry_id])):
        yield _read(entry_id, names[entry_id])


def unwritten() -> list[tuple[str, UUID]]:
    """The entries that the current tenant's database has and the storage lacks, each with the folder."""
    kept = set(Removal.objects.filter(entry__isnull=False).values_list("id", flat=True))
    return [(folder, each) for folder in FOLDERS for each in kept - _names(folder, current_tenant().id).keys()]


def mend() -> int:
    """Write the current tenant's entries that the storage lacks, and count them."""
    lacking = unwritten()
    for folder, entry_id in lacking:
        _write_or_refuse(folder, current_tenant().id, Entry(entry_id, **Removal.objects.get(id=entry_id).entry or {}))
    return len({entry_id for _, entry_id in lacking})


def is_deleted(tenant_id: UUID) -> bool:
    """Whether the ledger knows that this tenant was deleted, which is always its last entry."""
    names = _names(LEDGER, tenant_id)
    last = max(names, key=lambda entry_id: names[entry_id], default=None)
    return last is not None and _read(last, names[last]).kind == "tenant"


def last_entry_at(tenant_id: UUID) -> datetime | None:
    stamps = [_stamp_of(name) for folder in FOLDERS for name in _names(folder, tenant_id).values()]
    return datetime.strptime(max(stamps), "%Y%m%dT%H%M%S%f").replace(tzinfo=UTC) if stamps else None


def mark_backup(backup_id: UUID) -> None:
    """A ledger that has this mark was in use when the backup was made."""
    files.write_json(f"ledger/backups/{backup_id}.json", {"format": "memoryhub.backup_mark", "format_version": 1})


def knows_backup(backup_id: UUID) -> bool:
    return f"ledger/backups/{backup_id}.json" in files.file_names("ledger/backups")
