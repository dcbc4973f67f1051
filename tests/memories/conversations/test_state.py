"""Working state."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone

from memories.models import Session
from tenants.jobs import enqueue
from tests.fixtures.api import run_jobs


@pytest.fixture
def write(api):
    def write(method, state, version=None, **fields):
        headers = {} if version is None else {"If-Match": f'"{version}"'}
        return api.request(
            method, "/v1/sessions/s1/state?user_id=alice", json={"state": state, **fields}, headers=headers
        )

    return write


def test_put_replaces_and_patch_merges(talk, write):
    write("PUT", {"old": True})
    write("PUT", {"task": "report", "step": 1, "results": {"a": 1, "b": 2}})
    patched = write("PATCH", {"step": 2, "results": {"a": None, "c": 3}})
    assert patched.headers["ETag"] == '"3"'
    assert talk.get("/state") == patched.json()
    assert patched.json()["state"] == {"task": "report", "step": 2, "results": {"b": 2, "c": 3}}


def test_of_racing_writers_with_one_version_only_one_wins(talk, write):
    assert write("PUT", {}, version=0).json()["version"] == 1
    with ThreadPoolExecutor(6) as pool:
        statuses = list(pool.map(lambda step: write("PATCH", {"step": step}, version=1).status_code, range(6)))
    assert sorted(statuses) == [200, *[412] * 5]
    assert talk.get("/state")["state"] == {"step": statuses.index(200)}


def test_expired_state_reads_as_empty_and_is_then_removed(talk, write, in_acme):
    write("PUT", {"step": 1}, ttl_seconds=60)
    write("PATCH", {"step": 2})
    assert Session.objects.get().state_expires_at <= timezone.now() + timedelta(seconds=60)
    Session.objects.update(state_expires_at=timezone.now())
    expired = talk.get("/state")
    assert (expired["state"], expired["version"]) == ({}, 3)
    assert write("PATCH", {"more": 1}, version=2).status_code == 412
    enqueue("close_sessions")
    run_jobs()
    assert Session.objects.get().state == {}
    assert write("PATCH", {"more": 1}, version=3).json()["state"] == {"more": 1}


def test_state_cannot_grow_past_its_limit(talk, write):
    assert write("PUT", {"a": "x " * 300_000}).status_code == 200
    assert write("PATCH", {"b": "x " * 300_000}).status_code == 413
    assert write("PUT", ["a list"]).status_code == 400
    assert list(talk.get("/state")["state"]) == ["a"]
