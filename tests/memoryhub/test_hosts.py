"""Which Host headers are answered under the default settings. Every request goes to the tests' own server."""

import socket

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect


def test_a_strangers_name_is_refused_at_every_door_with_the_remedy(api):
    for path in ("/v1/memories", "/mem0/v1/ping/", "/mcp", "/accounts/login/", "/portal/", "/docs"):
        refused = api.get(path, headers={"Host": "elsewhere.example"})
        assert (refused.status_code, refused.json()["code"]) == (400, "host_not_allowed")
        assert "MEMORYHUB_ALLOWED_HOSTS" in refused.json()["detail"]


def test_the_machines_own_names_are_answered_and_so_is_any_probe(api):
    for host in ("localhost:8000", "127.0.0.1", "[::1]:8000", socket.gethostname(), "host.docker.internal:8000"):
        assert api.get("/v1/memories", headers={"Host": host}).status_code == 200
    for path in ("/healthz", "/readyz"):
        assert api.get(path, headers={"Host": "balancer.example"}).status_code == 200


def test_a_socket_is_held_to_the_same_names(api):
    def open_as(host):
        loopback = socket.create_connection((api.base_url.host, api.base_url.port))
        key = {"Authorization": f"Bearer {api.key}"}
        return connect(f"ws://{host}/ws/events", sock=loopback, additional_headers=key, proxy=None)

    with open_as("localhost") as opened:
        assert opened.response.status_code == 101
    with pytest.raises(InvalidStatus), open_as("elsewhere.example"):
        pass
