"""`memoryhub backup FILE`"""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from memoryhub.backup.create import create_backup
from memoryhub.backup.passphrase import add_passphrase_argument, ask_passphrase, given_passphrase
from memoryhub.management.base import HubCommand


class Command(HubCommand):
    help = "Write every tenant's data to one file. It is encrypted if a passphrase is given."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--encrypt", action="store_true", help="ask for a passphrase if none is given")
        add_passphrase_argument(parser)

    def handle(self, *, file: Path, encrypt: bool, passphrase_file: Path | None, **options: Any) -> None:
        if file.exists() and not file.is_file():
            raise CommandError(f"{file} is not a plain file: name the file to write.")
        passphrase = given_passphrase(passphrase_file) or (ask_passphrase(twice=True) if encrypt else None)
        try:
            create_backup(file, passphrase)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from None
        self.stdout.write(
            f"Wrote {file} ({file.stat().st_size:,} bytes, {'encrypted' if passphrase else 'not encrypted'}).\n"
            "It holds neither the secret key nor the erasure ledger. A restore elsewhere needs both."
        )
