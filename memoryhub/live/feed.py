"""What one socket has not been told yet. Each method enters the tenant's scope itself, on whatever thread runs it."""

from collections.abc import Collection
from typing import Any

from audit.models import Event, Head
from memoryhub.live.admission import admit
from tenants.errors import Forbidden
from tenants.models import Job
from tenants.scope import tenant_scope

BATCH = 500
Notice = dict[str, Any]


class Feed:
    def __init__(self, scope: dict[str, Any]) -> None:
        self._scope = scope
        self.audience = admit(scope)
        with tenant_scope(self.audience.tenant):
            self._seq = Head.objects.get().seq

    def read(self, job_ids: Collection[str]) -> list[Notice]:
        """The next events, and the state of these jobs. Raises a refusal once the credentials have stopped working."""
        subject_id = self.audience.subject_id
        whose = {"subject_id": subject_id} if subject_id else {}
        self._check_access()
        with tenant_scope(self.audience.tenant):
            events = list(Event.objects.filter(seq__gt=self._seq, **whose)[:BATCH])
        jobs = list(Job.objects.filter(tenant=self.audience.tenant, id__in=job_ids, **whose))
        if events:
            # Access may have ended between the check and the read. What came after that must not be sent.
            self._check_access()
            self._seq = events[-1].seq
        return [*map(_event_notice, events), *map(_job_notice, jobs)]

    def _check_access(self) -> None:
        if admit(self._scope) != self.audience:
            raise Forbidden("The credentials now stand for someone else.")


def _event_notice(event: Event) -> Notice:
    return {
        "type": "event",
        "seq": event.seq,
        "action": event.action,
        "object_type": event.object_type,
        "object_id": event.object_id,
    }


def _job_notice(job: Job) -> Notice:
    return {"type": "job", "job_id": str(job.id), "status": job.status, "progress": job.progress}
