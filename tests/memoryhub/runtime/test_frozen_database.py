"""A server that keeps its connections open and answers nothing."""

import pytest
from django.db import OperationalError, connections

from memoryhub.api.problems import refusal_for
from memoryhub.database import base
from tests.fixtures.relay import relay_to_database


@pytest.fixture
def relay(database):
    with relay_to_database() as relay:
        yield relay


@pytest.fixture
def web(relay, settings, monkeypatch):
    """A connection such as a web process has."""
    settings.DATABASE_STATEMENT_SECONDS = 0.3
    monkeypatch.setattr(base.DatabaseWrapper, "paused_until", 0)
    copy = connections["default"].copy()
    copy.settings_dict |= {"HOST": "127.0.0.1", "PORT": relay.port}
    copy.settings_dict["OPTIONS"]["connect_timeout"] = 2
    copy.ensure_connection()
    yield copy
    copy.close()


def ask(connection, statement="SELECT 1"):
    with connection.cursor() as cursor:
        return cursor.execute(statement).fetchone()


def test_a_statement_ends_in_a_503_and_the_next_request_works_after_the_thaw(web, relay):
    assert ask(web) == (1,)
    relay.flowing.clear()
    with pytest.raises(OperationalError, match="did not answer") as raised:
        ask(web)
    assert refusal_for(raised.value).status == 503
    relay.flowing.set()
    web.close_if_unusable_or_obsolete()
    assert ask(web) == (1,)


def test_requests_behind_the_first_do_not_each_wait_in_turn(web, relay, monkeypatch):
    monkeypatch.setattr(base, "CHECK_SECONDS", 0.1)
    relay.flowing.clear()
    web.close_if_unusable_or_obsolete()  # as a request starts
    with pytest.raises(OperationalError, match="timeout"):
        ask(web)
    with pytest.raises(OperationalError, match="a moment ago"):
        ask(web)


def test_a_slow_statement_is_stopped_by_the_server_and_costs_no_one_else_a_connection(web):
    with pytest.raises(OperationalError, match="statement timeout"):
        ask(web, "SELECT pg_sleep(30)")
    assert web.is_usable() and base.DatabaseWrapper.paused_until == 0
