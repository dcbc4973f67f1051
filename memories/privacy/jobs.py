"""Privacy's background work."""

import logging
import tempfile
import time
from collections import Counter
from datetime import timedelta
from typing import Any

from django.db.models.signals import pre_delete
from django.dispatch import receiver

from audit.actor import WORKER
from audit.checkpoints import BrokenChain, checkpoint_due, try_checkpoint, write_checkpoint
from audit.log import appending
from memories.models import Subject
from memories.models.privacy import Export, Removal, SoughtText
from memories.privacy import ledger
from memories.privacy.exports import delete_export_files, store_export, withdrawn_export
from memories.privacy.person import SLICE_SECONDS, continue_erasure, progress_of
from memories.privacy.person_export import write_person_export
from memories.privacy.purge_schedule import purge_after_last_tenant, purge_due, purge_if_due
from memories.privacy.redaction import policy_finder, redact_page, subject_pages
from memories.privacy.removals import record_removals
from memories.privacy.retention import remove_due_batch, retention_due
from memories.privacy.secrets import mask_earlier_repeats, sessions_to_mask
from memories.privacy.spans import Finder, finder_of
from memories.privacy.standing import mend_standing
from tenants.encryption import decrypt
from tenants.jobs import Continue, JobFailed, enqueue, handler, retry_job
from tenants.jobs.routines import no_tenant_left
from tenants.models import Job, Tenant
from tenants.scope import current_tenant, public_scope

logger = logging.getLogger(__name__)

Outcome = dict[str, Any] | Continue


@handler("erase_person", scope="erase", attempts=8)
def erase_person(job: Job) -> Outcome:
    erasure = continue_erasure(job.args["erasure_id"])
    return erasure.receipt or Continue(progress=progress_of(erasure))


@handler("redact_everywhere", scope="admin", attempts=8)
def redact_everywhere(job: Job) -> Outcome:
    sought = SoughtText.objects.filter(id=job.args["sought_id"]).first()
    if sought is None:
        return job.result or {}
    outcome = _redact_slice(job, finder_of(decrypt(sought.encrypted)))
    if not isinstance(outcome, Continue):
        sought.delete()
        Removal.objects.create()
    return outcome


@handler("mask_repeats", attempts=8, every=timedelta(hours=1), when=lambda: sessions_to_mask().exists())
def mask_repeats(job: Job) -> Outcome:
    """As a routine, it takes up what a legal hold had kept it from."""
    for session_id in [job.args["session_id"]] if job.args else sessions_to_mask():
        mask_earlier_repeats(session_id)
    return {}


@handler("apply_policy", scope="admin", attempts=8)
def apply_policy(job: Job) -> Outcome:
    return _redact_slice(job, policy_finder(job.args["kinds"]))


def _redact_slice(job: Job, find: Finder) -> Outcome:
    deadline = time.monotonic() + SLICE_SECONDS
    counts = Counter[str](job.cursor.get("counts", {}))
    for subject_ids in subject_pages(job.cursor.get("after")):
        counts += redact_page(job, subject_ids, find)
        if time.monotonic() > deadline:
            done = Subject.objects.filter(id__lte=subject_ids[-1]).count() / (Subject.objects.count() + 1)
            return Continue({"after": subject_ids[-1], "counts": counts}, done)
    return {"held_users": counts.pop("held", 0), "counts": dict(counts)}


@handler("export_person")
def export_person(job: Job) -> Outcome:
    export = Export.objects.filter(id=job.args["export_id"]).select_related("subject").first()
    if export is None or export.subject is None:
        raise withdrawn_export()
    with tempfile.TemporaryFile() as file:
        write_person_export(export.subject, file)
        return store_export(export.id, file)


@handler("retention", scope="admin", every=timedelta(hours=1), when=retention_due)
def retention(job: Job) -> Outcome:
    removed, batch = Counter[str](job.cursor), remove_due_batch()
    return Continue(removed + batch) if batch else {"removed": dict(removed)}


def _stalled() -> list[Job]:
    failed = Job.objects.filter(tenant=current_tenant(), status=Job.Status.FAILED)
    return list(failed.filter(kind__in=["erase_person", "redact_everywhere"]))


@handler("resume_erasures", scope="admin", every=timedelta(hours=1), when=lambda: bool(_stalled()))
def resume_erasures(job: Job) -> Outcome:
    """An erasure is never left half done for want of someone pressing Retry."""
    return {"resumed": [retry_job(WORKER, stalled.id).id for stalled in _stalled()]}


@handler("purge", scope="admin", every=timedelta(minutes=1), when=purge_due)
def purge(job: Job) -> Outcome:
    if job.lane != "remote":  # it only waits on the database, and must not hold a thread that others' jobs need
        return {"job_id": enqueue("purge", lane="remote", once=True).id}
    purged = purge_if_due()
    if purged is None:
        return {}
    # What remains names the server's tables and settings, so only the operator's log has it.
    for remark in purged.remaining:
        logger.warning("Purge: %s", remark)
    return {"complete": not purged.remaining, "retry": purged.retry}


@handler("mend_ledger", scope="admin", every=timedelta(hours=1), when=lambda: bool(ledger.unwritten()))
def mend_ledger(job: Job) -> Outcome:
    """The storage was down, or has been put back in time."""
    mend_standing()
    return {"entries": ledger.mend()}


def _checkpoint_due() -> bool:
    with public_scope():
        platform = checkpoint_due()
    return platform or checkpoint_due()


@handler("checkpoint", scope="admin", every=timedelta(minutes=5), when=_checkpoint_due)
def checkpoint(job: Job) -> Outcome:
    with public_scope():
        try_checkpoint()
    try:
        return {"seq": write_checkpoint()["seq"]}
    except BrokenChain as broken:
        raise JobFailed("audit_chain_broken", broken.problem, retry=False) from None


appending.connect(record_removals)
no_tenant_left.connect(purge_after_last_tenant)


@receiver(pre_delete, sender=Tenant)
def forget_tenant(instance: Tenant, **_: Any) -> None:
    """A deleted tenant must not come back from a backup, nor live on in its exports."""
    ledger.record_tenant_deleted(instance.id)
    delete_export_files(instance.id)
