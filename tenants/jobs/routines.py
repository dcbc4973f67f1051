"""Starts each tenant's routine jobs when they are due, once however many workers there are."""

import logging
from datetime import timedelta

from django.db import connection, transaction
from django.dispatch import Signal
from django.utils import timezone

from tenants.jobs.handlers import HANDLERS
from tenants.jobs.queue import enqueue
from tenants.models import Job, Routine, Tenant
from tenants.models.job import UNFINISHED
from tenants.scope import tenant_scope

logger = logging.getLogger(__name__)

# The schedule's own drift must not make a routine miss a whole turn.
SLACK = timedelta(seconds=20)
# Sent in place of the routines, which are each a tenant's, while there is no tenant.
no_tenant_left = Signal()


def start_due() -> None:
    """Each worker calls this once a minute."""
    kinds = [kind for kind, handler in HANDLERS.items() if handler.every]
    known = set(Routine.objects.values_list("tenant_id", "kind"))
    tenant_ids = Tenant.objects.values_list("id", flat=True)
    if not tenant_ids:
        no_tenant_left.send_robust(None)
    missing = [Routine(tenant_id=id, kind=kind) for id in tenant_ids for kind in kinds if (id, kind) not in known]
    Routine.objects.bulk_create(missing, ignore_conflicts=True)
    due = Routine.objects.filter(kind__in=kinds, due_at__lte=timezone.now(), tenant__restoring__isnull=True)
    for routine in due.select_related("tenant"):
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
        with connection.cursor() as cursor:  # a purge may hold one tenant's table for minutes
            cursor.execute("SET LOCAL lock_timeout = '1s'")
        under_way = Job.objects.filter(UNFINISHED, tenant=routine.tenant, kind=routine.kind, args={}).exists()
        if not under_way and (handler.when is None or handler.when()):
            enqueue(routine.kind)
