"""Two tenants with the same user ids, working at once through HTTP and the worker, never meet."""

import time

import pytest
from django.db import ProgrammingError

from memories.conversations import extraction
from memories.models import Memory, Message
from tenants.models import Job
from tenants.scope import tenant_scope
from tests.fixtures.racing import at_once

WRITERS, ROUNDS = 5, 5


def work(api, slug, writer):
    for number in range(ROUNDS):
        label = f"{slug} {writer}-{number}"
        api.remember(f"The code is {label}")
        said = [{"role": "user", "content": f"I work on project {label}."}]
        api.ok("POST", f"/v1/sessions/s{writer}/messages", {"user_id": "alice", "messages": said})
        seen = api.recall("code project", top_k=20) + api.listed(user_id="alice")
        assert seen
        assert [text for text in seen if slug not in text] == []


def test_concurrent_tenants_do_not_cross(api, other_api, acme, globex, worker, monkeypatch):
    extract, calls = extraction.extract_messages, []

    def failing_once(*args, **kwargs):
        calls.append(None)
        if len(calls) == 10:
            raise RuntimeError
        return extract(*args, **kwargs)

    monkeypatch.setattr(extraction, "extract_messages", failing_once)
    pairs = [(api, acme), (other_api, globex)]
    at_once(
        lambda c=client, t=tenant, w=writer: work(c, t.slug, w) for client, tenant in pairs for writer in range(WRITERS)
    )
    deadline = time.monotonic() + 120
    while Job.objects.exclude(status="succeeded").exists() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not Job.objects.exclude(status="succeeded").exists()
    for client, tenant in pairs:
        with tenant_scope(tenant):
            assert Message.objects.count() == Memory.objects.filter(origin="written").count() == WRITERS * ROUNDS
            assert not Memory.objects.exclude(content__contains=tenant.slug).exists()
            assert not Message.objects.exclude(text__contains=tenant.slug).exists()
        assert client.ok("GET", "/v1/audit/verify")["valid"]


def test_outside_a_scope_no_tenants_rows_can_be_read(api, acme):
    api.remember("Private")
    with pytest.raises(ProgrammingError):
        Memory.objects.count()
    with pytest.raises(TypeError), acme:
        pass
