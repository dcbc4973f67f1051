"""An upload's life: checked and stored, read by a job, and removed once read, cancelled, or reached by an erasure."""

import hashlib
import os
from dataclasses import asdict
from datetime import timedelta
from functools import partial
from typing import IO, Any, cast
from uuid import UUID

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils import timezone

from audit.actor import WORKER, Actor
from audit.files import file_names
from audit.log import audited
from memories.models import Subject, TeamMember
from memories.models.imports import Import, ImportFailure
from memories.privacy.signals import person_erasing
from memories.store import subjects
from memories.store.access import Caller
from memories.transfer.importing.report import counts_of
from memories.transfer.importing.request import ImportRequest, keyed
from memories.transfer.reading import read_file
from memories.transfer.records import TableRow, TooBig, UnreadableFile
from tenants.encryption import encrypt
from tenants.errors import Conflict, Forbidden, Invalid, TooLarge, TooMany, Unavailable
from tenants.jobs import enqueue
from tenants.lookup import first_or_404
from tenants.models import Job, Scope
from tenants.scope import current_tenant

MAX_WAITING = 20
# A failed job keeps its upload this long, so that it can be retried.
RETRY_WITHIN = timedelta(hours=24)
REPORT_KEPT_FOR = timedelta(days=30)


def upload_name(import_id: UUID) -> str:
    return f"uploads/{current_tenant().id}/{import_id}"


def visible_imports(caller: Caller) -> QuerySet[Import]:
    imports = Import.objects.all()
    if Scope.ADMIN in caller.scopes and not caller.bound:
        return imports
    return imports.filter(actor_kind=caller.actor.kind, actor_id=caller.actor.id)


def get_import(caller: Caller, import_id: UUID) -> Import:
    return first_or_404(visible_imports(caller).filter(id=import_id), "There is no such import.")


def receive_upload(caller: Caller, file: IO[bytes], request: ImportRequest) -> Import:
    """Check the file and store it, outside any transaction. Gives the import for `start_import`.

    If the same sender's import of the same file is unfinished, that one is given instead, to go on where it stopped.
    """
    _check(caller, file, request)
    file.seek(0)
    digest, size = hashlib.file_digest(cast(Any, file), "sha256").hexdigest(), file.seek(0, os.SEEK_END)
    request_key = keyed(digest, asdict(request), asdict(caller.actor))
    live = _unread().exclude(job_id__in=_failed_jobs())
    if earlier := live.filter(request_key=request_key, job_id__isnull=False).first():
        return earlier
    if live.count() >= MAX_WAITING:
        raise TooMany(f"{MAX_WAITING} imports are under way, which is the limit. Wait for one to end.", retry_after=30)
    upload = Import(
        actor_kind=caller.actor.kind,
        actor_id=caller.actor.id,
        scopes=sorted(caller.scopes),
        bound_id=caller.bound.id if caller.bound else None,
        dry_run=request.dry_run,
        size=size,
        sealed_name=encrypt(request.name),
        sealed_request=request.seal(),
        request_key=request_key,
    )
    # The row comes first, so that an erasure during a long copy finds it.
    upload.save()
    file.seek(0)
    try:
        default_storage.save(upload_name(upload.id), File(file))
    except BaseException:
        end_import(caller.actor, upload, "abandoned")
        raise
    return upload


def start_import(actor: Actor, upload: Import) -> Job:
    with audited(actor) as log:
        upload.refresh_from_db(from_queryset=Import.objects.select_for_update())
        if upload.job_id:
            return Job.objects.get(id=upload.job_id)
        if upload.read_at:  # An erasure ended it while the file was being copied.
            end_import(actor, upload, "cancelled")
        job = enqueue("import", {"import_id": upload.id}, actor=actor, subject_id=upload.bound_id)
        upload.job_id = job.id
        upload.save(update_fields=["job_id"])
        log.add("import.started", upload.id, upload.bound_id, size=upload.size, dry_run=upload.dry_run)
    return job


def _check(caller: Caller, file: IO[bytes], request: ImportRequest) -> None:
    """Refuse at once what can be seen from the request and the file's first item."""
    request.check()
    owned = any([caller.user(request.user_id), caller.agent(request.agent_id)])
    if request.access_scope == "global":
        caller.require(Scope.ADMIN)
    if request.team_id:
        _check_team(caller, request.team_id, caller.user(request.user_id))
    try:
        first = next(read_file(file, request.name, request.read_options()), None)
    except TooBig as error:
        raise TooLarge(f"file: {error}") from None
    except UnreadableFile as error:
        raise Invalid(f"file: {error}", "unreadable_file") from None
    if first and any(isinstance(record, TableRow) for record in first.records):
        caller.require(Scope.ADMIN)
    elif first and not owned and first.format == "document" and not request.team_id:
        raise Invalid("user_id: this file does not say whose it is. Give a user, a team or an agent.", "owner_required")
    elif first and not owned and first.format in ("chatgpt", "claude"):
        raise Invalid("user_id: this kind of file does not say whose it is. Give a user or an agent.", "owner_required")


def _check_team(caller: Caller, team_id: str, user: subjects.Ref | None) -> None:
    team = subjects.team(team_id)
    if user is None:
        caller.require(Scope.ADMIN)
        if subjects.find_subject(team) is None:
            raise Invalid("team_id: there is no such team. Give it its members first.")
    elif not TeamMember.objects.filter(subjects.matching(team, "team__"), subjects.matching(user, "user__")).exists():
        raise Forbidden("team_id: the user is not a member of this team.", "not_a_member")


def cancel_import(caller: Caller, import_id: UUID) -> Import:
    """What has been imported stays."""
    upload = get_import(caller, import_id)
    if not end_import(caller.actor, upload, "cancelled"):
        raise Conflict("This import has already been read to its end.", "import_finished")
    return upload


def end_import(actor: Actor, upload: Import, outcome: str) -> bool:
    """Remove the upload and all that was kept in order to read it. False if that had been done already."""
    with audited(actor) as log:
        upload.refresh_from_db(from_queryset=Import.objects.select_for_update())
        transaction.on_commit(partial(default_storage.delete, upload_name(upload.id)), robust=True)
        if upload.read_at:
            return False
        upload.read_at, upload.sealed_request, upload.request_key, upload.barred = timezone.now(), "", "", []
        upload.tally["outcome"], upload.redactions = outcome, []
        upload.save()
        upload.sightings.all().delete()
        counts = {name: counts_of(upload)[name] for name in ("imported", "skipped", "failed", "dry_run")}
        log.add("import.finished", upload.id, upload.bound_id, outcome=outcome, **counts)
    return True


@receiver(person_erasing)
def keep_erased_person_out(subject: Subject | None, user_id: str, **_: Any) -> None:
    """An import for the person is cancelled. One for many people goes on without them."""
    failed, running = set(_failed_jobs()), list(_unread().select_for_update().order_by("id"))
    if subject is None and running and subjects.find_subject(subjects.user(user_id)):
        raise Unavailable("An import has just stored this user's first data. Ask again.", retry_after=1)
    for upload in running:
        request = ImportRequest.unseal(upload.sealed_request)
        theirs = request is None or request.user_id == user_id or (subject and upload.bound_id == subject.id)
        if theirs or upload.job_id in failed:
            end_import(WORKER, upload, "cancelled")
        else:
            Import.objects.filter(id=upload.id).update(barred=[*upload.barred, keyed(user_id)])
    for model in (Import, ImportFailure):
        model.objects.exclude(sealed_name="").update(sealed_name="")


def sweep_uploads() -> None:
    """End the imports that no job will finish, and drop stray files and old reports."""
    now, names = timezone.now(), file_names(f"uploads/{current_tenant().id}")
    live = Job.objects.filter(tenant=current_tenant(), kind="import").exclude(finished_at__lt=now - RETRY_WITHIN)
    for upload in _unread().filter(created_at__lt=now - timedelta(hours=1)).exclude(job_id__in=live.values("id")):
        end_import(WORKER, upload, "abandoned")
    for name in set(names) - set(map(upload_name, _unread().values_list("id", flat=True))):
        default_storage.delete(name)
    Import.objects.filter(read_at__lt=now - REPORT_KEPT_FOR).delete()


def _unread() -> QuerySet[Import]:
    return Import.objects.filter(read_at=None)


def _failed_jobs() -> QuerySet[Job, UUID]:
    failed = Job.objects.filter(tenant=current_tenant(), kind="import", status=Job.Status.FAILED)
    return failed.values_list("id", flat=True)
