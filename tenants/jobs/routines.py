"""Starts each tenant's routine jobs when they are due, once however many workers there are."""

import logging
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from django_q.models import Schedule

from tenants.jobs.handlers import HANDLERS
from tenants.jobs.queue import enqueue
from tenants.models import Job, Routine, Tenant
from tenants.models.job import UNFINISHED
from tenants.scope import tenant_scope

logger = logging.getLogger(__name__)

SCHEDULE_ID = 1
# The schedule's own drift must not make a routine miss a whole turn.
SLACK = timedelta(seconds=20)


def keep_schedule() -> None:
    """Have django-q2 call `start_due` each minute. The fixed id lets workers that start together make it once."""
    schedule = Schedule(
        id=SCHEDULE_ID, name="routines", func=f"{__name__}.start_due", schedule_type=Schedule.MINUTES, minutes=1
    )
    Schedule.objects.bulk_create([schedule], ignore_conflicts=True)


def start_due() -> None:
    kinds = [kind for kind, handler in HANDLERS.items() if handler.every]
    known = set(Routine.objects.values_list("tenant_id", "kind"))
    tenant_ids = Tenant.objects.values_list("id", flat=True)
    missing = [Routine(tenant_id=id, kind=kind) for id in tenant_ids for kind in kinds if (id, kind) not in known]
    Routine.objects.bulk_create(missing, ignore_conflicts=True)
    for routine in Routine.objects.filter(kind__in=kinds, due_at__lte=timezone.now()).select_related("tenant"):
        try:
            _start(routine)
        except Exception:
            logger.exception("Routine %s could not start for tenant %s", routine.kind, routine.tenant_id)


def _start(routine: Routine) -> None:
    handler = HANDLERS[routine.kind]
    assert handler.every
    with tenant_scope(routine.tenant), transaction.atomic():
        unclaimed = Routine.objects.filter(id=routine.id, due_at=routine.due_at)
        if not unclaimed.update(due_at=timezone.now() + handler.every - SLACK):
            return
        under_way = Job.objects.filter(UNFINISHED, tenant=routine.tenant, kind=routine.kind, args={}).exists()
        if not under_way and (handler.when is None or handler.when()):
            enqueue(routine.kind)
