"""The worker, as django-q2 runs it from the `Job` table."""

import threading
from datetime import timedelta

import pytest
from django_q.models import OrmQ, Task

from benchmarks.installation import wait_until
from tenants.jobs import broker, enqueue, handlers, routines
from tenants.jobs.worker import WORKERS, run_worker


@pytest.fixture
def start(in_acme, monkeypatch):
    """Starts a worker that knows one kind of job, `test`."""
    stop = threading.Event()
    thread = threading.Thread(target=run_worker, args=[stop], daemon=True)

    def start_with(run):
        monkeypatch.setitem(handlers.HANDLERS, "test", handlers.Handler(run, 5, "read", None, None))
        thread.start()

    yield start_with
    stop.set()
    thread.join(60)
    assert not thread.is_alive()


def test_a_waiting_broker_is_woken_by_a_new_job(in_acme, monkeypatch):
    queue, stop, found = broker.JobBroker(), threading.Event(), []
    monkeypatch.setattr(queue, "_changed", changed := threading.Event())
    listening = threading.Thread(target=queue.listen, args=[stop], daemon=True)
    listening.start()
    wait_until(lambda: found.append(enqueue("test")) or changed.is_set(), 30)
    stop.set()
    listening.join()
    leased = [task_id for task_id, _ in queue.dequeue()]
    found[0].refresh_from_db()
    assert leased[0] == str(found[0].lease)


def test_a_worker_starts_the_routines(start, monkeypatch):
    monkeypatch.setattr(broker, "ROUTINES_SECONDS", 0.2)
    monkeypatch.setattr(routines, "HANDLERS", {"test": handlers.Handler(None, 5, "read", timedelta(hours=1), None)})
    tenants = []
    start(lambda job: tenants.append(job.tenant.slug))
    wait_until(lambda: sorted(tenants) == ["acme", "globex"], 30)


class Panic(BaseException):
    pass


def test_a_panic_costs_no_thread_and_leaves_no_text(start, monkeypatch, caplog):
    monkeypatch.setitem(broker.LANES, "local", broker.Capacity(threads=3, per_tenant=2 * WORKERS))
    seen = []

    def run(job):
        seen.append(job.id)
        raise Panic("the user's secret")

    jobs = {enqueue("test").id for _ in range(WORKERS + 1)}
    start(run)
    wait_until(lambda: set(seen) == jobs, 30)
    assert (Task.objects.count(), OrmQ.objects.count()) == (0, 0)
    assert not any("secret" in record.getMessage() for record in caplog.records)
