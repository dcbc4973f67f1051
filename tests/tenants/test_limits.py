from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from django.core.management import call_command
from django.db.models.functions import Now

from tenants.models.allowance import Allowance


def statuses(client, count):
    with ThreadPoolExecutor(6) as pool:
        return Counter(pool.map(lambda _: client.get("/v1/memories").status_code, range(count)))


def test_each_key_gets_exactly_its_requests_in_a_minute(api, other_api, client_for, acme):
    api.ok("PATCH", "/v1/settings", {"limits": {"requests_per_minute": 5}})

    assert statuses(api, 12) == {200: 5, 429: 7}
    refusal = api.get("/v1/memories")
    assert refusal.json()["code"] == "rate_limited"
    assert 1 <= int(refusal.headers["Retry-After"]) <= 60
    assert statuses(client_for(acme), 5) == {200: 5}
    assert statuses(other_api, 8) == {200: 8}

    Allowance.objects.update(ends_at=Now())
    assert statuses(api, 6) == {200: 5, 429: 1}


def test_the_daily_quota_is_shared_by_a_tenants_keys_and_can_still_be_lifted(api, client_for, acme):
    api.ok("PATCH", "/v1/settings", {"limits": {"requests_per_day": 3}})

    assert statuses(api, 2) + statuses(client_for(acme), 2) == {200: 3, 429: 1}
    refusal = api.get("/v1/memories")
    assert refusal.json()["code"] == "quota_exceeded"
    assert 1 <= int(refusal.headers["Retry-After"]) <= 24 * 3600

    api.ok("PATCH", "/v1/settings", {"limits": None})
    assert statuses(api, 2) == {200: 2}


def test_a_tenant_cannot_raise_the_operators_limit(api, other_api, settings):
    settings.MEMORYHUB_LIMITS = {"requests_per_minute": 2}
    call_command("limits", "--tenant", "globex", "--requests-per-minute", "0")
    api.ok("PATCH", "/v1/settings", {"limits": {"requests_per_minute": 100}})

    assert api.patch("/v1/settings", json={"_operator_limits": {"requests_per_minute": 0}}).status_code == 400
    assert statuses(api, 4) == {200: 2, 429: 2}
    assert statuses(other_api, 4) == {200: 4}


def test_the_memory_quota_refuses_only_what_would_add_to_the_store(api):
    call_command("limits", "--tenant", "acme", "--max-memories", "2")
    items = [{"user_id": "alice", "content": content} for content in ("Tea", "Rain", "Bikes", "Tea")]

    results = api.ok("POST", "/v1/memories/batch", {"items": items})["items"]

    assert [result["status"] for result in results] == [201, 201, 429, 200]
    assert "Retry-After" in api.post("/v1/memories", json=items[2]).headers
    api.ok("DELETE", f"/v1/memories/{results[0]['memory_id']}")
    assert api.post("/v1/memories", json=items[2]).status_code == 201
    assert api.post(f"/v1/memories/{results[0]['memory_id']}/restore").status_code == 429


def test_a_conversation_at_the_quota_says_so_and_is_learned_from_once_there_is_room(api, talk):
    api.remember("Keeps bees")
    api.ok("PATCH", "/v1/settings", {"limits": {"max_memories": 1}})

    job = api.finish(talk.send("I live in Berlin."))

    assert (job["status"], job["error"]["code"]) == ("failed", "quota_exceeded")
    assert "I live in Berlin." in api.recall("Berlin")
    api.ok("PATCH", "/v1/settings", {"limits": None})
    assert api.finish(api.ok("POST", f"/v1/jobs/{job['job_id']}/retry"))["status"] == "succeeded"
    assert "I live in Berlin." in api.listed()


def test_erasing_is_never_limited(api, talk):
    talk.say("Hello.")
    address = f"/v1/memories/{api.remember('Keeps bees')['memory_id']}"
    api.ok("PATCH", "/v1/settings", {"limits": {"requests_per_minute": 1}})
    api.listed()

    assert api.delete(address).status_code == api.get(address).status_code == 429
    api.ok("DELETE", address, params={"permanent": "true"})
    api.ok("DELETE", talk.path, params={"user_id": "alice"})
    api.ok("GET", f"/v1/erasures/{api.ok('POST', '/v1/erasures', {'user_id': 'alice'})['erasure_id']}")
