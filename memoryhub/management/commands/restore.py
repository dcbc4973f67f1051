"""`memoryhub restore FILE`"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from audit.actor import COMMAND
from audit.signing import public_key
from memories.privacy.purge import purge
from memoryhub.backup.archive import Archive
from memoryhub.backup.passphrase import add_passphrase_argument, ask_passphrase, given_passphrase
from memoryhub.backup.restore import check_backup, finish_restore, load_backup, other_sessions
from memoryhub.management.base import HubCommand
from memoryhub.runtime.home import server_running, serving_lock
from memoryhub.runtime.locks import file_lock
from memoryhub.runtime.migrations import migrate
from tenants.models import Tenant


class Command(HubCommand):
    help = "Replace all data with a backup's, and repeat the erasures made since. Stop the server first."
    needs_migrations = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--yes", action="store_true", help="do not ask first")
        parser.add_argument("--force", action="store_true", help="restore even though the erasure ledger is missing")
        add_passphrase_argument(parser)

    def handle(self, *, file: Path, yes: bool, force: bool, passphrase_file: Path | None, **options: Any) -> None:
        if server_running():
            raise CommandError("The server is running. Stop it, then restore.")
        try:
            opened = file.open("rb")
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        with opened, file_lock(serving_lock()):
            archive = Archive(opened)
            passphrase = (
                (given_passphrase(passphrase_file) or ask_passphrase(twice=False)) if archive.encrypted else None
            )
            check_backup(archive, passphrase, force=force)
            if not yes:
                self._confirm(archive)
            if sessions := other_sessions():
                raise CommandError(f"The database has {sessions} other connections. Stop every node, then restore.")
            load_backup(archive, passphrase)
            migrate()
            replayed = finish_restore()
            remaining = purge(COMMAND, list(Tenant.objects.all())).remaining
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

    def _confirm(self, archive: Archive) -> None:
        try:
            answer = input(f"Replace ALL data here with the backup of {archive.header['created_at']}? [y/N] ")
        except EOFError:
            answer = ""
        if answer.strip().lower() not in ("y", "yes"):
            raise CommandError("Nothing was restored. Answer yes, or pass --yes.")
