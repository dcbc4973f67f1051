import csv
import html
import io
import re
from functools import partial

import pytest

from memories.recall import search_memories
from memoryhub.console.spreadsheet import safe_cell


def link(page, rel):
    found = re.search(rf'rel="{rel}" href="([^"]+)"', page.text)
    return found and html.unescape(found[1])


def notes(page):
    return re.findall(r">Note (\d+)<", page.text)


def confirm(staff, preview, path="memories/bulk/", **fields):
    ids = re.search(r'name="ids" value="([^"]+)"', preview.text)[1]
    return staff.submit(path, ids=ids, **fields)


def exported(staff, query=""):
    body = staff.send(f"memories/export/?{query}").getvalue()
    assert body.startswith(b"\xef\xbb\xbf")
    return list(csv.DictReader(io.StringIO(body.decode("utf-8-sig"), newline="")))


def test_search_and_filters_narrow_the_list(auditor, api):
    api.remember("周末常去图书馆学书法", memory_type="preference")
    api.remember("The printer is an XK-220", "bob", entities=["printer"])
    for query in ({"q": "书法"}, {"user_id": "alice"}, {"memory_type": "preference"}):
        page = auditor.read("memories/", **query)
        assert "图书馆" in page and "XK-220" not in page
    assert "XK-220" in auditor.read("memories/", entity="printer")
    assert "No memories match" in auditor.read("memories/", status="deleted")
    assert "No memories match" in auditor.read("memories/", created_before="2020-01-01")
    assert "Correct the filters" in auditor.read("memories/", created_before="soon")


@pytest.mark.parametrize("query", ["sort=-created_at", "sort=importance", "q=note"])
def test_paging_meets_each_row_once_in_both_directions(auditor, api, query):
    items = [{"content": f"Note {number}", "user_id": "alice", "importance": number % 2} for number in range(60)]
    api.ok("POST", "/v1/memories/batch", {"items": items})
    address = auditor.address("memories/")
    pages = [auditor.get(f"{address}?{query}")]
    while link(pages[-1], "next"):
        pages.append(auditor.get(address + link(pages[-1], "next")))
    assert sorted(int(number) for page in pages for number in notes(page)) == list(range(60))
    assert notes(auditor.get(address + link(pages[2], "prev"))) == notes(pages[1])
    assert link(auditor.get(address + link(pages[1], "prev")), "prev") is None


def test_a_bulk_action_changes_exactly_what_its_preview_counted(editor, api):
    api.remember("Takes oat milk")
    api.remember("Rides a cargo bike")
    api.remember("Keeps bees", "bob")
    preview = editor.send("memories/bulk/?user_id=alice", action="archive")
    assert "This will change 2 memories" in preview.text and len(api.listed()) == 3
    api.remember("Came after the preview")
    assert "Memories changed: 2." in confirm(editor, preview, action="archive")
    assert set(api.listed()) == {"Keeps bees", "Came after the preview"}


def test_ticked_rows_are_retagged_and_deleted(editor, api):
    chosen = api.remember("Takes oat milk", entities=["old", "kept"])["memory_id"]
    api.remember("Keeps bees")
    preview = editor.send("memories/bulk/", action="retag", selected=chosen)
    confirm(editor, preview, action="retag", memory_type="preference", add_tags="饮食，milk", remove_tags="old")
    memory = api.ok("GET", f"/v1/memories/{chosen}")
    assert (memory["memory_type"], memory["entities"]) == ("preference", ["kept", "饮食", "milk"])
    confirm(editor, editor.send("memories/bulk/", action="delete", selected=chosen), action="delete")
    assert api.listed() == ["Keeps bees"]


def test_a_refused_restore_does_not_hold_up_the_others(editor, api):
    for content in ("Takes oat milk", "Keeps bees"):
        api.ok("DELETE", f"/v1/memories/{api.remember(content)['memory_id']}")
    api.remember("Keeps bees")
    page = confirm(editor, editor.send("memories/bulk/?status=deleted", action="restore"), action="restore")
    assert "Memories changed: 1." in page and "Left as they were: 1. An active memory says this already." in page


@pytest.mark.parametrize("fields", [{"selected": "nonsense"}, {}])
def test_an_unreadable_choice_never_means_everything(editor, api, fields):
    api.remember("Takes oat milk")
    query = "" if fields else "?created_before=soon"
    assert "This will change 0 memories" in editor.submit(f"memories/bulk/{query}", action="delete", **fields)


def test_adding_a_memory(editor, api):
    fields = {"content": "喜欢\r\n乌龙茶", "memory_type": "preference", "importance": 0.7, "access_scope": "private"}
    refused = editor.submit("memories/add/", **fields)
    assert "Give a user id" in refused and "乌龙茶" in refused
    assert "The memory was added" in editor.submit("memories/add/", user_id="alice", **fields)
    assert "known already" in editor.submit(f"{editor.person()}add/", **fields)
    assert api.recall("乌龙茶") == ["喜欢\n乌龙茶"]


def test_the_csv_keeps_chinese_and_defuses_formulas(auditor, api):
    api.remember('=HYPERLINK("x"), 预算\n100万', "@alice")
    api.remember("Not asked for", "bob")
    [row] = exported(auditor, "user_id=@alice")
    assert (row["content"], row["user_id"]) == ('\'=HYPERLINK("x"), 预算\n100万', "'@alice")
    assert auditor.events("page.exported")[0].details == {"page": "memories", "rows": 1, "revealed": False}


def test_the_csv_is_masked_until_its_list_is_revealed(auditor, api):
    api.remember("Write to maya@example.com")
    assert exported(auditor)[0]["content"] == "Write to m••••@example.com"
    auditor.send("reveal/", address=auditor.address("memories/?user_id=alice"))
    assert exported(auditor, "user_id=alice")[0]["content"] == "Write to maya@example.com"
    assert exported(auditor)[0]["content"] == "Write to m••••@example.com"


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@x", "  =1", "\t1", "＝1", "\u200b=1", "\n=1"])
def test_no_cell_starts_a_formula(text):
    assert safe_cell(text) == f"'{text}"


def test_a_searchs_bulk_action_leaves_what_is_only_similar(editor, api):
    for content in ("Drinks Coffee daily", "每天喝coffee。", "Loves espresso and cappuccino", "Met at the coffeehouse"):
        api.remember(content)
    assert "cappuccino Similar" in editor.read("memories/", q="coffee")
    assert "This will change 0" in editor.submit("memories/bulk/?q=(c.ffee\\+[*", action="delete")
    confirm(editor, editor.send("memories/bulk/?q=coffee", action="delete"), action="delete")
    assert set(api.listed()) == {"Loves espresso and cappuccino", "Met at the coffeehouse"}


def test_a_search_lists_and_exports_all_that_hold_its_words(auditor, api, monkeypatch):
    monkeypatch.setattr("memoryhub.console.memory_filters.search_memories", partial(search_memories, limit=3))
    api.ok("POST", "/v1/memories/batch", {"items": [{"content": f"Note {n}", "user_id": "alice"} for n in range(8)]})
    assert "8 found" in auditor.read("memories/", q="note")
    assert [row["similar"] for row in exported(auditor, "q=note")] == ["False"] * 8


def test_views_searches_and_exports_are_in_the_persons_trail(auditor, api):
    memory = api.remember("Keeps a tortoise")
    api.remember("Takes oat milk", "bob")
    auditor.read(f"memories/{memory['memory_id']}/")
    auditor.read("memories/", user_id="alice")
    auditor.read("search/", q="tortoise")
    exported(auditor, "user_id=alice")
    hers, his = (auditor.read("audit/", object=auditor.person(name).split("/")[1]) for name in ("alice", "bob"))
    for action in ("memory.viewed", "user.listed", "user.searched", "user.exported"):
        assert action in hers and action not in his
    for _ in range(2):
        auditor.get(auditor.address("memories/"), headers={"X-Live-Update": "1"})
    assert len(auditor.events("user.listed")) == 2
