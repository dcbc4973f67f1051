import io
import json
import re
import zipfile

from memories.models import Version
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


def test_an_erasure_that_a_hold_refused_is_listed_and_recalled(owner, api):
    for user_id in ("alice", "bob"):
        api.ok("POST", "/v1/users/restrictions", {"user_id": user_id, "hold": True})
        assert api.post("/v1/erasures", json={"user_id": user_id, "reference": f"T-{user_id}"}).status_code == 409
    assert "T-alice Waiting for a legal hold" in owner.read("privacy/")
    owner.send(f"{owner.person('bob')}erase/withdraw/")
    lifted = owner.submit(f"{owner.person()}restrictions/", hold="no")
    assert "T-alice Hold lifted: not yet erased" in lifted and "bob" not in lifted
    assert "though the hold is lifted: 1" in owner.read() and owner.events("user.erasure_due")
    assert 'value="T-alice"' in owner.get(owner.address(f"{owner.person()}erase/")).text
    assert "not yet erased" not in owner.submit(f"{owner.person()}erase/", understood="on")
    run_jobs()
    assert "Open the receipt" in owner.read("privacy/")


def test_a_past_day_shows_what_stood_then(editor, api, in_acme):
    texts = ("Budget is 80", "Keeps bees", "Rides a bike", "Takes oat milk")
    budget, bees, bike, milk = (api.remember(text, valid_from="2024-01-01T00:00:00Z")["memory_id"] for text in texts)
    api.ok("PATCH", f"/v1/memories/{budget}", {"content": "Budget is 90"})
    api.ok("DELETE", f"/v1/memories/{milk}")
    Version.objects.update(created_at="2024-02-01T00:00:00Z")
    api.ok("PATCH", f"/v1/memories/{budget}", {"content": "Budget is 100"})
    api.ok("DELETE", f"/v1/memories/{bike}")
    editor.send("memories/bulk/", action="archive", ids=bees)
    days = ("2023-12-31", "2024-01-15", "2024-03-01", "2999-01-01")
    assert [
        set(re.findall(r"(?<=Budget is )\d+|bees|bike|milk", editor.read(editor.person(), as_of=day))) for day in days
    ] == [
        set(),
        {"80", "bees", "bike", "milk"},
        {"90", "bees", "bike"},
        {"100"},
    ]
