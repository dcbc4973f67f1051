import json
import logging
import uuid

import pytest
from django.db import connection

from memoryhub.logs import JsonFormatter


@pytest.fixture
def lines():
    """Every line that is logged during the test, as it would be written."""
    written = []
    handler = logging.Handler()
    handler.emit = lambda record: written.append(JsonFormatter().format(record))
    logging.root.addHandler(handler)
    yield written
    logging.root.removeHandler(handler)


def test_a_request_is_logged_by_route_and_id_with_nothing_of_the_callers(api, lines):
    proxy_id = str(uuid.uuid4())

    kept = api.get("/v1/memories", params={"user_id": "zebra"}, headers={"X-Request-ID": proxy_id})
    replaced = api.get("/portal/zebra/zebra", headers={"X-Request-ID": "zebra"})
    api.post("/v1/memories", json={"user_id": "zebra", "content": "zebra", "zebra": 1})

    first, second, _ = map(json.loads, lines)
    assert (first["request_id"], first["route"], first["status"]) == (proxy_id, "/v1/memories", 200)
    assert kept.headers["X-Request-ID"] == proxy_id
    assert second["request_id"] == replaced.headers["X-Request-ID"]
    assert not any("zebra" in line or api.key in line for line in lines)


def test_neither_exceptions_nor_libraries_bring_text_in(lines):
    secret = "ZEBRA-5521"
    try:
        int(secret)
    except ValueError:
        logging.getLogger("some.library").exception("Could not read %s", secret)

    assert secret not in lines[0]
    assert json.loads(lines[0])["exception"].endswith("ValueError")


def cut_the_servers_connections():
    """From the database's side, and without Django's knowing, as a restart does."""
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND backend_type = 'client backend' AND pid <> pg_backend_pid()"
        )


def test_the_first_call_after_a_database_restart_succeeds(api):
    api.remember("Rides a cargo bike")
    cut_the_servers_connections()
    assert api.listed() == ["Rides a cargo bike"]


@pytest.mark.parametrize("path", ["/v1/memories", "/readyz", "/accounts/login/"])
def test_a_database_outage_is_a_503_on_every_door(api, monkeypatch, tmp_path, path):
    with monkeypatch.context() as patch:
        cut_the_servers_connections()
        patch.setitem(connection.settings_dict, "HOST", str(tmp_path))
        reply = api.get(path, headers={"Cookie": f"sessionid={'a' * 32}"})

    assert (reply.status_code, reply.headers["Retry-After"]) == (503, "2")
