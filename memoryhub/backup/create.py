"""Making a backup: one consistent snapshot of every schema, while the server runs."""

import subprocess
import tempfile
import uuid
from pathlib import Path

from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from audit.files import sync_to_disk
from audit.signing import public_key
from memories.privacy import ledger
from memoryhub.backup.archive import write_archive
from memoryhub.backup.programs import running
from memoryhub.backup.repair import mend_ledger

DUMP = ("--no-owner", "--no-privileges", "--no-comments", "--no-tablespaces", "--encoding=UTF8")


def create_backup(path: Path, passphrase: str | None) -> None:
    """The file appears whole or not at all, readable by its owner alone."""
    backup_id = uuid.uuid4()
    header = {
        "id": str(backup_id),
        "created_at": timezone.now().isoformat(timespec="seconds"),
        "public_key": public_key(),
        "migrations": sorted(MigrationRecorder(connection).applied_migrations()),
    }
    # A ledger that has the mark is then never behind the backup.
    mend_ledger()
    ledger.mark_backup(backup_id)
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".memoryhub-backup-") as folder:
        draft = Path(folder) / "draft"
        draft.touch(0o600)
        selection = ["--schema=public", "--schema=tenant_*", *(f"--extension={name}" for name in _extensions())]
        with draft.open("wb") as file, running("pg_dump", *DUMP, *selection, stdout=subprocess.PIPE) as dump:
            assert dump.stdout
            write_archive(file, header, dump.stdout, passphrase)
        sync_to_disk(draft)
        draft.replace(path)


def _extensions() -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT extname FROM pg_extension WHERE extnamespace = 'public'::regnamespace")
        return [name for (name,) in cursor.fetchall()]
