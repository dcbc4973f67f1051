"""Back, reload and a double click change nothing twice, and links do not outlast the owner who made them."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.conf import settings
from django.test import Client
from playwright.sync_api import expect

from audit.actor import COMMAND, Actor
from tenants.invitations import invite
from tenants.staff import create_staff, remove_member, set_role
from tests.fixtures.console import Staff, secret_of, text_of
from tests.fixtures.traces import tables_with


def token_on(page):
    return re.search(r'name="csrfmiddlewaretoken" value="(.*?)"', page.text)[1]


def test_a_secret_is_shown_once_to_its_maker_and_is_never_stored(owner, acme):
    address = owner.post(owner.address("settings/keys/new/"), {"name": "Bot", "scopes": "read"}).url
    assert "can't be shown again" in text_of(Staff(acme, "owner", "second@acme.test").get(address))
    secret = secret_of(owner.get(address))
    assert secret.startswith(acme.keys.get().prefix) and not tables_with(secret)
    assert "can't be shown again" in text_of(owner.get(address))


def test_a_form_sent_several_times_at_once_acts_once(owner, acme, client_for):
    browser, path = client_for(), owner.address("settings/keys/new/")
    browser.cookies.set(settings.SESSION_COOKIE_NAME, owner.cookies[settings.SESSION_COOKIE_NAME].value)
    for made in (1, 2):
        form = {"csrfmiddlewaretoken": token_on(browser.get(path)), "name": "Bot", "scopes": "read"}
        with ThreadPoolExecutor(3) as pool:
            replies = list(pool.map(lambda data: browser.post(path, data=data), [form] * 3))
        [address] = {reply.headers["Location"] for reply in replies}
        assert acme.keys.count() == made
        assert secret_of(browser.get(address)).startswith(acme.keys.latest("created_at").prefix)


@pytest.mark.slow
def test_back_reload_and_a_double_click_in_a_browser(open_console, owner, acme, api):
    api.remember("Keeps bees")
    tab = open_console(owner)
    tab.goto("settings/keys/new/")
    tab.get_by_label("Name").fill("Bot")
    tab.get_by_role("button", name="Create").dblclick()
    expect(tab.locator("code")).to_contain_text("mh_")
    tab.reload()
    expect(tab.get_by_role("heading", name="Shown only once")).to_be_visible()
    assert acme.keys.filter(name="Bot").count() == 1

    tab.goto("memories/")
    tab.get_by_role("button", name="Archive").click()
    expect(tab.get_by_text("This will change 1 memory")).to_be_visible()
    tab.wait_for_load_state()
    tab.get_by_role("link", name="People").click()
    expect(tab.get_by_role("heading", name="People")).to_be_visible()
    tab.go_back()
    expect(tab.locator("#results")).to_contain_text("Keeps bees")


@pytest.mark.parametrize("leave", [remove_member, lambda *who: set_role(*who, "editor")], ids=["removed", "demoted"])
def test_links_end_with_the_role_of_the_owner_who_made_them(owner, acme, api, leave):
    api.remember("Keeps bees")
    leaver = Staff(acme, "owner", "leaver@acme.test")
    links = {
        staff: [
            secret_of(staff.send("settings/members/", email=f"friend-of-{staff.user.email}", role="owner")),
            secret_of(staff.send(f"{staff.person()}portal-link/")),
        ]
        for staff in (owner, leaver)
    }
    leave(COMMAND, acme, leaver.user)
    assert [Client().get(link).status_code for link in links[owner] + links[leaver]] == [200, 200, 404, 410]
    assert "friend-of-leaver" not in owner.read("settings/members/")
    made_meanwhile = invite(Actor("staff", str(leaver.user.pk)), acme, "late@acme.test", "owner")
    assert Client().get(f"/accounts/invitation/{made_meanwhile}/").status_code == 404


def test_an_unused_invitation_does_not_bring_a_removed_member_back(owner, acme):
    link = secret_of(owner.send("settings/members/", email="new@acme.test", role="owner"))
    remove_member(COMMAND, acme, create_staff(COMMAND, acme, "new@acme.test", "auditor")[0])
    assert Client().get(link).status_code == 404
