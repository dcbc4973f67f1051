"""The guard on addresses that tenants choose. Names go to a fake resolver, and connections to a loopback server."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from tenants import outbound
from tenants.outbound import OutboundRefused, check_url, guarded_client


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.hosts.append(self.headers["Host"])
        try:
            self.send_response(302 if self.path == "/moved" else 200)
            self.send_header("Location", "/")
            self.end_headers()
            self.wfile.write(b"x" * (5000 if self.path == "/large" else 1))
            while self.path == "/drip" and not self.server.stopping.wait(0.02):
                self.wfile.write(b"x")
        except ConnectionError:
            pass

    def log_message(self, *arguments):
        pass


@pytest.fixture
def names(monkeypatch, settings):
    settings.MEMORYHUB_OUTBOUND_ALLOW = []
    table = {}
    monkeypatch.setattr(outbound, "resolve", lambda host, port: table.get(host, []))
    return table


@pytest.fixture
def server(names):
    http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    http.hosts, http.stopping = [], threading.Event()
    http.url = f"http://hooks.test:{http.server_port}"
    names["hooks.test"] = ["127.0.0.1"]
    threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
    yield http
    http.stopping.set()
    http.shutdown()
    http.server_close()


@pytest.mark.parametrize(
    "address",
    [
        *["127.0.0.1", "10.1.2.3", "192.168.0.9", "100.64.0.1", "169.254.1.1", "0.0.0.0", "224.0.0.1"],
        *[
            "::1",
            "fe80::1",
            "fd00::1",
            "ff0e::1",
            "::ffff:10.1.2.3",
            "64:ff9b::a01:203",
            "2002:a01:203::1",
            "::a01:203",
        ],
    ],
)
def test_one_address_that_is_not_public_refuses_the_host(names, address):
    names["hooks.test"] = ["11.22.33.44", "2600::1"]
    check_url("https://hooks.test/in")
    names["hooks.test"].append(address)
    with pytest.raises(OutboundRefused, match="not a public address"):
        check_url("https://hooks.test/in")


@pytest.mark.parametrize(
    "url",
    ["", "ftp://hooks.test", "http://", "http://me:pw@hooks.test", "http://hooks.test:99999", "http://unknown.test"],
)
def test_malformed_and_unknown_urls_are_refused(names, url):
    names["hooks.test"] = ["11.22.33.44"]
    with pytest.raises(OutboundRefused):
        check_url(url)


@pytest.mark.parametrize("entry", ["HOOKS.test", "hooks.test:{port}", "127.0.0.0/8", "127.0.0.1"])
def test_a_private_host_is_reached_only_once_allowed(server, settings, entry):
    settings.MEMORYHUB_OUTBOUND_ALLOW = ["other.test", "hooks.test:1"]
    with guarded_client(timeout=5) as client:
        with pytest.raises(OutboundRefused):
            client.get(server.url)
        assert server.hosts == []
        settings.MEMORYHUB_OUTBOUND_ALLOW = [entry.format(port=server.server_port)]
        assert client.get(server.url).status_code == 200
    assert server.hosts == [f"hooks.test:{server.server_port}"]


def test_redirects_large_replies_and_slow_ones_go_no_further(server, settings, monkeypatch):
    settings.MEMORYHUB_OUTBOUND_ALLOW = ["hooks.test"]
    monkeypatch.setattr(outbound, "MAX_RESPONSE_BYTES", 4000)
    with guarded_client(timeout=5) as client:
        assert client.get(f"{server.url}/moved").status_code == 302
        with pytest.raises(OutboundRefused, match="larger than"):
            client.get(f"{server.url}/large")
    with guarded_client(timeout=0.2) as client, pytest.raises(httpx.TimeoutException):
        client.get(f"{server.url}/drip")
