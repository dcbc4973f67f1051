"""Which chat model a tenant gets."""

import pytest

from memories.providers.chat import get_chat_model, try_chat_model
from tenants.models import Tenant
from tenants.scope import tenant_scope


@pytest.fixture
def trial(api, chat_server):
    chat_server.reply({"greeting": "Hello"}, always=True)

    def trial(slug="acme", **policy):
        api.ok("PATCH", "/v1/settings", {"chat_model": policy})
        with tenant_scope(Tenant.objects.get(slug=slug)):
            return try_chat_model().code

    return trial


def test_openai_variables_turn_nothing_on(in_acme, chat_server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "stray")
    monkeypatch.setenv("OPENAI_BASE_URL", chat_server.url)
    assert get_chat_model() is None


def test_a_tenant_may_opt_out_of_the_installations_model(trial, chat_model):
    assert [trial(), trial(enabled=False), trial("globex")] == ["ok", "no_model", "ok"]


def test_a_tenants_address_is_guarded_and_gets_only_the_tenants_key(trial, chat_model, settings, api):
    assert trial(base_url=chat_model.url, model="own") == "model_address_refused"
    settings.MEMORYHUB_OUTBOUND_ALLOW = [chat_model.host]
    assert [trial(), trial(api_key="tenant-key")] == ["ok", "ok"]
    assert [request.headers.get("authorization") for request in chat_model.requests] == [None, "Bearer tenant-key"]
    assert "tenant-key" not in f"{Tenant.objects.get(slug='acme').policies}{api.get('/v1/settings').text}"


def test_the_daily_cap_stops_one_tenant_only(trial, chat_model):
    codes = [trial(daily_token_cap=400) for _ in range(5)]
    assert (codes[0], codes[-1]) == ("ok", "model_token_cap")
    assert len(chat_model.requests) == codes.count("ok")
    assert trial("globex") == "ok"


@pytest.mark.parametrize(
    "policy",
    [
        {"base_url": "ftp://models.test", "model": "m"},
        {"model": "m"},
        {"api_key": "a\nb"},
        {"extra_body": {"stream": True}},
        {"extra_body": {"stop": "x" * 4000}},
        {"extra_body": [1]},
    ],
)
def test_bad_settings_are_refused(api, policy):
    assert api.patch("/v1/settings", json={"chat_model": policy}).status_code == 400


def test_the_monthly_cap_counts_this_months_days_and_starts_anew(trial, chat_model, time_machine):
    codes = []
    for day in ("2030-03-01", "2030-03-15", "2030-03-31", "2030-04-01"):
        time_machine.move_to(f"{day}T12:00:00+00:00")
        codes.append(trial(monthly_token_cap=200))
    assert codes == ["ok", "ok", "model_token_cap", "ok"]


def test_the_operators_cap_binds_only_on_the_installations_model(trial, chat_model, settings):
    settings.MEMORYHUB_LLM_MONTHLY_TOKEN_CAP, settings.MEMORYHUB_OUTBOUND_ALLOW = 100, [chat_model.host]
    assert [trial(monthly_token_cap=10**6), trial()] == ["ok", "model_token_cap"]
    assert trial(base_url=chat_model.url, model="own") == "ok"


def test_extra_fields_go_only_to_the_address_that_they_were_set_for(trial, chat_model, settings):
    settings.MEMORYHUB_LLM_EXTRA_BODY, settings.MEMORYHUB_OUTBOUND_ALLOW = {"seed": 1}, [chat_model.host]
    assert [trial(extra_body={"n": 9}), trial(base_url=chat_model.url, model="own")] == ["ok", "ok"]
    assert [(sent.body.get("seed"), sent.body.get("n")) for sent in chat_model.requests] == [(1, None), (None, 9)]
