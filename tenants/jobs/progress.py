"""Progress from a job that must do all its work in one transaction, which no one else can see into."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from django.db import connections

from tenants.jobs.queue import announce
from tenants.models import Job

EVERY_SECONDS = 0.25


@contextmanager
def progress_of(job: Job) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes the share done. It writes from another thread, which has its own connection."""
    due = 0.0

    def write(share: float) -> None:
        if Job.objects.filter(id=job.id, lease=job.lease).update(progress=share):
            announce(job)

    def report(share: float) -> None:
        nonlocal due
        if time.monotonic() >= due:
            thread.submit(write, share).result()
            due = time.monotonic() + EVERY_SECONDS

    with ThreadPoolExecutor(1, "progress") as thread:
        try:
            yield report
        finally:
            thread.submit(connections.close_all)
