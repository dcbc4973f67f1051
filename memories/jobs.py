"""Clears bookkeeping that has served its time."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from memories.store.idempotency import lapsed_records
from tenants.jobs import handler
from tenants.models import Job
from tenants.scope import current_tenant

FINISHED_JOBS_KEPT_FOR = timedelta(days=30)


def _lapsed_jobs() -> QuerySet[Job]:
    before = timezone.now() - FINISHED_JOBS_KEPT_FOR
    return Job.objects.filter(tenant=current_tenant(), status=Job.Status.SUCCEEDED, created_at__lt=before)


@handler("tidy", every=timedelta(hours=6), when=lambda: lapsed_records().exists() or _lapsed_jobs().exists())
def tidy(job: Job) -> dict[str, int]:
    return {"idempotency_records": lapsed_records().delete()[0], "jobs": _lapsed_jobs().delete()[0]}
