"""Single sign-on against a provider on loopback, two-step sign-in, password reset and fresh sign-in."""

import base64
import hashlib
import html
import json
import re
import runpy
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import jwt
import pytest
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.conf import settings as django_settings
from django.core import mail
from django.test import Client

from audit.actor import COMMAND
from memoryhub.settings import pages
from tenants.staff import reset_password
from tests.fixtures.console import text_of

PASSWORD = "tamarind-lantern-42"
USER_INFO = ("sub", "email", "email_verified")


class Provider(BaseHTTPRequestHandler):
    """Vouches for `server.claims`, to a client that knows the secret and the PKCE verifier."""

    def do_GET(self):
        url = self.server.url
        endpoints = {f"{name}_endpoint": f"{url}/{name}" for name in ("authorization", "token", "userinfo")}
        replies = {
            "/userinfo": {name: value for name, value in self.server.claims.items() if name in USER_INFO},
            "/.well-known/openid-configuration": {"issuer": self.server.issuer, "jwks_uri": url, **endpoints},
        }
        self.reply(replies[self.requestline.split()[1]])

    def do_POST(self):
        asked = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        challenge = base64.urlsafe_b64encode(hashlib.sha256(asked["code_verifier"].encode()).digest())
        assert (asked["client_secret"], challenge.rstrip(b"=").decode()) == ("secret", asked["code"])
        claims = {"iss": self.server.issuer, "aud": "hub", "exp": time.time() + 60, **self.server.claims}
        self.reply({"access_token": "token", "id_token": jwt.encode(claims, "k" * 32)})

    def reply(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def single_sign_on(settings, monkeypatch):
    """`single_sign_on(client, email)` goes to the provider and back, and returns where that leads."""
    server = HTTPServer(("127.0.0.1", 0), Provider)
    settings.MEMORYHUB_OIDC_ISSUER = server.issuer = server.url = f"http://127.0.0.1:{server.server_port}"
    app = {"provider_id": "sso", "name": "SSO", "client_id": "hub", "secret": "secret"}
    app["settings"] = {"server_url": server.url, "oauth_pkce_enabled": True}
    monkeypatch.setitem(django_settings.SOCIALACCOUNT_PROVIDERS, "openid_connect", {"APPS": [app]})
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()

    def go(client, email, start="/accounts/oidc/sso/login/", verified=True, issuer=server.url, **claims):
        claims = {"sub": email, "email": email, "email_verified": verified, **claims}
        server.issuer, server.claims = issuer, {name: value for name, value in claims.items() if value is not None}
        asked = dict(parse_qsl(urlsplit(client.get(start).url).query))
        return client.get(
            asked["redirect_uri"], {"state": asked["state"], "code": asked["code_challenge"]}, follow=True
        )

    yield go
    server.shutdown()
    server.server_close()


def code_for(secret):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30))


def sign_in(staff, password=None):
    client = Client()
    client.post("/accounts/login/", {"login": staff.user.email, "password": password or staff.password})
    return client


def is_in(client):
    return client.get("/console/acme/").status_code == 200


def test_the_provider_signs_in_only_a_known_and_verified_address(single_sign_on, editor):
    assert "Sign in with SSO" in text_of(Client().get("/accounts/login/"))
    known, stranger, unverified = Client(), Client(), Client()
    single_sign_on(unverified, editor.user.email, verified=False)
    single_sign_on(known, editor.user.email)
    assert "ask for an invitation" in text_of(single_sign_on(stranger, "stranger@acme.test"))
    assert [is_in(known), is_in(stranger), is_in(unverified)] == [True, False, False]


@pytest.mark.parametrize("domain_verified", [True, False, None])
def test_entra_vouches_for_an_address_by_its_own_claim(single_sign_on, editor, domain_verified):
    single_sign_on(client := Client(), editor.user.email, verified=None, xms_edov=domain_verified)
    assert is_in(client) is bool(domain_verified)


@pytest.mark.parametrize("claim", ["email", "preferred_username"])
def test_an_identity_that_is_not_vouched_for_is_linked_by_the_password_once(single_sign_on, editor, claim):
    def entra(client, subject, address=editor.user.email, start="/accounts/oidc/sso/login/"):
        email, others = (address, {}) if claim == "email" else (None, {claim: address})
        return single_sign_on(client, email, start, verified=None, sub=subject, **others)

    asked = entra(first := Client(), "s1")
    assert "password once" in text_of(asked) and not is_in(first)
    login = {"login": editor.user.email, "password": editor.password}
    page = first.post(asked.redirect_chain[-1][0], login, follow=True)
    entra(first, "s1", start=html.unescape(re.search(r'href="(.+?)" autofocus', page.text)[1]))

    entra(renamed := Client(), "s1", "married-name@acme.test")
    entra(namesake := Client(), "s2")
    assert [is_in(renamed), is_in(namesake)] == [True, False]
    reset_password(COMMAND, editor.user)
    entra(after_reset := Client(), "s1")
    assert not is_in(after_reset)


def test_a_session_links_neither_another_address_nor_when_it_is_old(single_sign_on, editor, monkeypatch):
    assert "another address" in text_of(single_sign_on(editor, "other@acme.test", verified=None, sub="s1"))
    monkeypatch.setattr("tenants.sign_in.policy.FRESH_SECONDS", 0)
    asked = single_sign_on(editor, editor.user.email, verified=None, sub="s1")
    assert asked.request["PATH_INFO"] == "/accounts/reauthenticate/"
    single_sign_on(client := Client(), editor.user.email, verified=None, sub="s1")
    assert not is_in(client)


def test_an_account_stays_with_its_first_issuer_and_subject(single_sign_on, editor):
    single_sign_on(first := Client(), editor.user.email, sub="s1")
    single_sign_on(successor := Client(), editor.user.email, sub="s2")
    single_sign_on(elsewhere := Client(), "other@acme.test", sub="s1", issuer="https://other.example")
    single_sign_on(moved := Client(), editor.user.email, sub="s3", issuer="https://other.example")
    assert [is_in(first), is_in(successor), is_in(elsewhere), is_in(moved)] == [True, False, False, True]


def test_an_issuer_may_end_in_a_slash(single_sign_on, editor, settings, monkeypatch):
    issuer = f"{settings.MEMORYHUB_OIDC_ISSUER}/"
    monkeypatch.setenv("MEMORYHUB_OIDC_ISSUER", issuer)
    monkeypatch.setenv("MEMORYHUB_OIDC_CLIENT_ID", "hub")
    monkeypatch.setenv("MEMORYHUB_OIDC_CLIENT_SECRET", "secret")
    settings.SOCIALACCOUNT_PROVIDERS = runpy.run_path(pages.__file__)["SOCIALACCOUNT_PROVIDERS"]
    single_sign_on(client := Client(), editor.user.email, issuer=issuer)
    assert is_in(client)


def test_a_tenant_can_require_single_sign_on(single_sign_on, owner):
    owner.post(owner.address("settings/sign-in/"), {"require_single_sign_on": "on"})
    page = owner.get(owner.address("memories/"), follow=True)  # it is ours: a form's redirects may not leave the site
    sent_to = html.unescape(re.search(r'href="(.+?)" autofocus', page.text)[1])
    assert sent_to.startswith("/accounts/oidc/sso/login/")
    assert single_sign_on(owner, owner.user.email, sent_to).request["PATH_INFO"] == owner.address("memories/")


def test_with_no_provider_no_page_leads_to_one(editor):
    assert editor.get("/accounts/single-sign-on/").status_code == 404


def test_a_tenant_can_require_two_steps(owner, editor):
    owner.post(owner.address("settings/sign-in/"), {"require_two_step": "on"})
    page = editor.get(editor.root, follow=True)
    assert "requires two-step sign-in" in page.text
    secret = re.search(r'value="([A-Z2-7]{32})"', page.text)[1]
    editor.post("/accounts/2fa/totp/activate/", {"code": code_for(secret)})
    again = sign_in(editor)
    again.post("/accounts/2fa/authenticate/", {"code": "000000"})
    assert not is_in(again)
    again.post("/accounts/2fa/authenticate/", {"code": code_for(secret)})
    assert is_in(again)
    recovered = sign_in(editor, reset_password(COMMAND, editor.user))
    assert recovered.get(editor.root).url.startswith("/accounts/2fa/totp/activate/") and not is_in(again)


def test_erasing_and_making_keys_need_a_fresh_sign_in(owner, api, acme, monkeypatch):
    erase = f"memories/{api.remember('Keeps bees')['memory_id']}/erase/"
    sent = api.ok("POST", "/v1/documents", files={"file": ("hives.md", b"Smoke calms bees.")}, data={"user_id": "kim"})
    api.finish(sent)
    [document] = api.ok("GET", "/v1/documents")["items"]
    with monkeypatch.context() as later:
        later.setattr("tenants.sign_in.policy.FRESH_SECONDS", 0)
        for path in (
            erase,
            f"documents/{document['document_id']}/erase/",
            f"{owner.person()}erase/",
            f"{owner.person()}redact/",
            f"{owner.person()}portal-link/",
            erase.replace("erase", "redact"),
            "settings/personal-data/apply/",
            "settings/keys/new/",
            f"settings/keys/{acme.keys.get().id}/rotate/",
        ):
            reply = owner.post(owner.address(path), {"understood": "on", "name": "x", "scopes": "read", "hours": 0})
            assert reply.url.startswith("/accounts/reauthenticate/")
    assert api.listed() == ["Smoke calms bees.", "Keeps bees"] and acme.keys.count() == 1
    confirmed = owner.post(f"/accounts/reauthenticate/?next={owner.address(erase)}", {"password": owner.password})
    assert confirmed.url == owner.address(erase)


def test_a_password_is_reset_by_mail_with_a_link_to_the_public_address(editor, settings):
    assert "staff reset-password" in text_of(Client().get("/accounts/password/reset/"))
    settings.MEMORYHUB_EMAIL_URL, settings.MEMORYHUB_PUBLIC_URL = "memorymail://", "https://hub.example"
    settings.ALLOWED_HOSTS = [*settings.ALLOWED_HOSTS, "elsewhere.example"]
    guest = Client()
    for email in ("stranger@acme.test", editor.user.email):
        guest.post("/accounts/password/reset/", {"email": email}, headers={"Host": "elsewhere.example"})
    [sent] = mail.outbox
    assert sent.to == [editor.user.email] and "elsewhere" not in sent.subject + sent.body
    form = guest.get(re.search(r"https://hub.example(\S+)", sent.body)[1]).url
    guest.post(form, {"password1": PASSWORD, "password2": PASSWORD})
    assert is_in(sign_in(editor, PASSWORD)) and not is_in(editor)


def test_a_mail_server_or_provider_that_is_down_breaks_no_page(editor, settings, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        settings.EMAIL_HOST, settings.EMAIL_PORT = deaf.getsockname()
        settings.MEMORYHUB_EMAIL_URL, settings.MEMORYHUB_PUBLIC_URL = "smtp://", "https://hub.example"
        app = {
            "provider_id": "sso",
            "client_id": "hub",
            "settings": {"server_url": f"http://127.0.0.1:{settings.EMAIL_PORT}"},
        }
        monkeypatch.setitem(django_settings.SOCIALACCOUNT_PROVIDERS, "openid_connect", {"APPS": [app]})
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")

        assert Client().post("/accounts/password/reset/", {"email": editor.user.email}).status_code == 302
        for client in (Client(), editor):
            assert "could not be reached" in text_of(client.get("/accounts/oidc/sso/login/", follow=True))


def test_a_member_cannot_change_their_address(editor):
    assert editor.post("/accounts/email/", {"email": "boss@acme.test", "action_add": ""}).status_code == 404
