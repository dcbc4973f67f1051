"""Claiming a job under a lease, running one slice of it, and recording how it went."""

import logging
import uuid
from collections.abc import Iterable
from datetime import timedelta
from typing import Any

from django.db import InterfaceError, OperationalError, connection, transaction
from django.db.models import Count, Exists, OuterRef, Q
from django.db.models.functions import Now

from tenants.errors import Refusal
from tenants.jobs.handlers import HANDLERS, Continue, JobFailed
from tenants.jobs.queue import announce, as_json
from tenants.models import Job, Tenant
from tenants.models.job import UNFINISHED
from tenants.scope import tenant_scope

logger = logging.getLogger(__name__)

LEASE = timedelta(seconds=20)
LONGEST_BACK_OFF = 60
# A crash is seldom the job's fault, so a job is given this many attempts more when its worker dies.
LOST_WORKERS = 10


def claim(which: Q, per_tenant: int | None = None) -> Job | None:
    """Lease the job that has waited longest among those whose turn it is, or one whose worker has died."""
    earlier = Job.objects.filter(
        UNFINISHED, tenant=OuterRef("tenant"), serial=OuterRef("serial"), created_at__lt=OuterRef("created_at")
    )
    due = Job.objects.filter(which, UNFINISHED, Q(serial="") | ~Exists(earlier), run_after__lte=Now())
    due = due.exclude(tenant__in=Tenant.objects.filter(restoring__isnull=False))
    if per_tenant:
        leased = Job.objects.filter(which, lease__isnull=False, run_after__gt=Now())
        busy = leased.values("tenant").annotate(count=Count("id")).filter(count__gte=per_tenant)
        due = due.exclude(tenant__in=busy.values("tenant"))
    with transaction.atomic():
        job = due.select_for_update(skip_locked=True).order_by("run_after").first()
        if job:
            job.status, job.lease, job.attempts = Job.Status.RUNNING, uuid.uuid4(), job.attempts + 1
            Job.objects.filter(id=job.id).update(
                status=job.status, lease=job.lease, attempts=job.attempts, run_after=Now() + LEASE
            )
    return job


def renew(jobs: Iterable[Job]) -> None:
    Job.objects.filter(lease__in=[job.lease for job in jobs]).update(run_after=Now() + LEASE)


def run_slice(job: Job) -> None:
    try:
        outcome = _attempt(job)
    except JobFailed as failure:
        _record_failure(job, failure)
    else:
        if isinstance(outcome, Continue):
            _record_slice(job, outcome)
        else:
            _finish(job, Job.Status.SUCCEEDED, progress=1, result=as_json(outcome or {}), error=None)


def _attempt(job: Job) -> dict[str, Any] | Continue | None:
    handler = HANDLERS.get(job.kind)
    if handler is None:
        raise JobFailed("unknown_job", "This worker does not know this kind of job. Upgrade it, then retry.")
    if job.attempts > handler.attempts + LOST_WORKERS:
        raise JobFailed("worker_lost", "The worker stopped each time that it ran this job.", retry=False)
    try:
        with tenant_scope(job.tenant):
            return handler.run(job)
    except JobFailed:
        raise
    except Refusal as refusal:
        raise JobFailed(refusal.code, refusal.detail, retry=refusal.status >= 429, delay=refusal.retry_after) from None
    except (OperationalError, InterfaceError):
        logger.exception("Job %s (%s) lost the database", job.id, job.kind)
        connection.close()
        raise JobFailed("database_unavailable", "The database broke off the job's work.") from None
    except Exception as error:
        logger.exception("Job %s (%s) failed", job.id, job.kind)
        raise JobFailed("internal_error", f"The job met an unexpected {type(error).__name__}. See the log.") from None


def _record_slice(job: Job, outcome: Continue) -> None:
    _release(
        job,
        cursor=as_json(outcome.cursor),
        progress=job.progress if outcome.progress is None else min(outcome.progress, 1),
        result=job.result if outcome.result is None else as_json(outcome.result),
        attempts=0,
        error=None,
        run_after=Now() + timedelta(seconds=outcome.delay),
    )


def _record_failure(job: Job, failure: JobFailed) -> None:
    error = {"code": failure.code, "detail": failure.detail}
    handler = HANDLERS.get(job.kind)
    if failure.retry and handler and job.attempts < handler.attempts:
        delay = min(2 ** min(job.attempts - 1, 10), LONGEST_BACK_OFF) if failure.delay is None else failure.delay
        _release(job, status=Job.Status.QUEUED, error=error, run_after=Now() + timedelta(seconds=delay))
    else:
        _finish(job, Job.Status.FAILED, error=error)


def _finish(job: Job, status: str, **fields: Any) -> None:
    if job.serial:
        # The next of its series waits from now, or one long series would keep all that came later waiting.
        series = Job.objects.filter(UNFINISHED, tenant=job.tenant_id, serial=job.serial).exclude(id=job.id)
        Job.objects.filter(id__in=series.order_by("created_at")[:1], run_after__lt=Now()).update(run_after=Now())
    _release(job, status=status, finished_at=Now(), **fields)


def _release(job: Job, **fields: Any) -> None:
    """Give the lease back. If it ran out and another worker has the job, that worker's word stands."""
    if Job.objects.filter(id=job.id, lease=job.lease).update(lease=None, **fields):
        announce(job)
