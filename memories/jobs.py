"""Jobs that put an end to things: bookkeeping that has served its time, and memories given an expiry in advance."""

from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from memories.models import Memory, Origin, Source, Status
from memories.store.access import SYSTEM
from memories.store.edit import check_edit, edit_memories
from memories.store.idempotency import lapsed_records
from tenants.jobs import JobFailed, handler
from tenants.models import Job
from tenants.scope import current_tenant

FINISHED_JOBS_KEPT_FOR = timedelta(days=30)


def _lapsed_jobs() -> QuerySet[Job]:
    before = timezone.now() - FINISHED_JOBS_KEPT_FOR
    return Job.objects.filter(tenant=current_tenant(), status=Job.Status.SUCCEEDED, created_at__lt=before)


@handler("tidy", every=timedelta(hours=6), when=lambda: lapsed_records().exists() or _lapsed_jobs().exists())
def tidy(job: Job) -> dict[str, int]:
    return {"idempotency_records": lapsed_records().delete()[0], "jobs": _lapsed_jobs().delete()[0]}


@handler("expire_learned")
def expire_learned(job: Job) -> dict[str, Any]:
    """Follows the job `after`, and gives an expiry to the memories that rest on its messages alone."""
    if Job.objects.filter(id=job.args["after"], status=Job.Status.FAILED).exists():
        raise JobFailed("ingest_failed", "The messages were not learned from. Retry that job, then this.", retry=False)
    message_ids = job.args["message_ids"]
    learned = list(
        Source.objects.filter(message__in=message_ids, memory__isnull=False).values_list("memory", flat=True)
    )
    also_said_elsewhere = Source.objects.filter(memory__in=learned).exclude(message__in=message_ids).values("memory")
    new = Memory.objects.filter(id__in=learned, origin=Origin.EXTRACTED).exclude(id__in=also_said_elsewhere)
    edit = check_edit({"expires_at": datetime.fromisoformat(job.args["expires_at"])})
    edit_memories(SYSTEM, [(memory.id, edit) for memory in new.exclude(status=Status.DELETED)])
    return {"memory_ids": sorted(set(learned))}
