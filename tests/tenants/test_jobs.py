"""Jobs: slices, retries, order, leases, lanes and routines."""

import threading
import time
from datetime import timedelta

import pytest
from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Now

from tenants.jobs import Continue, JobFailed, enqueue, handler, handlers, routines
from tenants.jobs.broker import LANES
from tenants.jobs.slices import claim, run_slice
from tenants.jobs.worker import run_here
from tenants.models import Job
from tenants.scope import current_tenant, tenant_scope
from tests.fixtures.api import run_jobs
from tests.fixtures.racing import at_once


@pytest.fixture(autouse=True)
def own_handlers():
    known = dict(handlers.HANDLERS)
    handlers.HANDLERS.clear()
    yield
    handlers.HANDLERS.clear()
    handlers.HANDLERS.update(known)


def count_to_three(job):
    done = job.cursor.get("done", 0) + 1
    return {"tenant": current_tenant().slug, "done": done} if done == 3 else Continue({"done": done}, done / 3)


def test_a_job_runs_in_slices_inside_its_tenant(api, other_api, in_acme):
    handler("count")(count_to_three)
    reply = {"job_id": enqueue("count").id}
    assert api.ok("GET", f"/v1/jobs/{reply['job_id']}")["status"] == "queued"
    job = api.finish(reply)
    assert (job["status"], job["progress"], job["result"]) == ("succeeded", 1, {"tenant": "acme", "done": 3})
    assert other_api.get(f"/v1/jobs/{reply['job_id']}").status_code == 404


def test_a_command_can_run_a_job_itself(in_acme):
    handler("count")(count_to_three)
    assert run_here(enqueue("count")).result["done"] == 3


def test_a_job_commits_with_its_change(in_acme):
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        enqueue("count")
        raise ZeroDivisionError
    job = enqueue("count", {"n": 1})
    assert list(Job.objects.all()) == [job]
    assert enqueue("count", {"n": 1}, once=True) == job


def test_a_half_finished_job_does_not_stand_in_for_a_new_one(in_acme):
    seen = []

    @handler("sweep")
    def sweep(job):
        if job.cursor and job.attempts == 1:
            raise JobFailed("busy", "Try again.")
        seen.append("the rest" if job.cursor else "the start")
        return None if job.cursor else Continue({"after": 1})

    first = enqueue("sweep", once=True)
    run_jobs()
    first.refresh_from_db()
    assert (first.status, first.cursor) == ("queued", {"after": 1})
    assert enqueue("sweep", once=True) != first
    run_jobs(hurry=True)
    assert seen.count("the start") == 2


def test_failures_are_bounded_shown_without_their_text_and_can_be_retried(api, in_acme):
    calls = []

    @handler("flaky", attempts=3)
    def flaky(job):
        calls.append(job.attempts)
        if len(calls) <= 3:
            raise ValueError("the user's secret")

    url = f"/v1/jobs/{enqueue('flaky').id}"
    run_jobs(hurry=True)
    failed = api.get(url)
    assert (calls, failed.json()["status"], "secret" in failed.text) == ([1, 2, 3], "failed", False)
    assert api.finish(api.ok("POST", f"{url}/retry"))["status"] == "succeeded"
    assert api.post(f"{url}/retry").status_code == 409


def test_a_serial_job_waits_for_the_one_before_it(in_acme):
    order = []

    @handler("step")
    def step(job):
        if job.args["n"] == 0 and job.attempts == 1:
            raise JobFailed("busy", "Try again.")
        order.append(job.args["n"])

    for n in range(3):
        enqueue("step", {"n": n}, serial="one-user")
    run_jobs()
    assert order == []
    run_jobs(hurry=True)
    assert order == [0, 1, 2]


def test_a_long_series_takes_turns_with_later_ones(in_acme):
    order = []
    handler("step")(lambda job: order.append(job.serial))
    for serial in "aaab":
        enqueue("step", serial=serial)
    run_jobs()
    assert order == list("abaa")


def test_a_job_whose_worker_died_goes_on_and_the_old_worker_has_no_say(in_acme):
    handler("who")(lambda job: {"attempt": job.attempts})
    job = enqueue("who")
    [lost] = [claimed for claimed in at_once([lambda: claim(Q())] * 4) if claimed]
    Job.objects.update(run_after=Now())
    run_jobs()
    run_slice(lost)
    job.refresh_from_db()
    assert job.result == {"attempt": 2}


def test_one_tenants_slow_model_holds_up_nobody_else(acme, globex, worker):
    release = threading.Event()
    handler("slow")(lambda job: {"released": release.wait(30)})
    handler("quick")(lambda job: None)
    with tenant_scope(acme):
        for _ in range(LANES["remote"].threads + 1):
            enqueue("slow", lane="remote")
        enqueue("quick")
    with tenant_scope(globex):
        enqueue("quick", lane="remote")
    deadline = time.monotonic() + 20
    while (
        left := Job.objects.filter(kind="quick").exclude(status="succeeded").count()
    ) and time.monotonic() < deadline:
        time.sleep(0.05)
    release.set()
    assert left == 0


def test_a_routine_starts_once_for_each_tenant_that_has_work(acme, globex):
    handler("sweep", every=timedelta(hours=1), when=lambda: current_tenant() == acme)(lambda job: None)
    at_once([routines.start_due] * 3)
    run_jobs()
    routines.start_due()
    assert list(Job.objects.values_list("tenant__slug", "kind")) == [("acme", "sweep")]
