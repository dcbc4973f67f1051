"""The pages on upkeep, teams, entities, profiles and skills."""

import io

import pytest
from django.contrib.auth.models import User
from django.test import Client

from memories.models import Subject
from tenants.models import Membership, Role
from tenants.scope import tenant_scope
from tests.fixtures.upkeep import run_upkeep, steps_of

BASE = "/console/acme"
MARKUP = "<img src=x>"


def member(tenant, role):
    user = User.objects.create(username=f"{role}-{tenant.slug}", email=f"{role}@{tenant.slug}.example")
    Membership.objects.create(user=user, tenant=tenant, role=role)
    client = Client(SERVER_NAME="127.0.0.1")
    client.force_login(user)
    return client


@pytest.fixture
def ids(api, acme):
    api.ok("PUT", "/v1/teams/crew/members", {"user_ids": ["alice"]})
    for content in ("Maria runs Atlas", "Atlas depends on Kafka", "Mia lives in Porto", "I like tea", "I love tea!"):
        api.remember(content, entities=[MARKUP])
    run_upkeep(api)
    skill = api.ok("POST", "/v1/skills", {"agent_id": "ops", "name": MARKUP, "dependencies": ["docker"]})
    api.ok("PUT", "/v1/agents/ops/environment", {"environment": {"tools": [MARKUP]}})
    found = {each["name"]: each["entity_id"] for each in api.ok("GET", "/v1/entities?user_id=alice")["items"]}
    with tenant_scope(acme):
        found |= dict(Subject.objects.values_list("external_id", "id"))
    return found | {"skill": skill["skill_id"], "step": steps_of(api)[0]["step_id"]}


PAGES = {
    "/upkeep/": (Role.AUDITOR, "I love tea!"),
    "/teams/": (Role.AUDITOR, "crew"),
    "/teams/{crew}/": (Role.AUDITOR, "alice"),
    "/skills/": (Role.AUDITOR, "Lacks a dependency"),
    "/skills/{skill}/": (Role.AUDITOR, "docker"),
    "/people/{ops}/know-how/": (Role.AUDITOR, "tools"),
    "/people/{alice}/profile/": (Role.AUDITOR, "Food and drink"),
    "/people/{alice}/entities/": (Role.AUDITOR, "depends on"),
    "/people/{alice}/entities/{Maria}/": (Role.AUDITOR, "Maria runs Atlas"),
    "/skills/import/": (Role.EDITOR, "SKILL.md"),
    "/skills/{skill}/delete/": (Role.EDITOR, "cannot be undone"),
    "/people/{ops}/environment/": (Role.EDITOR, "tools"),
    "/teams/new/": (Role.OWNER, "User ids"),
    "/teams/{crew}/add/": (Role.OWNER, "User ids"),
    "/settings/upkeep/": (Role.OWNER, "Half-life"),
}
ACTIONS = {
    "/upkeep/run/": Role.EDITOR,
    "/upkeep/{step}/undo/": Role.EDITOR,
    "/people/{alice}/entities/{Maria}/merge/": Role.EDITOR,
    "/people/{alice}/entities/{Maria}/split/": Role.EDITOR,
    "/teams/{crew}/remove/{alice}/": Role.OWNER,
}


def test_each_page_lets_in_its_roles_and_no_other_tenant(ids, acme, globex):
    ranks = [Role.AUDITOR, Role.EDITOR, Role.OWNER]
    clients, outsider = {role: member(acme, role) for role in ranks}, member(globex, Role.OWNER)
    for path, (least, words) in PAGES.items():
        address = BASE + path.format(**ids)
        statuses = [clients[role].get(address).status_code for role in ranks]
        assert statuses == [403] * ranks.index(least) + [200] * (3 - ranks.index(least)), path
        shown = clients[Role.OWNER].get(address).text
        assert words in shown and MARKUP not in shown, path
        assert outsider.get(address).status_code == 404
        assert "{" not in path or outsider.get(address.replace("acme", "globex")).status_code == 404
    for path, least in ACTIONS.items():
        address = BASE + path.format(**ids)
        statuses = [
            each.post(address).status_code for each in (outsider, *map(clients.get, ranks[: ranks.index(least) + 1]))
        ]
        assert statuses == [404, *[403] * ranks.index(least), 302], path


def test_staff_merge_and_part_entities(ids, api, acme):
    def aliases():
        listed = api.ok("GET", "/v1/entities?user_id=alice&kind=person")["items"]
        return sorted(sorted([each["name"], *each["aliases"]]) for each in listed)

    editor, entities = member(acme, Role.EDITOR), f"{BASE}/people/{ids['alice']}/entities"
    editor.post(f"{entities}/{ids['Mia']}/merge/", {"into": ids["Maria"]})
    api.remember("Mia owns a canoe")
    assert aliases() == [["Maria", "Mia"]]
    editor.post(f"{entities}/{ids['Maria']}/split/", {"alias": "0"})
    assert aliases() == [["Maria"], ["Mia"]]


def test_an_owner_previews_a_policy_and_then_saves_it(ids, api, acme):
    owner, address = member(acme, Role.OWNER), f"{BASE}/settings/upkeep/"
    policy = api.ok("GET", "/v1/settings")["upkeep"]
    form = {"archive_below": 0.2, "distil_below": 0.3, "max_memories_per_user": 1, "merge": "on"}
    for name, days in policy["half_life_days"].items():
        form |= {f"half_life_days:{name}": days, f"retention_days:{name}": 0}
    assert "Maria runs Atlas" in owner.post(address, form | {"preview": ""}).text
    assert "greater than 0" in owner.post(address, form | {"half_life_days:event": 0}).text
    assert api.ok("GET", "/v1/settings")["upkeep"] == policy
    owner.post(address, form)
    assert run_upkeep(api)["capped"] == 3


def test_staff_set_members_import_skills_and_edit_an_environment(ids, api, acme):
    owner = member(acme, Role.OWNER)
    owner.post(f"{BASE}/teams/{ids['crew']}/add/", {"user_ids": "bob\r\n\r\n 小林 "})
    assert api.ok("GET", "/v1/teams/crew/members")["user_ids"] == ["alice", "bob", "小林"]

    assert "line 2" in owner.post(f"{BASE}/skills/import/", {"agent_id": "ops", "file": io.BytesIO(b"a: 1\n\tb")}).text
    owner.post(f"{BASE}/skills/import/", {"agent_id": "ops", "file": io.BytesIO(b"name: greet")})
    assert len(api.ok("GET", "/v1/skills?name=greet")["items"]) == 1

    owner.post(f"{BASE}/people/{ids['ops']}/environment/", {"environment": '{"os": "麒麟"}', "version": 1})
    assert api.ok("GET", "/v1/agents/ops/environment")["environment"] == {"os": "麒麟"}
