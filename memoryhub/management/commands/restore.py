"""`memoryhub restore FILE`"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from uuid import UUID

from django.core.management import CommandError
from django.db import DatabaseError

from audit.actor import COMMAND
from audit.signing import public_key
from memories.privacy import ledger
from memories.privacy.purge import purge
from memoryhub.backup.archive import Archive
from memoryhub.backup.one_tenant import check_tenant
from memoryhub.backup.passphrase import add_passphrase_argument, ask_passphrase, given_passphrase
from memoryhub.backup.repair import has_installation, mend_ledger
from memoryhub.backup.restore import check_backup, finish_restore, load_backup, other_sessions, restore_pending
from memoryhub.management.base import HubCommand
from memoryhub.runtime.home import serving_lock
from memoryhub.runtime.locks import file_lock, is_locked
from memoryhub.runtime.migrations import migrate, prepare_database, restore_tenant
from tenants.models import Tenant
from tenants.provision import get_tenant


class Command(HubCommand):
    help = "Replace all data, or one tenant's, with a backup's, and repeat the erasures made since."
    needs_migrations = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--tenant", metavar="SLUG", help="restore only this tenant; the server may keep running")
        parser.add_argument("--yes", action="store_true", help="do not ask first")
        parser.add_argument(
            "--force", action="store_true", help="restore even though the erasure ledger is missing or can't be checked"
        )
        add_passphrase_argument(parser)

    def handle(self, *, file: Path, yes: bool, force: bool, passphrase_file: Path | None, **options: Any) -> None:
        slug = options["tenant"]
        if slug is None and is_locked(serving_lock()):
            raise CommandError("The server is running. Stop it, then restore.")
        try:
            opened = file.open("rb")
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        with opened, file_lock(serving_lock(), shared=slug is not None):
            archive = Archive(opened)
            passphrase = (
                (given_passphrase(passphrase_file) or ask_passphrase(twice=False)) if archive.encrypted else None
            )
            check_backup(archive, passphrase, force=force)
            if slug is not None:
                return self._restore_one(archive, passphrase, slug, yes=yes, force=force)
            if not yes:
                self._confirm(archive, "ALL data here")
            if sessions := other_sessions():
                raise CommandError(f"The database has {sessions} other connections. Stop every node, then restore.")
            vouched = self._mend_from_database(force=force)
            load_backup(archive, passphrase)
            migrate()
            replayed = finish_restore()
            tenants = list(Tenant.objects.all())
            remaining = purge(COMMAND, tenants).remaining + _unvouched([t for t in tenants if t.id not in vouched])
        self.stdout.write(
            f"Restored the backup of {archive.header['created_at']}. Ledger entries replayed: {replayed}."
        )
        if archive.header["public_key"] != public_key():
            remaining.append(
                "The backup was made under another secret key. API keys and passwords work, but tenants' model keys "
                "and webhook secrets must be entered again, unless you put the old key back."
            )
        for remark in remaining:
            self.stderr.write(remark)
        return None

    def _restore_one(self, archive: Archive, passphrase: str | None, slug: str, *, yes: bool, force: bool) -> None:
        prepare_database()
        tenant = get_tenant(slug)
        check_tenant(archive, passphrase, tenant)
        if not yes:
            self._confirm(archive, f"the data of the tenant {slug}")
        replayed = restore_tenant(archive, passphrase, tenant, force=force)
        made = archive.header["created_at"]
        self.stdout.write(f"Restored {slug} from the backup of {made}. Ledger entries replayed: {replayed}.")

    def _mend_from_database(self, *, force: bool) -> set[UUID]:
        """Save what the database knows before it is replaced. Gives the tenants whose ledger is then surely whole."""
        try:
            if not has_installation() or restore_pending():
                return set()
            migrate()
            if mended := mend_ledger():
                self.stderr.write(f"The ledger lacked {mended} entries. They were taken from the database.")
            return set(Tenant.objects.values_list("id", flat=True))
        except (DatabaseError, ledger.DamagedLedger) as error:
            if force:
                return set()
            raise CommandError(
                f"The ledger could not be checked against the present database ({type(error).__name__}). "
                "Pass --force to go by the ledger alone."
            ) from None

    def _confirm(self, archive: Archive, what: str) -> None:
        try:
            answer = input(f"Replace {what} with the backup of {archive.header['created_at']}? [y/N] ")
        except EOFError:
            answer = ""
        if answer.strip().lower() not in ("y", "yes"):
            raise CommandError("Nothing was restored. Answer yes, or pass --yes.")


def _unvouched(tenants: list[Tenant]) -> list[str]:
    if not tenants:
        return []
    last = max(filter(None, (ledger.last_entry_at(tenant.id) for tenant in tenants)), default=None)
    ends = f"Its last entry is of {last.isoformat(timespec='seconds')}" if last else "It has no entries"
    return [
        f"No database was here to check the ledger against. {ends}. "
        "If anything was erased later, put a newer copy of the ledger in the storage and restore again."
    ]
