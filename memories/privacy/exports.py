"""Export files in the storage: starting one, keeping it, and withdrawing those that hold something since removed."""

from collections import Counter
from collections.abc import Collection
from datetime import timedelta
from typing import IO, Any
from uuid import UUID

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from audit.actor import Actor
from audit.files import file_names
from audit.log import audited
from memories.models.privacy import Export
from memories.privacy.inventory import delete_rows
from memories.privacy.policy import Retention
from memories.privacy.restrictions import Person, ref_of
from memories.store.subjects import find_subject, lock_subjects
from tenants.errors import NotFound
from tenants.jobs import JobFailed, enqueue
from tenants.scope import current_tenant


def _folder(tenant_id: UUID | str) -> str:
    return f"exports/{tenant_id}"


def _file_name(export_id: UUID | str) -> str:
    return f"{_folder(current_tenant().id)}/{export_id}.zip"


def start_export(actor: Actor, person: Person | None) -> Export:
    """Export a person's data, or with no person the whole tenant's."""
    with audited(actor) as log:
        export = Export(expires_at=timezone.now() + timedelta(days=Retention.current().exports_days))
        if person is not None:
            found = find_subject(ref_of(person))
            if found is None or not lock_subjects([found.id]):
                raise NotFound("user_id: nothing is stored about this user.")
            export.subject = found
        kind = "export_person" if export.subject else "export_tenant"
        export.job_id = enqueue(kind, {"export_id": export.id}, actor=actor, subject_id=export.subject_id).id
        export.save()
        log.add("export.started", export.id, export.subject_id)
    return export


def withdrawn_export() -> JobFailed:
    detail = "Data was erased or redacted while this export was being made. Start a new export."
    return JobFailed("export_withdrawn", detail, retry=False)


def store_export(export_id: UUID | str, file: IO[bytes]) -> dict[str, Any]:
    """Keep the finished file, and give the job's result. An export that was withdrawn meanwhile fails instead."""
    name, exports = _file_name(export_id), Export.objects.filter(id=export_id)
    if not exports.exists():
        raise withdrawn_export()
    default_storage.delete(name)
    file.seek(0)
    default_storage.save(name, File(file))
    export = exports.first() if exports.update(size=default_storage.size(name)) else None
    if export is None:
        default_storage.delete(name)
        raise withdrawn_export()
    url = f"/v1/exports/{export.id}/download"
    return {"export_id": export.id, "download_url": url, "size": export.size, "expires_at": export.expires_at}


def open_export(actor: Actor, export: Export) -> IO[bytes]:
    with audited(actor) as log:
        try:
            if not Export.objects.filter(id=export.id, size__isnull=False, expires_at__gt=timezone.now()).exists():
                raise FileNotFoundError
            file = default_storage.open(_file_name(export.id))
        except FileNotFoundError:
            raise NotFound("This export is not ready, has expired, or was withdrawn after an erasure.") from None
        log.add("export.downloaded", export.id, export.subject_id)
    return file


def withdraw_exports(subject_ids: Collection[UUID]) -> Counter[str]:
    """Inside a transaction: drop these subjects' exports and the tenant's, finished or not."""
    exports = Export.objects.filter(Q(subject__in=subject_ids) | Q(subject=None))
    removed = delete_rows(exports)

    def finish() -> None:
        # One that started while this transaction was open can have read what it removes.
        if delete_rows(exports) or removed:
            sweep_export_files()

    transaction.on_commit(finish, robust=True)
    return removed


def sweep_export_files() -> None:
    """Delete the files that have no row. A row is made before its file, so a new export is never taken for one."""
    names = file_names(_folder(current_tenant().id))
    kept = set(map(_file_name, Export.objects.values_list("id", flat=True)))
    for name in set(names) - kept:
        default_storage.delete(name)


def delete_export_files(tenant_id: UUID | str) -> None:
    """For a tenant that no longer exists."""
    for name in file_names(_folder(tenant_id)):
        default_storage.delete(name)
