"""The console in Chromium."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

from audit.actor import COMMAND
from memories.recall import flush_recalls
from tenants.staff import remove_member

pytestmark = pytest.mark.slow

AXE = (Path(__file__).parent / "vendor/axe-core/axe.min.js").read_text()
SERIOUS = """async () => (await axe.run({resultTypes: ["violations"]})).violations
    .filter((each) => ["serious", "critical"].includes(each.impact))
    .map((each) => `${each.id}: ${each.nodes[0].html} ${each.nodes[0].failureSummary}`)"""
SELECT = """(element, text) => {
    const node = element.firstChild, start = node.data.indexOf(text);
    getSelection().setBaseAndExtent(node, start, node, start + text.length);
}"""
SETTINGS = [{"color_scheme": "light"}, {"color_scheme": "dark", "locale": "zh-CN"}]


def test_a_support_lead_finds_a_wrong_memory_and_puts_it_right(open_console, editor, talk, api):
    talk.say("今天拜访了客户。客户华东区项目预算约80万，决策人是张总。")
    api.recall("华东区项目的预算是多少？")
    flush_recalls()
    tab = open_console()
    tab.goto("/")
    tab.locator("[name=login]").fill(editor.user.email)
    tab.get_by_label("Password").fill(editor.password)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("heading", name="Overview")).to_be_visible()
    tab.wait_for_load_state()
    tab.keyboard.type("/alice\n")
    tab.get_by_role("link", name="alice").first.click()
    tab.get_by_role("link", name="80万").click()
    expect(tab.locator("#source mark")).to_contain_text("80万")
    expect(tab.locator("#recalls tbody tr")).to_have_count(1)

    tab.get_by_role("link", name="Edit", exact=True).click()
    tab.get_by_label("What to remember").fill("客户华东区项目预算约100万")
    tab.get_by_label("Reason for the change").fill("客户来电确认")
    tab.get_by_role("button", name="Save").click()
    expect(tab.locator("#versions ins").first).to_have_text("100万")

    tab.get_by_role("link", name="Try in the playground").click()
    tab.get_by_label("What the person asks").fill("华东区项目的预算是多少？")
    for button, result in (("Run a recall", "#returned"), ("Build the context", "#context")):
        tab.get_by_role("button", name=button).click()
        expect(tab.locator(result)).to_contain_text("100万")
        expect(tab.locator(result)).not_to_contain_text("80万")


def test_selected_text_is_redacted_from_every_copy(open_console, editor, talk, api):
    talk.say("My locker is at Zebra Wharf.")
    [memory] = api.ok("GET", "/v1/memories")["items"]
    tab = open_console(editor)
    tab.goto(f"memories/{memory['memory_id']}/")
    tab.locator("#content").evaluate(SELECT, "Zebra Wharf")
    expect(tab.get_by_label("Text to redact")).to_have_value("Zebra Wharf")
    tab.get_by_role("button", name="Preview every copy").click()
    for kind in ("Memories", "Versions", "Messages"):
        expect(tab.locator("#preview .card-header")).to_contain_text(kind)
    assert "Zebra" in api.listed()[0]
    tab.get_by_role("button", name="Redact every copy").click()
    expect(tab.locator("#content")).to_contain_text("My locker")
    assert "Zebra" not in tab.content() + str(talk.get("/messages"))


def test_revealing_in_a_conflict_keeps_what_was_typed_and_saves_nothing(open_console, editor, api):
    memory = api.remember("The desk is on floor two")
    tab = open_console(editor)
    tab.goto(f"memories/{memory['memory_id']}/edit/")
    api.ok("PATCH", f"/v1/memories/{memory['memory_id']}", {"content": "Ask desk@example.com"})
    tab.get_by_label("What to remember").fill("The desk is on floor four")
    tab.get_by_label("Reason for the change").fill("Checked")
    tab.get_by_role("button", name="Save").click()
    tab.wait_for_load_state()
    tab.get_by_role("button", name="Reveal").click()
    expect(tab.get_by_text("Personal data is showing")).to_be_visible()
    expect(tab.get_by_label("What to remember")).to_have_value("The desk is on floor four")
    assert api.listed() == ["Ask desk@example.com"]


def test_a_list_updates_live_keeps_its_filters_and_closes_on_removal(open_console, editor, api, acme):
    tab = open_console(editor)
    tab.goto("memories/")
    expect(tab.get_by_text("Live", exact=True)).to_be_visible()
    api.remember("Keeps bees", "bob")
    expect(tab.locator("#results")).to_contain_text("Keeps bees")
    tab.get_by_label("User id").fill("alice")
    expect(tab.locator("#results")).to_contain_text("No memories match")
    assert "user_id=alice" in tab.url
    api.remember("Takes oat milk")
    expect(tab.locator("#results tbody tr")).to_contain_text("Takes oat milk")
    assert "oat" not in tab.evaluate("JSON.stringify([sessionStorage, localStorage])")
    remove_member(COMMAND, acme, editor.user)
    expect(tab.get_by_role("heading", name="Not found")).to_be_visible()


def test_a_review_is_settled_with_one_key(open_console, editor, api):
    api.ok("POST", f"/v1/memories/{api.remember('Keeps bees')['memory_id']}/feedback", {"signal": "wrong"})
    tab = open_console(editor)
    tab.goto("review/")
    tab.keyboard.press("2")
    expect(tab.get_by_text("Nothing to review")).to_be_visible()
    assert api.listed() == []


def test_every_page_is_accessible_fits_a_tablet_and_draws_markup_as_text(open_console, furnished, owner):
    """Pages take turns at the light English and the dark Chinese form."""
    tabs = [open_console(owner, viewport={"width": 768, "height": 1024}, **each) for each in SETTINGS]
    urls = [url for _, url, view in furnished.routes() if "GET" in view.methods and not url.endswith(".csv")]
    urls += [f"playground/?person={furnished.ids['subject_id']}&query=tea", "search/?q=tea"]
    problems = []
    for number, url in enumerate(urls):
        tab = tabs[number % 2]
        tab.goto(url)
        assert tab.locator("[data-planted]").count() == 0, url
        assert tab.evaluate("document.documentElement.scrollWidth <= innerWidth"), url
        tab.evaluate(AXE)
        problems += [f"{url} {problem}" for problem in tab.evaluate(SERIOUS)]
    assert problems == []
