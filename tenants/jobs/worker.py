"""Runs jobs: in a worker, on django-q2's pusher, workers and monitor; or in a command's own process.

A django-q2 cluster would fork a process for each worker, and each would load the models. Here they are threads.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from multiprocessing import Value
from queue import SimpleQueue
from typing import Any

from django.db import connection
from django.db.models import Q
from django_q.monitor import monitor
from django_q.pusher import pusher
from django_q.worker import worker

from tenants.jobs.broker import LANES, RENEW_SECONDS, JobBroker, run_logged
from tenants.jobs.slices import claim, renew, run_slice
from tenants.models import Job

# One more than the lanes can take, for starting the routines.
WORKERS = sum(lane.threads for lane in LANES.values()) + 1


def run_worker(stop: threading.Event) -> None:
    """Run jobs until `stop` is set, and then finish the slices that are under way."""
    tasks, results, broker = SimpleQueue[Any](), SimpleQueue[Any](), JobBroker()
    helpers = [_start(broker.listen, stop), _start(monitor, results, broker)]
    workers = [_start(worker, tasks, results, Value("f", -1), None) for _ in range(WORKERS)]
    _start(pusher, tasks, stop, broker).join()
    for queue, threads in ((tasks, workers), (results, helpers)):
        for _ in threads:
            queue.put("STOP")
        for thread in threads:
            thread.join()


def _start(loop: Callable[..., None], *arguments: Any) -> threading.Thread:
    def run() -> None:
        loop(*arguments)
        connection.close()

    thread = threading.Thread(target=run, name=loop.__name__, daemon=True)
    thread.start()
    return thread


def run_here(job: Job, on_progress: Callable[[Job], None] = lambda job: None) -> Job:
    """Run a job to its end in this process, sharing its slices with any worker. For commands."""
    with ThreadPoolExecutor(1, "job") as pool:
        while not job.finished:
            claimed = claim(Q(id=job.id) | Q(tenant=job.tenant_id, serial=job.serial, serial__gt=""))
            if claimed is None:
                time.sleep(0.1)
            else:
                future = pool.submit(run_logged, run_slice, claimed)
                while wait([future], RENEW_SECONDS).not_done:
                    renew([claimed])
            job.refresh_from_db()
            on_progress(job)
        pool.submit(lambda: connection.close())
    return job
