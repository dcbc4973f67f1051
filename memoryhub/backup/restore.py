"""Restoring a backup. One transaction replaces the database, and notes that the ledger is still to replay."""

import json
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any
from uuid import UUID

from django.contrib.sessions.models import Session
from django.core.files.storage import default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from psycopg import sql

from audit.actor import COMMAND
from audit.chain import verify_chain
from audit.checkpoints import next_epoch, open_epoch, try_checkpoint
from audit.log import audited
from audit.signing import BadSignature, check_signature, public_key, sign
from memories.models.privacy import PortalPass
from memories.privacy import ledger
from memories.privacy.exports import delete_export_files
from memories.privacy.inventory import APPS
from memories.privacy.operator_keys import repeat_revocations
from memories.privacy.replay import replay_ledger
from memories.privacy.standing import restore_standing
from memoryhub.backup.archive import Archive, BadBackup
from memoryhub.backup.programs import running
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.open_grants import revocation
from tenants.models import Tenant
from tenants.scope import public_scope, tenant_scope

NOTE = "public.memoryhub_restore"
NOTE_FORMAT = "memoryhub.restore"

CLEAR = r"""
DO $$
DECLARE statement text;
BEGIN
    FOR statement IN
        SELECT format('DROP SCHEMA %I CASCADE', nspname) FROM pg_namespace WHERE nspname LIKE 'tenant\_%'
        UNION ALL
        SELECT format('DROP TABLE IF EXISTS public.%I CASCADE', relname) FROM pg_class
        WHERE relnamespace = 'public'::regnamespace AND relkind = 'r'
            AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
        UNION ALL
        SELECT format('DROP ROUTINE IF EXISTS %s CASCADE', oid::regprocedure) FROM pg_proc
        WHERE pronamespace = 'public'::regnamespace AND oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
    LOOP
        EXECUTE statement;
    END LOOP;
END $$;
"""
# The public schema is there already, and servers before 17 know no transaction_timeout.
_SKIPPED = re.compile(rb"^(?:CREATE SCHEMA public|SET transaction_timeout = 0);$", re.MULTILINE)


def check_backup(archive: Archive, passphrase: str | None, *, force: bool) -> None:
    """Read the whole file, and refuse for any reason there is, before anything is changed."""
    for _ in archive.chunks(passphrase):
        pass
    known = MigrationLoader(None)
    if any(tuple(each) not in known.graph.nodes for each in archive.header["migrations"] if each[0] in APPS):
        raise BadBackup("The backup was made by a newer version of memoryhub: upgrade first.")
    if not force and not ledger.knows_backup(UUID(archive.header["id"])):
        raise StartupError(
            "The erasure ledger that goes with this backup is not in this installation's storage, so people who were "
            "erased since would come back. Copy the `ledger` folder into the storage, or pass --force to go without."
        )


def other_sessions() -> int:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid() "
            "AND backend_type = 'client backend'"
        )
        return cursor.fetchone()[0]


def load_backup(archive: Archive, passphrase: str | None) -> None:
    """Replace the database. If anything fails, it is as it was."""
    closing = f"\nCREATE TABLE {NOTE} AS SELECT {sql.quote(json.dumps(note_of(archive)))}::text AS note;\n"
    connection.close()
    with one_transaction() as script:
        script.write(CLEAR.encode())
        for number, chunk in enumerate(archive.chunks(passphrase)):
            if number == 0:
                definitions, copy, rows = chunk.partition(b"\nCOPY ")
                chunk = _SKIPPED.sub(b"", definitions) + copy + rows
            script.write(chunk)
        script.write((closing + revocation()).encode())


def note_of(archive: Archive) -> dict[str, Any]:
    with_ledger = ledger.knows_backup(UUID(archive.header["id"]))
    return sign(NOTE_FORMAT, {"backup_id": archive.header["id"], "with_ledger": with_ledger})


@contextmanager
def one_transaction() -> Iterator[IO[bytes]]:
    """Gives psql's input. What is written to it commits only if the block ends well."""
    options = ("--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--set=VERBOSITY=terse")
    with running("psql", *options, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as psql:
        assert psql.stdin
        psql.stdin.write(b"BEGIN;\nSET client_min_messages = error;\n")
        yield psql.stdin
        psql.stdin.write(b"COMMIT;\n")


def finish_restore() -> int:
    """If a restore is unfinished, replay the ledger and count its entries. Every start calls this before it serves."""
    if not restore_pending():
        return 0
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT note FROM {NOTE}")
        note = json.loads(cursor.fetchone()[0])
    replayed = 0
    try:
        with public_scope():
            start_epoch(note)
            restore_standing()
            repeat_revocations()
            # These and the portal's links may have been ended or used up since, and are easy to get again.
            Session.objects.all().delete()
        for tenant in Tenant.objects.all():
            with tenant_scope(tenant):
                start_epoch(note)
                PortalPass.objects.update(expires_at=timezone.now())
                replayed += replay_ledger()
                if Tenant.objects.filter(id=tenant.id).exists():
                    try_checkpoint()
    except ledger.DamagedLedger as error:
        raise StartupError(f"{error} Nothing is served until it is mended or removed.") from None
    _delete_orphaned_exports()
    with connection.cursor() as cursor:
        cursor.execute(f"DROP TABLE {NOTE}")
    return replayed


def restore_pending() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT to_regclass(%s) IS NOT NULL", [NOTE])
        return cursor.fetchone()[0]


def start_epoch(note: dict[str, Any]) -> None:
    """Only a note that this installation signed can excuse a shorter chain."""
    with suppress(BadSignature):
        check_signature(note, NOTE_FORMAT, public_key())
        if verify_chain().valid:
            epoch = next_epoch()
            with audited(COMMAND) as log:
                log.add("backup.restored", note["backup_id"], epoch=epoch, with_ledger=note["with_ledger"])
            open_epoch(epoch)


def _delete_orphaned_exports() -> None:
    """Those of tenants that were made after the backup."""
    with suppress(FileNotFoundError):
        known = {str(tenant_id) for tenant_id in Tenant.objects.values_list("id", flat=True)}
        for tenant_id in set(default_storage.listdir("exports")[0]) - known:
            delete_export_files(tenant_id)
