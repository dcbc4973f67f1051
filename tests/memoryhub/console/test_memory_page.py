from memories.recall import flush_recalls
from tests.fixtures.api import run_jobs
from tests.fixtures.console import text_of

FORM = {"memory_type": "general", "importance": 0.5, "base": 1, "version": 1}


def page_of(memory):
    return f"memories/{memory['memory_id']}/"


def test_it_shows_the_passage_what_it_replaced_and_who_recalled_it(auditor, api, talk):
    talk.say("Good morning. I live in Leeds.")
    talk.say("Thanks a lot. I moved to Porto.")
    [memory] = api.ok("GET", "/v1/memories")["items"]
    assert "No agent has recalled it" in auditor.read(page_of(memory))
    api.recall("Where does she live?")
    flush_recalls()
    page = auditor.get(auditor.address(page_of(memory)))
    assert "Thanks a lot. <mark>I moved to Porto" in page.text
    assert "It replacedI live in Leeds" in text_of(page)
    assert f"Key {api.key[:11]}" in text_of(page).partition("Recalls that used it")[2]


def test_an_edit_needs_a_reason_and_can_be_reverted(editor, api):
    path = page_of(api.remember("预算约80万"))
    assert "required" in editor.submit(f"{path}edit/", content="预算约100万", **FORM)
    page = editor.send(f"{path}edit/", content="预算约100万", reason="客户来电确认", **FORM)
    assert "80万</del>" in page.text and "100万</ins>" in page.text
    assert "客户来电确认" in page.text and api.listed() == ["预算约100万"]
    assert "Someone changed this memory" in editor.submit(f"{path}revert/", number=1, version=1)
    editor.send(f"{path}revert/", number=1, version=2)
    assert api.listed() == ["预算约80万"]


def test_a_conflict_shows_both_changes_and_loses_neither(editor, api):
    memory = api.remember("The desk is on floor two")
    address, edit = f"/v1/memories/{memory['memory_id']}", f"{page_of(memory)}edit/"
    api.ok("PATCH", address, {"content": "The desk is on floor three", "importance": 0.9, "reason": "Moved"})
    mine = {**FORM, "content": "The desk is on floor four", "reason": "Checked"}
    conflict = editor.send(edit, **mine)
    assert conflict.status_code == 409 and "three</ins>" in conflict.text and "four</ins>" in conflict.text
    assert 'name="version" value="2"' in conflict.text and api.listed() == ["The desk is on floor three"]
    editor.send(edit, **mine | {"version": 2})
    saved = api.ok("GET", address)
    assert (saved["content"], saved["importance"]) == ("The desk is on floor four", 0.9)


def test_delete_is_undone_and_erase_needs_confirming(owner, api):
    path = page_of(api.remember("Keeps bees"))
    owner.send(f"{path}delete/")
    assert api.listed() == []
    owner.send(f"{path}restore/")
    owner.send(f"{path}erase/")
    assert api.listed() == ["Keeps bees"]
    owner.send(f"{path}erase/", understood="on")
    assert owner.get(owner.address(path)).status_code == 404


def test_only_an_owner_redacts_for_everyone(owner, editor, api):
    path = f"{page_of(api.remember('The shed code is ZEBRA'))}redact/"
    api.remember("Bob knows ZEBRA too", "bob")
    editor.send(path, text="ZEBRA", everywhere="on", confirm="")
    run_jobs()
    assert [content for content in api.listed() if "ZEBRA" in content] == ["Bob knows ZEBRA too"]
    assert "Bob knows ZEBRA" in owner.submit(path, text="ZEBRA", everywhere="on")
    owner.send(path, text="ZEBRA", everywhere="on", confirm="")
    run_jobs()
    assert "ZEBRA" not in " ".join(api.listed())


def test_editing_tags_keeps_one_that_holds_a_comma(editor, api):
    memory = api.remember("Signed in May", entities=["Acme, Inc.", "Oslo"])
    editor.send(
        f"{page_of(memory)}edit/", content="Signed in May", entities="Acme, Inc., Oslo, vip", reason="x", **FORM
    )
    assert api.ok("GET", f"/v1/memories/{memory['memory_id']}")["entities"] == ["Acme, Inc.", "Oslo", "vip"]


def test_correcting_a_reported_memory_settles_its_review(editor, api):
    memory = api.remember("Keeps bees")
    api.ok("POST", f"/v1/memories/{memory['memory_id']}/feedback", {"signal": "wrong"})
    editor.send(f"{page_of(memory)}edit/", content="Keeps hens", reason="Asked her", **FORM)
    assert "Nothing to review" in editor.read("review/") and len(editor.events("review.settled")) == 1
