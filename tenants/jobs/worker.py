"""Runs jobs on threads inside django-q2's worker process.

django-q2 delivers job ids, keeps the schedule and replaces a worker that dies. The slices themselves run on threads,
so that one copy of the embedder serves them all and a job that waits on a slow model holds up no other.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from uuid import UUID

from django.db import close_old_connections, connection
from django.db.models import Q
from django.db.models.functions import Now

from tenants.jobs.routines import keep_schedule
from tenants.jobs.slices import LEASE, claim, renew, run_slice
from tenants.models import Job
from tenants.models.job import UNFINISHED

logger = logging.getLogger(__name__)

RENEW_EVERY = LEASE.total_seconds() / 4
LOOK_EVERY = 0.5


@dataclass(frozen=True)
class Capacity:
    threads: int
    per_tenant: int


# No tenant can take all of a lane's threads.
LANES = {"local": Capacity(threads=3, per_tenant=2), "remote": Capacity(threads=12, per_tenant=4)}

_wake = threading.Event()


def deliver(job_id: str) -> None:
    """The django-q2 task. The dispatcher starts the job as soon as it is the job's turn."""
    _wake.set()


def start_dispatcher(**_: object) -> None:
    threading.Thread(target=Dispatcher().run, name="dispatcher", daemon=True).start()


class Dispatcher:
    """Claims due jobs while a lane has room, and renews the leases of those that are running."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.pool = ThreadPoolExecutor(sum(lane.threads for lane in LANES.values()), "job")
        self.running: dict[Future[None], Job] = {}
        self.renewed = time.monotonic()
        self.scheduled = False

    def run(self) -> None:
        while not self.stopping.is_set():
            _wake.clear()
            try:
                self._dispatch()
            except Exception:
                logger.exception("Jobs could not be claimed")
                connection.close()
                time.sleep(1)
            _wake.wait(LOOK_EVERY)
        self.pool.shutdown()
        connection.close()

    def _dispatch(self) -> None:
        if not self.scheduled:
            keep_schedule()
            self.scheduled = True
        self.running = {future: job for future, job in self.running.items() if not future.done()}
        if time.monotonic() - self.renewed > RENEW_EVERY:
            renew(self.running.values())
            self.renewed = time.monotonic()
        # Far cheaper than a claim that finds nothing.
        due = set(Job.objects.filter(UNFINISHED, run_after__lte=Now()).values_list("lane", "tenant").distinct())
        for lane, capacity in LANES.items():
            tenant_ids = [tenant_id for its_lane, tenant_id in due if its_lane == lane]
            while self._has_room(lane, tenant_ids) and (job := claim(Q(lane=lane), capacity.per_tenant)):
                future = self.pool.submit(_run_on_thread, job)
                future.add_done_callback(lambda _: _wake.set())
                self.running[future] = job

    def _has_room(self, lane: str, tenant_ids: list[UUID]) -> bool:
        running, capacity = Counter(job.tenant_id for job in self.running.values() if job.lane == lane), LANES[lane]
        return running.total() < capacity.threads and any(running[each] < capacity.per_tenant for each in tenant_ids)


def run_here(job: Job, on_progress: Callable[[Job], None] = lambda job: None) -> Job:
    """Run a job to its end in this process, sharing its slices with any worker. For commands."""
    with ThreadPoolExecutor(1, "job") as pool:
        while not job.finished:
            claimed = claim(Q(id=job.id) | Q(tenant=job.tenant_id, serial=job.serial, serial__gt=""))
            if claimed is None:
                time.sleep(0.1)
            else:
                future = pool.submit(_run_on_thread, claimed)
                while wait([future], RENEW_EVERY).not_done:
                    renew([claimed])
            job.refresh_from_db()
            on_progress(job)
        pool.submit(lambda: connection.close())
    return job


def _run_on_thread(job: Job) -> None:
    close_old_connections()
    try:
        run_slice(job)
    except Exception:
        logger.exception("The outcome of job %s could not be recorded; it runs again when its lease ends", job.id)
        connection.close()
