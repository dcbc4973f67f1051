"""Webhooks, checked with the specification's own library."""

import json
from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from tenants import outbound
from tenants.jobs import enqueue
from tenants.models import Job
from tenants.models.webhook import Delivery, Handover
from tenants.webhooks.delivery import BACK_OFF
from tests.fixtures.api import run_jobs


@pytest.fixture
def hook(api, receiver, in_acme):
    made = api.ok("POST", "/v1/webhooks", {"url": receiver.url, "events": ["memory.*", "user.erased"]})
    return made | {"path": f"/v1/webhooks/{made['webhook_id']}"}


def log_of(api, hook):
    return api.ok("GET", f"{hook['path']}/deliveries")["items"]


def retry_now():
    """Lets the next retry's time come, and runs the routine that looks for it."""
    Delivery.objects.filter(status="pending").update(next_attempt_at=timezone.now())
    enqueue("retry_webhooks")
    Job.objects.filter(lease=None).update(run_after=timezone.now() - timedelta(seconds=1))
    run_jobs()


def test_a_change_is_sent_signed_and_with_ids_only(api, other_api, receiver, hook):
    other_api.remember("Another tenant's")
    memory = api.remember("The shed code is ZEBRA", "alice")
    api.ok("DELETE", f"/v1/memories/{memory['memory_id']}")
    api.ok("PATCH", "/v1/settings", {"time_zone": "Asia/Shanghai"})
    run_jobs()
    events = [Verifier(hook["secret"]).verify(body, headers) for headers, body in receiver.requests]
    assert [event["type"] for event in events] == ["memory.created", "memory.deleted"]
    assert events[0]["data"]["memory_id"] == memory["memory_id"]
    assert not any(word in json.dumps(events) for word in ("ZEBRA", "alice", "binding"))
    headers, body = receiver.requests[0]
    with pytest.raises(WebhookVerificationError):
        Verifier(hook["secret"]).verify(body + b" ", headers)
    assert "secret" not in api.ok("GET", hook["path"])


@pytest.mark.parametrize("status", [500, 307])
def test_a_failure_is_retried_with_back_off_and_can_be_resent(api, receiver, hook, status):
    receiver.status = status
    api.remember("Likes tea")
    run_jobs()
    for wait in BACK_OFF:
        due = Delivery.objects.get().next_attempt_at - timezone.now()
        assert wait * 0.9 - 3 < due.total_seconds() <= wait
        retry_now()
    [delivery] = log_of(api, hook)
    assert (delivery["status"], delivery["attempts"][-1]["status_code"]) == ("failed", status)
    receiver.status = 200
    api.finish(api.ok("POST", f"{hook['path']}/deliveries/{delivery['delivery_id']}/resend"))
    assert log_of(api, hook)[0]["status"] == "delivered"
    assert len(receiver.requests) == len(BACK_OFF) + 2
    assert len({headers["webhook-id"] for headers, _ in receiver.requests}) == 1


def test_the_erasure_event_carries_the_user_id_until_it_is_delivered(api, receiver, hook):
    api.remember("Likes tea", "李雷")
    run_jobs()
    receiver.status = 503
    receipt = api.finish(api.ok("POST", "/v1/erasures", {"user_id": "李雷"}))["result"]
    assert "webhook" in json.dumps(receipt)
    assert "李雷" not in str(list(Handover.objects.values())) + str(log_of(api, hook))
    receiver.status = 200
    retry_now()
    assert (receiver.events[-1]["type"], receiver.events[-1]["data"]["user_id"]) == ("user.erased", "李雷")
    assert not Handover.objects.exists()
    api.finish(api.ok("POST", f"{hook['path']}/deliveries/{log_of(api, hook)[0]['delivery_id']}/resend"))
    assert receiver.events[-1]["data"]["user_id"] is None


@pytest.mark.parametrize("ending", ["retries", "off", "deleted", "gone"])
def test_an_undelivered_user_id_is_deleted_too(api, receiver, hook, ending):
    receiver.status = 500
    api.finish(api.ok("POST", "/v1/erasures", {"user_id": "alice"}))
    assert Handover.objects.exists()
    if ending == "off":
        api.ok("PATCH", hook["path"], {"enabled": False})
    elif ending == "deleted":
        api.ok("DELETE", hook["path"])
    else:
        receiver.status = 410 if ending == "gone" else 500
        for _ in range(1 if ending == "gone" else len(BACK_OFF)):
            retry_now()
        assert api.ok("GET", hook["path"])["enabled"] == (ending == "retries")
    assert not Handover.objects.exists()


def test_events_from_while_it_was_off_are_not_sent(api, receiver, hook):
    api.ok("PATCH", hook["path"], {"enabled": False})
    api.remember("Likes tea")
    assert api.post(f"{hook['path']}/test").status_code == 409
    api.ok("PATCH", hook["path"], {"enabled": True})
    api.finish(api.ok("POST", f"{hook['path']}/test"))
    assert [event["type"] for event in receiver.events] == ["webhook.tested"]


def test_both_secrets_sign_after_a_rotation(api, receiver, hook):
    once = {"Idempotency-Key": "rotate"}
    secret = api.ok("POST", f"{hook['path']}/rotate", headers=once)["secret"]
    assert api.ok("POST", f"{hook['path']}/rotate", headers=once)["secret"] is None
    api.finish(api.ok("POST", f"{hook['path']}/test"))
    [(headers, body)] = receiver.requests
    assert Verifier(secret).verify(body, headers) == Verifier(hook["secret"]).verify(body, headers)


def test_the_guard_checks_on_saving_and_again_on_sending(api, receiver, hook, monkeypatch, settings):
    monkeypatch.setattr(outbound, "resolve", lambda host, port: ["127.0.0.1"])
    settings.MEMORYHUB_OUTBOUND_ALLOW = []
    inward = {"url": f"http://hooks.example:{receiver.server_port}/"}
    assert api.post("/v1/webhooks", json=inward).json()["code"] == "url_refused"
    assert api.patch(hook["path"], json=inward).json()["code"] == "url_refused"
    api.remember("Likes tea")
    run_jobs()
    assert log_of(api, hook)[0]["attempts"][0]["error"] == "refused"
    assert receiver.requests == []


def test_only_the_tenants_admin_reaches_a_webhook(api, other_api, client_for, acme, receiver, hook):
    api.finish(api.ok("POST", f"{hook['path']}/test"))
    resend = f"/deliveries/{log_of(api, hook)[0]['delivery_id']}/resend"
    calls = [("GET", ""), ("PATCH", ""), ("DELETE", ""), ("GET", "/deliveries")]
    calls += [("POST", tail) for tail in ("/rotate", "/test", resend)]
    for client, status in ((other_api, 404), (client_for(acme, ["read", "write", "erase"]), 403)):
        assert {client.request(method, hook["path"] + tail).status_code for method, tail in calls} == {status}
    assert other_api.ok("GET", "/v1/webhooks")["items"] == []
    assert api.post("/v1/webhooks", json={"url": receiver.url, "events": ["memory.craeted"]}).status_code == 400


@pytest.mark.parametrize(("answer", "status"), [(204, "succeeded"), (410, "failed"), (500, "failed")])
def test_the_job_says_whether_its_events_arrived(api, receiver, hook, answer, status, monkeypatch):
    monkeypatch.setattr("tenants.webhooks.jobs.WAIT_FOR", timedelta())
    receiver.status = answer
    api.remember("Keeps bees")
    run_jobs()
    assert Job.objects.filter(kind="deliver_webhook").earliest("created_at").status == status
