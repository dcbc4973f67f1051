from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from audit.actor import COMMAND
from tenants.errors import Conflict
from tenants.staff import create_staff, get_account, reset_password
from tests.fixtures.api import Api
from tests.fixtures.console import Staff, secret_of, text_of

PASSWORD = "tamarind-lantern-42"


def invitation(owner, email, role="editor"):
    return secret_of(owner.send("settings/members/", email=email, role=role))


def test_an_invitation_makes_an_account_once(owner):
    link, guest = invitation(owner, "New@Example.com"), Client()
    assert "Join acme" in text_of(guest.get(link))
    assert "too short" in text_of(guest.post(link, {"password": "abc"}))
    guest.post(link, {"password": PASSWORD})
    assert guest.post(link, {"password": PASSWORD}).status_code == 404
    guest.post("/accounts/login/", {"login": "new@example.com", "password": PASSWORD})
    assert guest.get("/console/acme/memories/add/").status_code == 200
    assert guest.get("/console/acme/settings/").status_code == 403


def test_an_invitation_to_an_existing_account_needs_that_account(owner, editor, globex):
    invited = Staff(globex, "owner")
    link = invitation(owner, invited.user.email, "auditor")
    assert Client().post(link, {"password": PASSWORD}).url.startswith("/accounts/login/")
    assert "signed in as someone else" in text_of(editor.post(link))
    assert invited.get(owner.root).status_code == 404
    assert invited.post(link, follow=True).request["PATH_INFO"] == owner.root


def test_an_expired_or_withdrawn_invitation_is_dead(owner, acme):
    expired = invitation(owner, "late@example.com")
    acme.invitations.update(expires_at=timezone.now() - timedelta(seconds=1))
    withdrawn = invitation(owner, "gone@example.com")
    owner.send(f"settings/invitations/{acme.invitations.get(email='gone@example.com').id}/withdraw/")
    assert [Client().get(link).status_code for link in (expired, withdrawn)] == [404, 404]


def test_whoever_opened_an_invitation_is_not_handed_another_tenant(owner, globex):
    Client().post(invitation(owner, "boss@globex.test"), {"password": PASSWORD})
    with pytest.raises(Conflict, match="invitation link"):
        create_staff(COMMAND, globex, "boss@globex.test", "owner")
    reset_password(COMMAND, get_account("boss@globex.test"))
    assert not create_staff(COMMAND, globex, "boss@globex.test", "owner")[0].check_password(PASSWORD)


def test_roles_change_and_the_last_owner_stays(owner, editor):
    mine, theirs = (f"settings/members/{each.user.memberships.get().id}/" for each in (owner, editor))
    assert "only owner" in owner.submit(f"{mine}role/", role="auditor")
    assert "only owner" in owner.submit(f"{mine}remove/")
    owner.send(f"{theirs}role/", role="auditor")
    assert editor.get(editor.address("memories/add/")).status_code == 403
    owner.send(f"{theirs}remove/")
    assert editor.get(editor.root).status_code == 404


def test_a_key_is_shown_once_rotated_and_revoked(owner, acme, server):
    def status(secret, user_id="alice"):
        with Api(server, secret) as client:
            return client.get("/v1/memories", params={"user_id": user_id}).status_code

    first = secret_of(owner.send("settings/keys/new/", name="Bot", scopes=["read"], user_id="alice"))
    assert (status(first), status(first, "bob")) == (200, 403)
    assert first not in owner.read("settings/keys/")
    second = secret_of(owner.send(f"settings/keys/{acme.keys.get().id}/rotate/", hours=0))
    assert (status(first), status(second)) == (401, 200)
    owner.send(f"settings/keys/{acme.keys.latest('created_at').id}/revoke/")
    assert status(second) == 401


def test_policies_are_saved_and_refused_beside_their_field(owner, api):
    owner.send("settings/", time_zone="Asia/Shanghai")
    kinds = api.ok("GET", "/v1/settings")["personal_data"]
    owner.send("settings/personal-data/", **kinds | {"email": "mask"})
    assert api.remember("Write to maya@example.com")["masked"] == ["email"]
    retention = {"messages_days": "", "trash_days": 5, "recall_log_days": 10}
    assert 'id="id_exports_days_error"' in owner.send("settings/retention/", exports_days=0, **retention).text
    owner.send("settings/retention/", exports_days=2, **retention)
    saved = api.ok("GET", "/v1/settings")
    assert (saved["time_zone"], saved["retention"]["trash_days"]) == ("Asia/Shanghai", 5)


def test_the_chat_model_is_tested_and_its_key_never_shown(owner, chat_server, settings):
    settings.MEMORYHUB_OUTBOUND_ALLOW = ["127.0.0.1"]
    fields = {"enabled": "on", "base_url": chat_server.url, "model": "tiny", "test": ""}
    chat_server.reply({"greeting": "Hello"})
    page = owner.send("settings/chat-model/", api_key="sk-private", **fields)
    assert "tiny answered in" in page.text and "sk-private" not in page.text
    chat_server.fail(401)
    assert "The test failed" in owner.submit("settings/chat-model/", api_key="********", **fields)


def test_tokens_are_shown_against_the_cap_and_extra_fields_can_be_taken_out(acme, owner, chat_model, api):
    chat_model.reply({"greeting": "Hello"})
    fields = {"enabled": "on", "monthly_token_cap": "5000", "extra_body": '{"a": 1, "b": {"c": 2, "d": 3}}'}
    assert "100 / 5,000" in owner.submit("settings/chat-model/", test="", **fields)
    owner.submit("settings/chat-model/", extra_body='{"b": {"c": 2}}')
    assert api.ok("GET", "/v1/settings")["chat_model"]["extra_body"] == {"b": {"c": 2}}
    operator = Staff(acme, "auditor", "operator@acme.test", operator=True)
    assert "<td>100</td>" in operator.get("/console/-/tenants/").text


def test_the_pages_say_when_a_cap_has_stopped_the_model(owner, chat_model, talk):
    assert "A cap is reached" not in owner.submit("settings/chat-model/", enabled="on", daily_token_cap="5000")
    assert "A cap is reached" in owner.submit("settings/chat-model/", enabled="on", daily_token_cap="500")
    job = talk.api.finish(talk.send("I keep bees."))
    page = owner.get(f"{owner.root}jobs/{job['job_id']}/", headers={"Accept-Language": "zh-CN"}).text
    assert "对话模型未读取" in page


def test_the_operator_creates_suspends_and_deletes_a_tenant(acme, owner):
    operator, pages = Staff(acme, "auditor", "operator@acme.test", operator=True), "/console/-/tenants/"
    for path in ("new/", "globex/suspend/", "globex/delete/"):
        assert owner.send(pages + path, slug="globex", name="x", suspended="yes").status_code == 403
    assert owner.get(pages).status_code == 403
    assert "exists already" in operator.submit(f"{pages}new/", slug="acme", name="Again")
    assert "Three steps" in operator.submit(f"{pages}new/", slug="initech", name="Initech")
    operator.send(f"{pages}initech/suspend/", suspended="yes")
    assert operator.get("/console/initech/").status_code == 403
    assert "not this tenant's slug" in operator.submit(f"{pages}initech/delete/", slug="acme")
    assert "initech" not in operator.submit(f"{pages}initech/delete/", slug="initech")


def test_no_one_signs_themselves_up(db):
    Client().post("/accounts/signup/", {"email": "x@example.com", "password1": PASSWORD, "password2": PASSWORD})
    assert not Client().login(email="x@example.com", password=PASSWORD)


def test_the_chat_models_key_is_not_sent_to_a_new_address(owner, api, chat_server, settings):
    def key_after(**change):
        return api.ok("PATCH", "/v1/settings", {"chat_model": change})["chat_model"]["api_key"]

    settings.MEMORYHUB_OUTBOUND_ALLOW = ["127.0.0.1"]
    first = {"base_url": "https://first.example/v1", "model": "tiny", "api_key": "sk-first"}
    assert key_after(**first) == key_after(base_url="https://first.example/v1/", model="large") == "********"
    assert key_after(base_url="https://second.example/v1") == ""
    assert key_after(**first) == "********"
    chat_server.reply({"greeting": "Hello"})
    fields = {"enabled": "on", "base_url": chat_server.url, "model": "tiny", "api_key": "********", "test": ""}
    assert "was for the former address" in owner.submit("settings/chat-model/", **fields)
    assert "sk-first" not in str(chat_server.requests[0].headers)
