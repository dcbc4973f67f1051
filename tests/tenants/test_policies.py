"""A tenant's settings."""

import pytest

from tenants.policies import HIDDEN, SECTIONS, Section


@pytest.fixture
def section():
    class Example(Section):
        section = "example"
        secrets = ("token",)
        days: int = 30
        token: str = ""

    yield Example
    del SECTIONS["example"]


def test_a_change_is_merged_and_a_null_restores_the_default(api, other_api, section):
    api.ok("PATCH", "/v1/settings", {"example": {"days": 7}})
    assert api.ok("PATCH", "/v1/settings", {"time_zone": "Europe/Lisbon"})["example"]["days"] == 7
    assert other_api.ok("GET", "/v1/settings")["example"]["days"] == 30
    assert api.ok("PATCH", "/v1/settings", {"example": {"days": None}})["example"]["days"] == 30


def test_a_secret_is_encrypted_never_shown_and_kept_when_the_settings_are_sent_back(api, in_acme, section):
    shown = api.ok("PATCH", "/v1/settings", {"example": {"token": "hunter2"}})
    assert shown["example"]["token"] == HIDDEN
    api.ok("PATCH", "/v1/settings", shown)
    in_acme.refresh_from_db()
    assert "hunter2" not in str(in_acme.policies)
    assert section.current().token == "hunter2"


def test_a_bad_setting_is_named_and_nothing_changes(api, section):
    before = api.ok("GET", "/v1/settings")
    cases = {"time_zone": {"time_zone": "Mars"}, "colour": {"colour": 1}, "example.days": {"example": {"days": "x"}}}
    for name, change in cases.items():
        response = api.patch("/v1/settings", json={"example": {"days": 1}} | change)
        assert (response.status_code, response.json()["detail"].split(":")[0]) == (400, name)
    assert api.ok("GET", "/v1/settings") == before
