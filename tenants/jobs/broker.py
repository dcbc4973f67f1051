"""django-q2's broker. The `Job` table is the only queue: a task is a slice of a job that has just been claimed."""

import logging
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db import connection
from django.db.models import Q
from django.db.models.functions import Now
from django_q.brokers import Broker
from django_q.signing import SignedPackage

from tenants.jobs.queue import WORKERS_CHANNEL
from tenants.jobs.routines import start_due
from tenants.jobs.slices import LEASE, claim, renew, run_slice
from tenants.models import Job
from tenants.models.job import UNFINISHED

logger = logging.getLogger(__name__)

RENEW_SECONDS = LEASE.total_seconds() / 4
ROUTINES_SECONDS = 60
# Nobody announces a job whose delay or lease has run out.
POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Capacity:
    threads: int
    per_tenant: int


# No tenant can take all of a lane's threads.
LANES = {"local": Capacity(threads=4, per_tenant=3), "remote": Capacity(threads=12, per_tenant=4)}


class JobBroker(Broker):
    """Claims due jobs while their lane has room, and renews their leases until they are acknowledged."""

    def __init__(self, list_key: str | None = None) -> None:
        super().__init__(list_key)
        self._running: dict[str, Job] = {}
        self._changed = threading.Event()
        self._renew_at, self._routines_at = 0.0, time.monotonic() + ROUTINES_SECONDS / 2

    def dequeue(self) -> list[tuple[str, str]]:
        self._changed.wait(POLL_SECONDS)
        self._changed.clear()
        tasks = []
        try:
            if time.monotonic() >= self._renew_at:
                renew(self._running.copy().values())
                self._renew_at = time.monotonic() + RENEW_SECONDS
            if time.monotonic() >= self._routines_at:
                tasks.append(_task(str(uuid.uuid4()), start_due))
                self._routines_at = time.monotonic() + ROUTINES_SECONDS
            # Far cheaper than a claim that finds nothing.
            due = set(Job.objects.filter(UNFINISHED, run_after__lte=Now()).values_list("lane", "tenant").distinct())
            for lane, capacity in LANES.items():
                while self._has_room(lane, due) and (job := claim(Q(lane=lane), capacity.per_tenant)):
                    self._running[str(job.lease)] = job
                    tasks.append(_task(str(job.lease), run_slice, job))
        except Exception:
            logger.exception("Jobs could not be claimed")
            connection.close()
            time.sleep(1)
        return tasks

    def acknowledge(self, task_id: str) -> None:
        self._running.pop(task_id, None)
        self._changed.set()

    def listen(self, stop: threading.Event) -> None:
        """Wake `dequeue` for each new job. Polling often enough for jobs to start at once would slow recalls."""
        while not stop.is_set():
            try:
                with connection.cursor() as cursor:
                    cursor.execute(f"LISTEN {WORKERS_CHANNEL}")
                for _ in connection.connection.notifies(timeout=POLL_SECONDS):
                    self._changed.set()
            except Exception:  # `dequeue` logs an outage
                connection.close()
                stop.wait(1)

    def _has_room(self, lane: str, due: set[tuple[str, uuid.UUID]]) -> bool:
        running = Counter(job.tenant_id for job in self._running.copy().values() if job.lane == lane)
        return running.total() < LANES[lane].threads and any(
            running[tenant_id] < LANES[lane].per_tenant for its_lane, tenant_id in due if its_lane == lane
        )


def _task(task_id: str, *call: Any) -> tuple[str, str]:
    return task_id, SignedPackage.dumps(
        {"id": task_id, "name": task_id, "func": run_logged, "args": call, "kwargs": {}}
    )


def run_logged(function: Callable[..., None], *arguments: Any) -> None:
    """django-q2 would store an exception's text, which may quote a user's. The job goes on when its lease ends."""
    try:
        function(*arguments)
    except BaseException:  # a native library's panic is no Exception, and would end the worker's thread
        logger.exception("A task failed, and its outcome could not be recorded")
        connection.close()
