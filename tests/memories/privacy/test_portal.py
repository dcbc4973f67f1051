"""The portal as a person meets it: in Chromium, on a phone's screen, with JavaScript off."""

import json
import re
import zipfile
from datetime import timedelta

import httpx
import pytest
from django.utils import timezone
from playwright.sync_api import expect

from memories.models.privacy import PortalPass
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk
from tests.fixtures.traces import tables_with

MARKUP = "<img src=x onerror=alert(1)> & {{ 1 }}"


def link_for(api, user_id="alice", **options):
    return api.ok("POST", "/v1/portal-links", {"user_id": user_id}, **options)["url"]


@pytest.fixture
def visit(chromium, api):
    contexts = []

    def open_portal(locale="en"):
        contexts.append(
            chromium.new_context(java_script_enabled=False, viewport={"width": 360, "height": 720}, locale=locale)
        )
        page = contexts[-1].new_page()
        page.goto(link_for(api))
        page.locator("main button").click()
        return page

    yield open_portal
    for context in contexts:
        context.close()


def press(page, name):
    """By keyboard: Tab to the link or button, then Enter."""
    assert page.locator("html").bounding_box()["width"] == 360 >= page.locator("main").bounding_box()["width"]
    for _ in range(40):
        page.keyboard.press("Tab")
        focused = page.locator(":focus")
        if focused.count() and name in focused.inner_text():
            with page.expect_navigation():
                page.keyboard.press("Enter")
            return
    raise AssertionError(f"The keyboard does not reach {name}")


def test_see_correct_forget_and_delete_by_keyboard(api, talk, visit):
    talk.say("I live in Leeds.", {"role": "assistant", "content": "Good to know."}, "My locker code is ZEBRA-5521.")
    Talk(api, session_id="s2").say("My bike is an OKAPI-7.")
    api.remember(MARKUP)
    api.remember("Bob's own", "bob")
    page = visit()
    main = page.locator("main")
    expect(main).to_contain_text(MARKUP)
    expect(main).not_to_contain_text("Bob")

    page.get_by_role("searchbox").fill("leeds")
    press(page, "Search")
    press(page, "Leeds")
    page.go_back()
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("leeds")
    assert "leeds" not in page.url
    press(page, "Leeds")
    expect(page.locator("blockquote")).to_contain_text("I live in Leeds")
    page.get_by_role("textbox").fill("I live in Porto")
    press(page, "Save the correction")
    expect(main).to_contain_text("Your correction is saved.")
    assert api.recall("where do I live")[0] == "I live in Porto"

    for name in ("Memories", "ZEBRA", "Forget this", "Yes, forget it"):
        press(page, name)
    assert not tables_with("ZEBRA")

    for name in ("Conversations", "OKAPI", "Delete this conversation", "Yes, delete it"):
        press(page, name)
    expect(main).to_contain_text("The conversation is deleted")
    assert not tables_with("OKAPI")


def test_pause_download_and_erase_in_chinese(api, talk, visit):
    talk.say("我对花生过敏。我住在杭州。")
    page = visit("zh-CN")
    main = page.locator("main")
    for name in ("花生", "你的数据", "暂停"):
        press(page, name)
    expect(main).to_contain_text("记忆功能已暂停")
    assert api.post("/v1/memories", json={"user_id": "alice", "content": "More"}).json()["code"] == "user_paused"

    with page.expect_download() as download:
        page.get_by_role("button", name="下载全部数据").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert "花生" in archive.read("data.json").decode() and "<h2>对话" in archive.read("index.html").decode()

    press(page, "清除全部数据")
    page.get_by_role("checkbox").check()
    press(page, "是的，全部清除")
    expect(main).to_contain_text("正在清除")
    run_jobs()
    expect(main).to_contain_text("已全部清除", timeout=20_000)
    with page.expect_download() as download:
        page.get_by_role("link", name="下载带签名的回执").click()
    assert json.loads(download.value.path().read_text())["removed"]["messages"] == 1
    assert not tables_with("花生")
    press(page, "English")
    expect(main).to_contain_text("Everything is erased")


def filled(client, url, **fields):
    """The form's address and values, as a browser would send them from the page."""
    page = client.get(url).text
    action = re.findall(r'<form method="post"(?: action="(.*?)")?', page)[-1] if "/open/" not in url else ""
    token = re.search(r'name="csrfmiddlewaretoken" value="(.*?)"', page)[1]
    query = action.partition("?")[2] if "?" not in url else ""
    return {"url": url + (query and f"?{query}"), "data": {"csrfmiddlewaretoken": token, **fields}}


def submit(client, url, **fields):
    return client.post(**filled(client, url, **fields), follow_redirects=True)


def lose_reply(client, form):
    """The first tap of two: it reaches the server, and the browser never reads the reply."""
    httpx.post(client.base_url.join(form["url"]), data=form["data"], cookies=dict(client.cookies), trust_env=False)


def test_a_link_survives_scanners_works_once_and_lapses(api, client_for, in_acme):
    url, first, second = link_for(api), client_for(), client_for()
    replies = [second.request(method, url, follow_redirects=True) for method in ("GET", "HEAD", "POST")]
    assert [reply.status_code for reply in replies] == [200, 200, 403]
    assert second.get("/portal/").status_code == 403
    assert submit(first, url).status_code == 200
    assert submit(second, url).status_code == 410
    page = first.get("/portal/")
    assert page.status_code == 200 and "no-store" in page.headers["Cache-Control"]
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]

    unused = link_for(api)
    assert second.get("/portal/", headers={"Cookie": f"memoryhub_portal={unused.split('/')[-2]}"}).status_code == 403
    PortalPass.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert (first.get("/portal/").status_code, second.get(unused).status_code) == (403, 410)


def test_no_refused_form_is_answered_with_a_page_whose_reload_would_send_it_again(api, client_for, in_acme):
    def refusal(form):
        reply = browser.post(**form, follow_redirects=True)
        assert reply.request.method == "GET" and browser.get(reply.url).status_code == reply.status_code
        return reply.status_code

    memory, browser, link = api.remember("I keep bees"), client_for(), link_for(api)
    opening = filled(browser, link)
    submit(client_for(), link)
    assert refusal(opening) == 410
    submit(browser, link_for(api))
    forget = filled(browser, f"/portal/memories/{memory['memory_id']}/forget/")
    api.ok("POST", "/v1/users/restrictions", {"user_id": "alice", "hold": True})
    assert refusal(forget) == 409 and "For legal reasons" in browser.post(**forget, follow_redirects=True).text
    api.ok("POST", "/v1/users/restrictions", {"user_id": "alice", "hold": False})
    api.ok("DELETE", f"/v1/memories/{memory['memory_id']}?permanent=true")
    assert refusal(forget) == 404
    assert refusal(filled(browser, "/portal/data/erase/")) == 200
    assert refusal(forget | {"data": {}}) == 403
    PortalPass.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert refusal(forget) == 403


def test_a_retried_request_gets_the_same_link_though_none_is_stored(api):
    urls = {link_for(api, headers={"Idempotency-Key": "k"}) for _ in range(2)}
    assert len(urls) == 1 and not tables_with(urls.pop().split("/")[-2][32:])


def test_a_visitor_reaches_nothing_of_anyone_elses(api, other_api, client_for, talk):
    talk.say("I live in Leeds.")
    api.remember("For everyone", access_scope="global")
    alice, bob, namesake = client_for(), client_for(), client_for()
    for client, url in ((alice, link_for(api)), (bob, link_for(api, "bob")), (namesake, link_for(other_api))):
        submit(client, url)
    listed = alice.get("/portal/").text + alice.get("/portal/conversations/").text
    paths = re.findall(r'href="(/portal/\w+/[0-9a-f-]{36}/)\?', listed)
    assert len(paths) == 3
    for path in [*paths, *(path + ("forget/" if "memories" in path else "delete/") for path in paths)]:
        assert alice.get(path).status_code == 200
        for stranger in (bob, namesake):
            assert (stranger.get(path).status_code, submit(stranger, path, content="x").status_code) == (404, 404)
    assert len(api.listed(user_id="alice")) == 2


def test_refusals_are_put_in_plain_words(api, client_for):
    memory, client = api.remember("I keep bees"), client_for()
    submit(client, link_for(api))
    path = f"/portal/memories/{memory['memory_id']}/"
    assert "Write what should be remembered, in" in submit(client, path, content=" ").text
    stale = submit(client, path, content="I keep wasps", version="7")
    assert "changed while you were editing" in stale.text and "I keep wasps</textarea>" in stale.text
    unticked = submit(client, "/portal/data/erase/").text
    assert "Tick the box" in unticked
    sure = re.search('name="sure" value="(.*?)"', unticked)[1]
    api.ok("POST", "/v1/users/restrictions", {"user_id": "alice", "hold": True})
    assert "For legal reasons" in submit(client, "/portal/data/erase/", sure=sure).text
    assert api.listed(user_id="alice") == ["I keep bees"]


def test_a_shared_memory_is_corrected_only_by_someone_who_could_share_it(api, client_for):
    api.ok("PUT", "/v1/teams/sales/members", {"user_ids": ["alice"]})
    team = api.remember("For the team", access_scope="team", team_id="sales")
    everyone, client = api.remember("For everyone", access_scope="global"), client_for()
    submit(client, link_for(api))
    assert "is saved" in submit(client, f"/portal/memories/{team['memory_id']}/", content="Corrected").text
    api.ok("PUT", "/v1/teams/sales/members", {"user_ids": []})
    for memory in (team, everyone):
        assert "Others rely on this" in submit(client, f"/portal/memories/{memory['memory_id']}/", content="x").text
    assert api.listed() == ["For everyone", "Corrected"]


def test_a_tab_left_open_never_acts_on_a_later_visitor(api, client_for):
    api.remember("I keep wasps", "bob")
    browser, alices_link = client_for(), link_for(api)
    submit(browser, alices_link)
    pause = filled(browser, "/portal/data/", paused="true")
    targets = re.findall(r'(?:href|action)="(/portal/(?!language).*?)"', browser.get("/portal/data/").text)
    submit(browser, link_for(api, "bob"))
    assert len(targets) == 8
    for url in targets:
        for reply in (browser.get(url), browser.post(url, data=pause["data"], follow_redirects=True)):
            assert reply.status_code == 409 and "for someone else" in reply.text and "wasps" not in reply.text
    assert browser.get(alices_link).status_code == 410
    assert api.remember("Not paused", "bob") and "wasps" in browser.get("/portal/").text


def test_a_double_tap_opens_forgets_and_erases_as_one_tap_does(api, client_for):
    def double_tap(url, **fields):
        form = filled(browser, url, **fields)
        lose_reply(browser, form)
        return browser.post(**form, follow_redirects=True).text

    memory, browser, link = api.remember("I keep bees"), client_for(), link_for(api)
    assert "I keep bees" in double_tap(link)
    assert "I keep bees" in browser.get(link, follow_redirects=True).text
    assert "It is forgotten" in double_tap(f"/portal/memories/{memory['memory_id']}/forget/")
    sure = re.search('name="sure" value="(.*?)"', browser.get("/portal/data/erase/").text)[1]
    again = filled(browser, "/portal/data/erase/", sure=sure)
    assert "is being erased" in double_tap("/portal/data/erase/", sure=sure)
    run_jobs()
    assert "Everything is erased" in browser.post(**again, follow_redirects=True).text
    assert "Your receipt" in browser.get("/portal/data/erase/").text


def test_a_search_or_a_refused_draft_is_readable_only_in_its_visit(api, client_for):
    memory, first, second = api.remember("I keep bees"), client_for(), client_for()
    for client in (first, second):
        submit(client, link_for(api))
    found = submit(first, "/portal/", q="quokka")
    assert 'value="quokka"' in found.text and "quokka" not in second.get(found.url).text
    first.post(**filled(first, f"/portal/memories/{memory['memory_id']}/", content="A quokka", version="7"))
    assert not tables_with("quokka")
    assert first.get("/portal/", params={"search": "é\0"}).status_code == 200


def test_a_correction_leaves_nothing_that_answers_for_the_old_text(api, client_for):
    memory = api.remember("Drives to work", summary="Owns a red Volvo", entities=["Volvo", "沃尔沃", "cars"])
    client, path = client_for(), f"/portal/memories/{memory['memory_id']}/"
    submit(client, link_for(api))
    assert "Owns a red Volvo" in client.get(path).text and "沃尔沃" in client.get(path).text
    submit(client, path, content="Drives a blue Toyota Yaris", wrong="tag:沃尔沃")
    [found] = api.ok("POST", "/v1/memories/retrieve", {"user_id": "alice", "query": "which car, a Volvo?"})["items"]
    assert "Volvo" not in str(found) and found["entities"] == ["cars"]


def test_a_correction_takes_the_old_value_out_of_the_metadata(api, client_for):
    staying = {"source": "crm", "floor": 14, "unit": "flat"}
    metadata = staying | {"city": "Leeds", "seen": [{"said": "She said: Has a flat in Leeds", "at": "Lee"}]}
    memory, client = api.remember("Has a flat in Leeds", metadata=metadata), client_for()
    submit(client, link_for(api))
    submit(client, f"/portal/memories/{memory['memory_id']}/", content="Has a flat in Porto")
    assert api.ok("GET", f"/v1/memories/{memory['memory_id']}")["metadata"] == staying | {"seen": [{"at": "Lee"}]}
