"""Putting jobs on the queue. A job commits with the change that asked for it."""

import json
from collections.abc import Mapping
from typing import Any, Literal
from uuid import UUID

from django.core.serializers.json import DjangoJSONEncoder
from django.db import connection, transaction
from django.db.models.functions import Now
from django.utils import timezone

from audit.actor import WORKER, Actor
from audit.chain import CHANNEL
from audit.log import audited
from tenants.errors import Conflict
from tenants.lookup import first_or_404
from tenants.models import Job
from tenants.scope import current_tenant

Lane = Literal["local", "remote"]
WORKERS_CHANNEL = "memoryhub_jobs"


def enqueue(
    kind: str,
    args: Mapping[str, Any] | None = None,
    *,
    actor: Actor = WORKER,
    subject_id: UUID | None = None,
    lane: Lane = "local",
    serial: str = "",
    once: bool = False,
) -> Job:
    """Start a job for the tenant in scope. `args` holds ids, enums and counts, never text.

    Work that waits on another server, such as a chat model, takes the `remote` lane. Jobs with the same `serial` run
    one at a time, oldest first. With `once`, a like job that has not started yet serves in place of a new one.
    """
    fields: dict[str, Any] = {"tenant": current_tenant(), "kind": kind, "args": as_json(args or {}), "lane": lane}
    with transaction.atomic(savepoint=False):
        if once:
            # One that is queued for a retry may have a cursor, and would skip the rows before it.
            unstarted = Job.objects.filter(status=Job.Status.QUEUED, cursor={}, serial=serial, **fields)
            # The lock keeps it from starting before this transaction's rows can be seen.
            if waiting := unstarted.select_for_update(skip_locked=True).first():
                return waiting
        job = Job.objects.create(
            actor_kind=actor.kind, actor_id=actor.id, subject_id=subject_id, serial=serial, **fields
        )
        _deliver(job)
    return job


def record_done(kind: str, result: Mapping[str, Any], *, actor: Actor, subject_id: UUID | None = None) -> Job:
    """A job for work that is already done, for callers that expect to poll one."""
    return Job.objects.create(
        tenant=current_tenant(),
        kind=kind,
        lane="local",
        actor_kind=actor.kind,
        actor_id=actor.id,
        subject_id=subject_id,
        status=Job.Status.SUCCEEDED,
        progress=1,
        result=as_json(result),
        finished_at=timezone.now(),
    )


def retry_job(actor: Actor, job_id: UUID) -> Job:
    """Queue a failed job again. It goes on from its last finished slice."""
    with audited(actor) as log:
        job = first_or_404(
            Job.objects.select_for_update().filter(tenant=current_tenant(), id=job_id), "There is no such job."
        )
        if job.status != Job.Status.FAILED:
            raise Conflict("Only a failed job can be retried.", "job_not_failed")
        Job.objects.filter(id=job.id).update(
            status=Job.Status.QUEUED, attempts=0, error=None, finished_at=None, run_after=Now()
        )
        _deliver(job)
        log.add("job.retried", job.id, job.subject_id, kind=job.kind)
    job.refresh_from_db()
    return job


def as_json(value: Any) -> Any:
    """The value as a JSON column will give it back: ids and times become text."""
    return json.loads(json.dumps(value, cls=DjangoJSONEncoder))


def announce(job: Job) -> None:
    """Tell listeners, on commit, that the job has changed."""
    with connection.cursor() as cursor:
        notice = json.dumps({"schema": job.tenant.schema_name, "job_id": str(job.id)})
        cursor.execute("SELECT pg_notify(%s, %s)", [CHANNEL, notice])


def _deliver(job: Job) -> None:
    announce(job)
    with connection.cursor() as cursor:
        cursor.execute(f"NOTIFY {WORKERS_CHANNEL}")
