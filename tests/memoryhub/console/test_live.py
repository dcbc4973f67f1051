"""/ws/events."""

import json

import pytest
from django.db import connection
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from audit.actor import COMMAND
from tenants.keys import revoke_key
from tenants.provision import suspend_tenant
from tenants.staff import remove_member
from tests.fixtures.api import run_jobs


@pytest.fixture
def listen(server):
    def open_socket(client=None, staff=None, tenant="acme", origin=None):
        headers = {"Authorization": f"Bearer {client.key}"} if client else {}
        headers |= {"Cookie": f"sessionid={staff.cookies['sessionid'].value}"} if staff else {}
        address = f"{server.replace('http', 'ws')}/ws/events?tenant={tenant}"
        return connect(address, additional_headers=headers, origin=origin, proxy=None)

    return open_socket


def next_notice(socket, **wanted):
    while True:
        notice = json.loads(socket.recv(20))
        if wanted.items() <= notice.items():
            return notice


def test_each_socket_hears_its_own_tenant_in_ids_only(listen, api, other_api, auditor, server):
    with listen(api) as by_key, listen(staff=auditor, origin=server) as by_session, listen(other_api) as other:
        written = [client.remember(f"Secret {n}")["memory_id"] for n in range(5) for client in (api, other_api)]
        for socket, expected in ((by_key, written[::2]), (by_session, written[::2]), (other, written[1::2])):
            notices = [next_notice(socket, action="memory.created") for _ in expected]
            assert [notice["object_id"] for notice in notices] == expected
            assert set(notices[0]) == {"type", "seq", "action", "object_type", "object_id"}


def test_a_bound_key_hears_only_its_user(listen, api, client_for, acme):
    with listen(client_for(acme, ["read"], user_id="alice")) as socket:
        api.remember("Bob's", "bob")
        assert api.remember("Alice's")["memory_id"] == next_notice(socket)["object_id"]


def test_jobs_are_announced(listen, api, talk):
    with listen(api) as socket:
        api.remember("Shows that the socket is listening")
        next_notice(socket)
        job_id = talk.send("I keep bees.")["job_id"]
        run_jobs()
        assert next_notice(socket, type="job", status="succeeded", job_id=job_id)["progress"] == 1


def test_nothing_is_missed_when_the_listening_connection_drops(listen, api):
    with listen(api) as socket:
        api.remember("Before")
        next_notice(socket)
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE query LIKE 'LISTEN %'")
        assert api.remember("After")["memory_id"] == next_notice(socket, action="memory.created")["object_id"]


def test_who_is_refused(listen, auditor, api, client_for, acme, server):
    refused = [
        {},
        {"origin": server},
        {"staff": auditor},
        {"staff": auditor, "origin": "http://elsewhere.example"},
        {"staff": auditor, "origin": "null"},
        {"staff": auditor, "origin": server, "tenant": "globex"},
        {"client": api, "origin": "http://elsewhere.example"},
        {"client": client_for(acme, ["write"])},
    ]
    for attempt in refused:
        with pytest.raises(InvalidStatus, match="403"):
            listen(**attempt)


@pytest.mark.parametrize("ending", ["revoked", "removed", "signed out", "suspended"])
def test_a_socket_is_cut_off_before_it_hears_anything_more(listen, ending, api, auditor, acme, server, monkeypatch):
    monkeypatch.setattr("memoryhub.live.consumers.RECHECK_SECONDS", 0.1)
    endings = {
        "revoked": lambda: revoke_key(COMMAND, acme, acme.keys.get().id),
        "removed": lambda: remove_member(COMMAND, acme, auditor.user),
        "signed out": auditor.logout,
        "suspended": lambda: suspend_tenant(COMMAND, acme),
    }
    with listen(api) if ending == "revoked" else listen(staff=auditor, origin=server) as socket:
        endings[ending]()
        with pytest.raises(ConnectionClosed, match="4403"):
            socket.recv(20)
