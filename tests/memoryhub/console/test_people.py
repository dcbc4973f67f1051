import io
import json
import re
import zipfile

from tests.fixtures.api import run_jobs
from tests.fixtures.console import secret_of


def href(staff, path, pattern):
    return re.search(rf'"(/console/[^"]*{pattern})"', staff.get(staff.address(path)).text)[1]


def test_people_are_found_by_part_of_an_id_and_a_look_is_audited(auditor, api):
    api.remember("Keeps bees", "Li.Wen")
    api.remember("Takes oat milk", "bob")
    for path in ("people/", "search/"):
        page = auditor.read(path, q="li.w")
        assert "Li.Wen" in page and "bob" not in page
    assert auditor.events("user.viewed") == []
    assert "Keeps bees" in auditor.read(auditor.person("Li.Wen"))
    assert [f"people/{event.subject_id}/" for event in auditor.events("user.viewed")] == [auditor.person("Li.Wen")]


def test_the_timeline_as_of_a_date(auditor, api):
    api.remember("Lives in Leeds", key="home", valid_from="2024-03-01T00:00:00Z")
    api.remember("Lives in Porto", key="home", valid_from="2024-06-01T00:00:00Z")
    whole, april = auditor.read(auditor.person()), auditor.read(auditor.person(), as_of="2024-04-15")
    assert whole.index("Porto") < whole.index("Leeds")
    assert "Leeds" in april and "Porto" not in april


def test_a_session_shows_its_summary_state_and_decisions(auditor, api, talk):
    talk.say("Thanks! I am allergic to peanuts.")
    api.ok("PUT", f"{talk.path}/state", {"state": {"step": "ordering"}}, params={"user_id": "alice"})
    talk.compact()
    page = auditor.read(href(auditor, f"{auditor.person()}sessions/", r"sessions/[\w-]{36}/"))
    assert "Not kept small talk" in page and "Remembered health" in page
    assert "peanuts" in page.partition("Summary")[2] and '"step": "ordering"' in page


def test_pause_and_hold(owner, api):
    api.remember("Keeps bees")
    person = owner.person()
    owner.send(f"{person}restrictions/", paused="yes")
    assert api.post("/v1/memories", json={"content": "More", "user_id": "alice"}).status_code == 409
    owner.send(f"{person}restrictions/", paused="no", hold="yes")
    api.remember("More")
    assert "legal hold" in owner.submit(f"{person}erase/", understood="on")
    assert "Keeps bees" in owner.read(person)


def test_export_and_portal_link(owner, api):
    api.remember("Keeps bees")
    assert "Queued" in owner.submit(f"{owner.person()}export/")
    run_jobs()
    archive = owner.send(href(owner, "privacy/exports/", "download/")).getvalue()
    assert b"Keeps bees" in zipfile.ZipFile(io.BytesIO(archive)).read("data.json")
    assert owner.get(secret_of(owner.send(f"{owner.person()}portal-link/"))).status_code == 200


def test_an_erased_person_is_gone_at_once_and_leaves_a_receipt(owner, api):
    api.ok("POST", f"/v1/memories/{api.remember('Keeps bees')['memory_id']}/feedback", {"signal": "wrong"})
    person = owner.person()
    assert "Queued" in owner.submit(f"{person}erase/", understood="on", reference="T-7")
    assert owner.get(owner.address(person)).status_code == 404
    for path in ("memories/", "people/", "review/", "audit/"):
        assert not re.search("Keeps bees|alice", owner.read(path)), path
    run_jobs()
    receipt = json.loads(owner.get(href(owner, "privacy/", r"receipts/[\w-]+/") + "?download").text)
    assert (receipt["reference"], receipt["removed"]["memories"]) == ("T-7", 1)
