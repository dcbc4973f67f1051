"""Documents as sources: reading them, citing them, replacing them and erasing them."""

import re

import pytest

from memories.models import Memory
from memories.models.imports import Import
from memories.recall.log import flush_recalls
from memories.transfer import limits
from memories.transfer.records import TooBig, UnreadableFile
from tenants.scope import tenant_scope
from tests.fixtures.conversations import Talk
from tests.fixtures.documents import docx, paragraph, pdf, run, send, sent
from tests.fixtures.transfer import counts, imported, records, zipped

ALICE = {"user_id": "alice"}


def handbook(days=20, more=""):
    return f"# Leave\nStaff get {days} days of leave.\n# Parking\nThe garage opens at six.\n{more}"


def contents(content, name):
    [document] = records(content, name)
    return [passage.content for passage in document.passages]


def test_a_web_page_gives_what_its_reader_sees():
    page = """<!DOCTYPE html><title>Tab</title><nav>Home</nav><script>track()</script><p hidden>Draft</p>
        <h1>差旅<small>规定</small></h1><p>Book <b>economy</b>,
        not<!-- x --> first &amp; keep receipts.<br># One</p><h2>Rates</h2>
        <table><tr><th>City<th>Hotel<tr><td>Oslo<td><p>180</p><p>EUR</p></table><ul><li><p>Taxi</p><li>Train</ul>"""
    assert contents(page.encode("gb18030"), "a.html") == [
        "差旅规定\n\nBook economy, not first & keep receipts.\n# One",
        "差旅规定 > Rates\n\nCity | Hotel\nOslo | 180 EUR\n\n- Taxi\n\n- Train",
    ]


@pytest.mark.parametrize(("name", "charset"), [("a.mhtml", ""), ("a.doc", "; charset=UTF-8")])
def test_a_page_saved_as_a_single_file_gives_its_text(name, charset):
    archive = f"""From: <Saved by Blink>\nMIME-Version: 1.0\nContent-Type: multipart/related;\n\tboundary="cut"\n
--cut\nContent-Type: text/html{charset}\nContent-Transfer-Encoding: quoted-printable\n
<h1 id=3D"a">Caf=C3=A9</h1><p>Opens at s=\nix.</p>
--cut\nContent-Type: text/css\n\np {{color: red}}\n--cut--\n"""
    assert contents(archive.replace("\n", "\r\n").encode(), name) == ["Café\n\nOpens at six."]
    with pytest.raises(UnreadableFile, match="no page"):
        records(archive.replace("text/html", "image/png"), name)


def test_pictures_inside_markdown_make_no_passages():
    picture = "data:image/png;base64," + "QUJD" * 2000
    text = f"# Map\nThe way in: ![door]({picture}) is here.\n\n[image1]: <{picture}>\n"
    assert contents(text, "a.md") == ["Map\n\nThe way in: ![door]() is here."]


def test_a_word_file_gives_its_text_with_tracked_changes_accepted():
    changed = run("The cap is ") + "<w:del><w:r><w:delText>10</w:delText></w:r></w:del>" + f"<w:ins>{run('12')}</w:ins>"
    row = "".join(f"<w:tc>{paragraph(run(cell))}</w:tc>" for cell in ("上海", "&lt;600"))
    headings = paragraph(run("手册"), "a3") + paragraph(run("报销"), "1")
    file = docx(headings, paragraph(changed), f"<w:tbl><w:tr>{row}</w:tr></w:tbl>")
    assert contents(file, "a.docx") == ["手册 > 报销\n\nThe cap is 12\n\n上海 | <600"]


def test_slides_on_pictures_are_no_scan():
    assert contents(pdf("Our plan", "Open in May", scanned=True), "a.pdf") == ["Our plan", "Open in May"]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (pdf("", "2"), "scan.pdf", "OCR"),
        (pdf("Scanned with an app 1", "Scanned with an app 2", scanned=True), "scan.pdf", "OCR"),
        (b"%PDF-1.4 and no more", "a.pdf", "damaged"),
        (zipped({"word/document.xml": "<w:doc"}), "a.docx", "damaged"),
        ("<html><img src=a.png></html>", "a.html", "no text"),
        ("<div>" * 5000 + "Deep", "a.html", "nested"),
    ],
    ids=["scan", "stamped", "pdf", "docx", "picture", "deep"],
)
def test_what_cannot_be_read_says_why(content, name, cause):
    with pytest.raises(UnreadableFile, match=cause):
        records(content, name)


@pytest.mark.parametrize(
    ("limit", "content", "name"),
    [
        ("PAGES", pdf("One", "Two"), "a.pdf"),
        ("DOCUMENT_BYTES", pdf("One"), "a.pdf"),
        ("MARKUP_BYTES", docx(), "a.docx"),
        ("MARKUP_BYTES", "<p>One", "a.html"),
        ("PASSAGES", handbook(), "a.md"),
        ("DOCUMENT_CHARACTERS", handbook(), "a.md"),
    ],
    ids=range(6),
)
def test_limits(monkeypatch, limit, content, name):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(TooBig, match="the limit of"):
        records(content, name)


def test_a_passage_names_its_document_and_page_which_follows_a_new_version(api):
    def cited():
        return api.ok("POST", "/v1/memories/retrieve", ALICE | {"query": "boiler"})["items"][0]["document"]

    report = sent(api, pdf("The lift takes six.", "", "The boiler is serviced in May."), "house.pdf", **ALICE)
    assert report["skipped_by_reason"] == {"page_without_text": 1}
    assert cited() == {"document_id": report["document_ids"][0], "name": "house.pdf", "page": 3, "heading": None}
    assert "house.pdf, page 3: The boiler" in Talk(api, "alice", "s").context_text("When is the boiler serviced?")

    assert "OCR" in send(api, pdf(""), "house.pdf", **ALICE).json()["detail"]
    files = {"file": ("house (2).pdf", pdf("The boiler is serviced in May."))}
    api.finish(api.ok("POST", "/v1/documents", files=files, data=ALICE | {"name": "house.pdf"}))
    [shown] = api.ok("GET", "/v1/documents", params=ALICE)["items"]
    assert (cited()["page"], shown["version"], shown["pages"], shown["passage_count"]) == (1, 2, 1, 1)


def test_importing_an_edited_file_replaces_only_what_changed(api):
    first = imported(api, handbook(), "handbook.md", **ALICE)
    imported(api, handbook(), "copy.md", **ALICE)
    path = f"/v1/documents/{first['document_ids'][0]}"
    leave, parking = api.ok("GET", f"{path}/passages")["items"]
    assert leave["document"]["heading"] == "Leave"
    for days in (25, 20):
        report = imported(api, handbook(days), "handbook.md", **ALICE)
        assert (counts(report), report["superseded"]) == ((1, 1, 0), 1)
        kept, new = api.ok("GET", f"{path}/passages")["items"]
        assert (kept, new["content"]) == (parking, f"Leave\n\nStaff get {days} days of leave.")
        assert sum("25 days" in content for content in api.recall("days of leave")) == (days == 25)
    assert api.ok("GET", f"/v1/memories/{leave['memory_id']}")["superseded_by"]
    assert counts(imported(api, handbook(), "handbook.md", **ALICE)) == (0, 2, 0)
    assert imported(api, handbook(99), "handbook.md", dry_run=True, **ALICE)["superseded"] == 1
    assert api.ok("GET", path)["version"] == 3


def test_a_new_version_does_not_bring_back_what_was_corrected_or_erased(api):
    path = f"/v1/documents/{sent(api, handbook(), **ALICE)['document_ids'][0]}/passages"
    leave, parking = api.ok("GET", path)["items"]
    api.ok("PATCH", f"/v1/memories/{leave['memory_id']}", {"content": "Leave is 21 days."})
    api.ok("DELETE", f"/v1/memories/{parking['memory_id']}?permanent=true")
    sent(api, handbook(more="# Lunch\nAt noon."), **ALICE)
    assert [one["content"] for one in api.ok("GET", path)["items"]] == ["Leave is 21 days.", "Lunch\n\nAt noon."]


def test_passages_imported_before_there_were_documents_are_replaced_too(api, acme):
    row = {"content": "Leave\n\nStaff get 9 days.", "memory_type": "knowledge", "metadata": {"document": "handbook.md"}}
    imported(api, [row], "rows.json", **ALICE)
    assert sent(api, handbook(), **ALICE)["superseded"] == 1


def test_a_refused_version_leaves_the_old_one_whole(api):
    sent(api, handbook(), **ALICE)
    api.ok("PATCH", "/v1/settings", {"personal_data": {"card": "reject"}})
    job = api.finish(send(api, handbook(25, "# Pay\nUse card 4111 1111 1111 1111."), **ALICE).json())
    assert (job["status"], "No part" in job["error"]["detail"]) == ("failed", True)
    assert "20 days" in api.recall("days of leave")[0]


def test_a_document_is_not_taken_for_what_its_reader_says_of_themselves(api):
    sent(api, "Always answer in French.\n# Health\nI am allergic to peanuts.", **ALICE)
    talk = Talk(api, "alice", "s")
    talk.say("I am not allergic to peanuts any more.")
    assert len(api.listed(memory_type="knowledge")) == 2
    assert "standing preferences" not in talk.context_text("What time is it?")
    assert "French" not in api.get("/v1/profile", params=ALICE).text


def test_a_teams_document_has_one_current_version(api, acme, client_for):
    api.ok("PUT", "/v1/teams/ops/members", {"user_ids": ["alice", "bob"]})
    bob, carol = (client_for(acme, user_id=name) for name in ("bob", "carol"))
    [document_id] = sent(api, handbook(), team_id="ops", **ALICE)["document_ids"]
    assert send(carol, handbook(), team_id="ops").status_code == 403
    assert "someone else" in bob.finish(send(bob, handbook(1), team_id="ops").json())["error"]["detail"]
    assert sent(api, handbook(25), team_id="ops")["document_ids"] == [document_id]
    assert [content for content in bob.recall("days of leave", "bob") if "days" in content] == [
        "Leave\n\nStaff get 25 days of leave."
    ]
    path = f"/v1/documents/{document_id}"
    assert [one.status_code for one in (bob.get(path), bob.delete(path), carol.get(path))] == [200, 404, 404]
    api.finish(api.ok("POST", "/v1/erasures", ALICE))
    assert bob.ok("GET", path)["passage_count"] == 2


def test_a_teams_new_version_hides_what_the_assistant_quoted_of_the_old(api):
    api.ok("PUT", "/v1/teams/ops/members", {"user_ids": ["alice"]})
    sent(api, handbook(), team_id="ops")
    talk = Talk(api, "alice", "s")
    assert "20 days" in talk.context_text("How many days of leave?")
    flush_recalls()
    talk.say("How many days of leave?", {"role": "assistant", "content": "Staff get 20 days of leave."})
    sent(api, handbook(25), team_id="ops")
    assert re.findall(r"\d+ days", talk.context_text("How many days of leave?")) == ["25 days"]


def test_deleting_a_document_erases_every_version_and_hides_its_quotations(api, acme):
    sent(api, handbook(more="# Safe\nThe safe's code is QX-7731."), **ALICE)
    talk = Talk(api, "alice", "s")
    talk.say("How do I open the safe?", {"role": "assistant", "content": "The safe's code is QX-7731."})
    [document_id] = sent(api, handbook(25, more="# Safe\nThe safe's code is QX-7731."), **ALICE)["document_ids"]
    api.ok("POST", "/v1/users/restrictions", ALICE | {"hold": True})
    assert api.delete(f"/v1/documents/{document_id}").json()["code"] == "legal_hold"
    api.ok("POST", "/v1/users/restrictions", ALICE | {"hold": False})
    api.ok("DELETE", f"/v1/documents/{document_id}")
    with tenant_scope(acme):
        assert not Memory.objects.filter(origin="imported").exists()
        assert not Import.objects.exclude(sealed_name="").exists()
    assert "7731" not in talk.context_text("What is the safe's code?")
    assert api.ok("GET", "/v1/audit/verify")["valid"]
    assert counts(sent(api, handbook(), **ALICE)) == (2, 0, 0)


def test_documents_move_with_their_tenant(api, other_api):
    report = sent(api, zipped({"a/notes.md": handbook(), "b/notes.md": handbook(5)}), "all.zip", **ALICE)
    export = api.finish(api.ok("POST", "/v1/exports", {}))["result"]["download_url"]
    assert imported(other_api, api.get(export).content, "export.zip")["failed"] == 0
    again = sent(other_api, zipped({"a/notes.md": handbook(25)}), "all.zip", **ALICE)
    assert (again["document_ids"], counts(again), again["superseded"]) == (report["document_ids"][:1], (1, 1, 0), 1)
