import pytest

from memories.knowledge.dependencies import missing_dependencies
from tests.fixtures.api import run_jobs

DEPLOY = {
    "agent_id": "ops",
    "name": "ship-container",
    "description": "Build the image and deploy the service to staging",
    "trigger": "the user asks to deploy or release",
    "steps": ["Run the linter", {"tool": "docker", "args": "push"}],
    "dependencies": ["docker"],
}
REFUND = {
    "agent_id": "ops",
    "name": "处理退款",
    "description": "客户要求退款时核对订单并退回款项",
    "steps": "核对订单\n原路退回",
}
ENVIRONMENT = "/v1/agents/ops/environment"


def context(api, query, user_id="alice", **fields):
    body = {"user_id": user_id, "agent_id": "ops", "query": query, "max_tokens": 1000, **fields}
    reply = api.ok("POST", "/v1/context", body)
    assert reply["token_count"] <= body["max_tokens"]
    return "\n".join(message["content"] for message in reply["messages"])


@pytest.fixture
def skill(api):
    return f"/v1/skills/{api.ok('POST', '/v1/skills', DEPLOY)['skill_id']}"


def test_a_skill_is_versioned_by_its_name(api, skill):
    assert DEPLOY.items() <= api.ok("GET", skill).items()
    assert api.post("/v1/skills", json=DEPLOY).status_code == 200
    assert api.ok("POST", "/v1/skills", DEPLOY | {"steps": ["Push"]})["version"] == 2
    assert api.patch(skill, json={"trigger": "ship"}, headers={"If-Match": '"1"'}).status_code == 412
    assert api.ok("PATCH", skill, {"trigger": "ship"})["steps"] == ["Push"]
    assert [each["steps"][0] for each in api.ok("GET", f"{skill}/versions")["items"]] == [
        "Run the linter",
        "Push",
        "Push",
    ]
    assert len(api.ok("GET", "/v1/skills?agent_id=ops")["items"]) == 1
    api.ok("DELETE", skill)
    assert api.get(skill).status_code == 404


@pytest.mark.parametrize("change", [{"name": " "}, {"steps": 3}, {"agent_id": None}, {"trigger": 1}, {"colour": "red"}])
def test_a_bad_skill_is_refused_by_field(api, change):
    reply = api.post("/v1/skills", json=DEPLOY | change)
    assert (reply.status_code, reply.json()["detail"].split(":")[0]) == (400, *change)


def test_know_how_is_not_for_other_tenants_agents_or_single_users_to_change(api, skill, other_api, client_for, acme):
    api.ok("PUT", ENVIRONMENT, {"environment": {"os": "linux"}})
    rival, user = (client_for(acme, ["read", "write"], **bound) for bound in ({"agent_id": "x"}, {"user_id": "bob"}))
    for stranger in (other_api, rival):
        assert stranger.ok("GET", "/v1/skills")["items"] == []
        assert stranger.get(skill).status_code == stranger.delete(skill).status_code == 404
        assert stranger.post(f"{skill}/outcomes", json={"success": True}).status_code == 404
    assert other_api.ok("GET", ENVIRONMENT)["environment"] == {}
    assert rival.get(ENVIRONMENT).status_code == 403
    assert user.put(ENVIRONMENT, json={"environment": {}}).status_code == user.delete(skill).status_code == 403
    assert api.ok("GET", ENVIRONMENT)["environment"] == {"os": "linux"}


def test_context_has_the_environment_and_only_skills_that_match_and_can_run(api, skill):
    api.ok("POST", "/v1/skills", REFUND)
    assert "Run the linter" in context(api, "Please deploy the billing service")
    assert "核对订单" in context(api, "这位客户想退款") and "linter" not in context(api, "这位客户想退款")
    assert "Skills" not in context(api, "What shall I cook tonight?")

    api.ok("PUT", ENVIRONMENT, {"environment": {"os": "Debian 13", "tools": ["git"]}})
    lacking = context(api, "Please deploy the billing service")
    assert "Debian 13" in lacking and "linter" not in lacking
    api.ok("PUT", ENVIRONMENT, {"environment": {"tools": ["git", "Docker"], "notes": "word " * 3000}})
    assert "linter" in context(api, "Please deploy the billing service", max_tokens=500)


def test_a_failure_becomes_a_lesson_for_the_agent_or_for_one_user(api, skill, client_for, acme):
    api.ok("POST", f"{skill}/outcomes", {"success": True})
    api.ok("POST", f"{skill}/outcomes", {"success": False, "note": "The registry login had lapsed"})
    api.ok("POST", f"{skill}/outcomes", {"success": False, "note": "Her tag was zebra", "user_id": "alice"})
    assert [api.ok("GET", skill)[count] for count in ("successes", "failures")] == [1, 2]
    assert "login had lapsed" in api.recall("registry", user_id=None, agent_id="ops")[0]
    assert "zebra" in context(api, "deploy it")
    for_bob = context(api, "deploy it", "bob")
    assert "login had lapsed" in for_bob and "zebra" not in for_bob
    assert client_for(acme, ["read"], user_id="bob").ok("GET", f"{skill}/outcomes")["items"] == []

    api.finish(api.ok("POST", "/v1/erasures", {"user_id": "alice"}))
    assert [each["note"] for each in api.ok("GET", f"{skill}/outcomes")["items"]] == [
        "The registry login had lapsed",
        "",
    ]


def test_a_chat_model_adds_advice_to_a_lesson(api, skill, chat_model):
    chat_model.reply({"lesson": "Log in before pushing."})
    api.ok("POST", f"{skill}/outcomes", {"success": False, "note": "The registry login had lapsed"})
    run_jobs()
    assert "Log in before pushing." in context(api, "deploy it")


@pytest.mark.parametrize(
    ("dependencies", "environment", "missing"),
    [
        (["docker"], {"os": "linux"}, []),
        (["docker", "jq"], {"tools": ["JQ"]}, ["docker"]),
        ("docker, jq", {"missing_tools": ["jq"]}, ["jq"]),
        (["docker"], {"tools": {"docker": False}}, ["docker"]),
        (["web_search"], {"tools": [{"name": "web-search", "enabled": True}]}, []),
        (["python>=3.11"], {"system": {"python": "3.9.2"}}, ["python>=3.11"]),
        ({"python": ">=3.9", "tools": ["git"]}, {"tools": ["git 2.40", "python 3.11"]}, []),
        (["lint"], {"tools": []}, []),
    ],
)
def test_what_is_known_to_be_missing(dependencies, environment, missing):
    assert missing_dependencies(dependencies, environment, skills=["lint"]) == missing


def test_an_outcome_may_be_a_word_with_an_error(api, skill):
    body = {"outcome": "failure", "note": "Push failed", "error": "disk full", "agent_id": "ops"}
    assert api.ok("POST", f"{skill}/outcomes", body)["note"] == "Push failed\ndisk full"
    assert "disk full" in context(api, "deploy it")
    for bad, status in (({}, 400), (body | {"success": True}, 400), (body | {"agent_id": "other"}, 404)):
        assert api.post(f"{skill}/outcomes", json=bad).status_code == status
    assert [api.ok("GET", skill)[count] for count in ("successes", "failures")] == [0, 1]


def test_context_routes_by_type(api):
    api.remember("The harbour permit is due", memory_type="task")
    api.remember("The harbour permit is blue", memory_type="fact")
    tasks = context(api, "harbour permit", memory_type="task")
    assert "due" in tasks and "blue" not in tasks
