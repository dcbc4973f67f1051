"""The import job. Each batch commits with the position that it reached, so a crash loses and repeats nothing."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from django.core.files.storage import default_storage
from django.db.models import QuerySet

from audit.actor import WORKER, Actor
from audit.log import audited
from memories.models.imports import Import
from memories.store.access import Caller
from memories.store.subjects import claim_subjects, find_subject, lock_subjects
from memories.transfer.importing.identity import record_sightings
from memories.transfer.importing.report import Tally, counts_of, result_of
from memories.transfer.importing.request import ImportRequest
from memories.transfer.importing.uploads import end_import, upload_name
from memories.transfer.importing.writing import Writer
from memories.transfer.reading import Entry, read_file
from memories.transfer.records import Conversation, Failed, Position, Skipped, TableRow, UnreadableFile
from memories.transfer.tenant.restoring import Restorer
from tenants.jobs import Continue, JobFailed, retry_job
from tenants.models import Job
from tenants.models.job import UNFINISHED
from tenants.scope import current_tenant

SLICE_SECONDS = 2
# Getting back to the position takes longer in a large file, so a slice lasts at least this many times as long as that.
REOPENINGS = 4
BATCH_ROWS = 200
BATCH_CHARACTERS = 500_000
# Reading waits while this many of the jobs that embed and learn from its messages do, so that it can't flood the queue.
MAX_FOLLOWERS = 200
READ = "read"
_UNLEARNED = "The messages are stored, but not all were learned from. Retry this job to try those again."


class _Overtaken(Exception):
    """An erasure, a redaction, a cancellation or another worker changed the import after this batch was read."""


class _Rehearsed(Exception):
    """A dry run makes the real writes and rolls them back, so that it meets the same refusals."""


def import_slice(job: Job) -> dict[str, Any] | Continue:
    upload = Import.objects.filter(id=job.args["import_id"]).first()
    if upload is None:
        raise JobFailed("import_stopped", "This import is no longer kept. Send the file again.", retry=False)
    if upload.read_at:
        return _wind_up(job, upload)
    if followers(upload).count() >= MAX_FOLLOWERS:
        return Continue(delay=0.5)
    try:
        progress = _read_some(upload)
    except _Overtaken:
        return Continue()
    except (UnreadableFile, FileNotFoundError) as error:
        if not end_import(WORKER, upload, "unreadable"):
            return Continue()
        reason = str(error) if isinstance(error, UnreadableFile) else "The upload is gone. Send the file again."
        raise JobFailed("unreadable_file", reason, retry=False) from None
    if progress is None:
        end_import(WORKER, upload, READ)
        return _wind_up(job, upload)
    return Continue(progress=min(progress, 0.99), result=counts_of(upload))


def followers(upload: Import) -> QuerySet[Job]:
    """The unfinished jobs that embed and learn from the import's messages."""
    started = {"actor_kind": upload.actor_kind, "actor_id": upload.actor_id, "created_at__gte": upload.created_at}
    jobs = Job.objects.filter(UNFINISHED, tenant=current_tenant(), kind__in=["ingest", "embed_messages"], **started)
    return jobs.filter(created_at__lte=upload.read_at) if upload.read_at else jobs


def _wind_up(job: Job, upload: Import) -> dict[str, Any] | Continue:
    if upload.tally["outcome"] != READ:
        raise JobFailed("import_stopped", "The import was stopped. What it had stored until then stays.", retry=False)
    failed = current_tenant().jobs.filter(status=Job.Status.FAILED, args__import_id=str(upload.id))
    for follower in failed if job.cursor.get("retry") else ():
        retry_job(WORKER, follower.id)
    if followers(upload).exists():
        return Continue(progress=0.99, delay=0.2, result=counts_of(upload))
    if first := failed.order_by("created_at").first():
        Job.objects.filter(id=job.id, lease=job.lease).update(cursor={"retry": True}, result=result_of(upload))
        cause = f"Jobs that failed: {failed.count()}. The first says: {(first.error or {}).get('detail')}"
        raise JobFailed("import_unlearned", f"{_UNLEARNED} {cause}", retry=False)
    return result_of(upload)


def _read_some(upload: Import) -> float | None:
    """The progress made by the end of this slice, or None at the end of the file."""
    request, caller = ImportRequest.unseal(upload.sealed_request), _caller(upload)
    if request is None or caller is None:
        end_import(WORKER, upload, "cancelled")
        raise _Overtaken
    started, deadline = time.monotonic(), None
    with default_storage.open(upload_name(upload.id)) as file:
        for batch in _batches(read_file(file, request.name, request.read_options(), Position(**upload.position))):
            deadline = deadline or time.monotonic() + max(SLICE_SECONDS, REOPENINGS * (time.monotonic() - started))
            _import_batch(caller, request, upload, batch)
            if time.monotonic() >= deadline:
                return batch[-1].progress
    return None


def _caller(upload: Import) -> Caller | None:
    bound = find_subject(upload.bound_id) if upload.bound_id else None
    actor = Actor(upload.actor_kind, upload.actor_id)  # type: ignore[arg-type]
    return None if upload.bound_id and bound is None else Caller(actor, frozenset(upload.scopes), bound)


def _batches(entries: Iterable[Entry]) -> Iterator[list[Entry]]:
    batch, rows, characters = [], 0, 0
    for entry in entries:
        batch.append(entry)
        rows += sum(len(record.messages) if isinstance(record, Conversation) else 1 for record in entry.records) or 1
        characters += len(repr(entry.records))
        # A document ends its batch, so that the next one, which may be its new version, finds it stored.
        if entry.format == "document" or rows >= BATCH_ROWS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, rows, characters = [], 0, 0
    if batch:
        yield batch


def _import_batch(caller: Caller, request: ImportRequest, upload: Import, batch: list[Entry]) -> None:
    tally = Tally()
    writer, restorer = Writer(caller, request, upload, tally), Restorer(caller, upload, tally)
    for entry in batch:
        tally.formats.update([entry.format] if entry.format else [])
        for record in entry.records:
            match record:
                case Failed():
                    tally.fail(entry, record.reason)
                case Skipped():
                    tally.skipped[record.reason] += record.count
                case TableRow():
                    restorer.add(entry, record)
                case _:
                    writer.add(entry, record)
    writer.prepare()
    restorer.prepare()
    writer.number()
    owners = writer.owners | restorer.owners
    others = (writer.others | restorer.others) - owners
    if others and not upload.dry_run:
        with audited(caller.actor):  # until a new agent or team has committed, every write that names it would wait
            claim_subjects((), others)
    with audited(caller.actor):
        with suppress(_Rehearsed), audited(caller.actor):
            claim_subjects(owners, others)
            writer.write()
            restorer.write()
            if upload.dry_run:
                raise _Rehearsed
        if upload.dry_run:  # its locks were undone with the rest
            lock_subjects(subject.id for subject in map(find_subject, owners) if subject)
        _lock_unchanged(upload)
        record_sightings(upload, writer.sightings)
        tally.add_to(upload)
        upload.position = asdict(batch[-1].end)
        upload.save(update_fields=["position", "tally"])
    restorer.finish()


def _lock_unchanged(upload: Import) -> None:
    """Last, since every erasure in the tenant takes this lock too. Whoever holds it is about to change the import."""
    now = Import.objects.select_for_update(no_key=True, skip_locked=True).filter(id=upload.id).first()
    if now is None or now.read_at:
        raise _Overtaken
    if (now.position, now.barred, now.redactions) != (upload.position, upload.barred, upload.redactions):
        raise _Overtaken
