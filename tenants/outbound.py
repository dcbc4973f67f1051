"""HTTP to addresses that a tenant chose, which must not reach the installation's own network.

The host is resolved once, at connection time, and the connection goes to the address that was checked, so a name
cannot answer one way for the check and another for the request. Redirects and proxies are not followed.
"""

import ipaddress
import socket
import ssl
import time
from collections.abc import Iterable
from functools import cache
from typing import Any

import httpcore
import httpx
from django.conf import settings

MAX_URL_LENGTH = 2000
MAX_RESPONSE_BYTES = 4 * 1024 * 1024
CONNECT_TIMEOUT = 10.0

Address = ipaddress.IPv4Address | ipaddress.IPv6Address

_NAT64 = ipaddress.ip_network("64:ff9b::/96")
_GLOBAL_UNICAST_V6 = ipaddress.ip_network("2000::/3")


class OutboundRefused(httpx.TransportError):
    """The URL may not be called. The message says why and is fit to show; it never repeats the URL."""


def check_url(url: str) -> None:
    """Raise `OutboundRefused` unless `url` could be called now. For forms: each request is checked again."""
    parsed = parse_url(url)
    checked_addresses(parsed.raw_host.decode("ascii"), parsed.port or (443 if parsed.scheme == "https" else 80))


def parse_url(url: str) -> httpx.URL:
    """`url` if it is a plain http or https URL. Looks nothing up, so it may be used inside a transaction."""
    if len(url) > MAX_URL_LENGTH:
        raise OutboundRefused(f"The URL is longer than {MAX_URL_LENGTH} characters.")
    try:
        parsed = httpx.URL(url)
        host = parsed.host
    except (httpx.InvalidURL, ValueError):
        raise OutboundRefused("This is not a valid URL.") from None
    if parsed.scheme not in ("http", "https") or not host:
        raise OutboundRefused("The URL must start with http:// or https:// and name a host.")
    if parsed.userinfo:
        raise OutboundRefused("The URL must not hold a user name or password.")
    if parsed.port is not None and not 0 < parsed.port < 65536:
        raise OutboundRefused("The URL's port must be from 1 to 65535.")
    return parsed


def guarded_client(*, timeout: float, **options: Any) -> httpx.Client:
    """A client that reaches only permitted addresses. `timeout` bounds each whole request, however slowly it drips."""
    return httpx.Client(
        transport=_GuardedTransport(timeout), timeout=timeout, follow_redirects=False, trust_env=False, **options
    )


def resolve(host: str, port: int) -> list[str]:
    """The addresses of `host`."""
    return [str(found[4][0]) for found in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)]


def checked_addresses(host: str, port: int) -> list[str]:
    """The host's addresses, if every one of them may be called."""
    try:
        addresses = resolve(host, port)
    except (OSError, UnicodeError):
        addresses = []
    if not addresses:
        raise OutboundRefused("The URL's host name could not be resolved.")
    if not all(_is_public(found) or _is_allowed(host, port, found) for found in map(ipaddress.ip_address, addresses)):
        raise OutboundRefused(
            "The URL's host is not a public address. The operator can allow it in MEMORYHUB_OUTBOUND_ALLOW."
        )
    return addresses


def _is_public(address: Address) -> bool:
    if isinstance(address, ipaddress.IPv6Address):
        # These forms carry an IPv4 address, and that is where the packets end up.
        if inner := address.ipv4_mapped or address.sixtofour:
            return _is_public(inner)
        if address in _NAT64:
            return _is_public(ipaddress.IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST_V6:
            return False
    return address.is_global and not address.is_multicast


def _is_allowed(host: str, port: int, address: Address) -> bool:
    """Whether the operator lists this host, this host and port, or a network that holds the address."""
    names = {host, f"{host}:{port}", f"[{host}]", f"[{host}]:{port}"}
    entries = [entry.strip().lower() for entry in settings.MEMORYHUB_OUTBOUND_ALLOW]
    return any(entry in names or _in_network(address, entry) for entry in entries)


def _in_network(address: Address, entry: str) -> bool:
    try:
        return address in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return False


@cache
def tls_context() -> ssl.SSLContext:
    """One for the process, since making it reads every trusted certificate."""
    return httpx.create_ssl_context()


class _GuardedTransport(httpx.HTTPTransport):
    def __init__(self, timeout: float) -> None:
        super().__init__(verify=tls_context())
        # httpx has no argument for the network backend. No keep-alive: a connection's limits are one request's.
        self._pool = httpcore.ConnectionPool(
            ssl_context=tls_context(), max_keepalive_connections=0, network_backend=_GuardedBackend(timeout)
        )

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        parse_url(str(request.url))
        request.headers["Accept-Encoding"] = "identity"
        response = super().handle_request(request)
        # A compressed reply is never inflated: a small one could fill the memory.
        response.headers.pop("Content-Encoding", None)
        return response


class _GuardedBackend(httpcore.SyncBackend):
    def __init__(self, timeout: float) -> None:
        self._timeout = timeout

    def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.NetworkStream:
        deadline = time.monotonic() + self._timeout
        failure: Exception = httpcore.ConnectError()
        for address in checked_addresses(host, port):
            try:
                patience = min(CONNECT_TIMEOUT, _time_left(deadline))
                stream = super().connect_tcp(address, port, patience, local_address, socket_options)
            except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
                failure = error
            else:
                return _BoundedStream(stream, deadline)
        raise failure


class _BoundedStream(httpcore.NetworkStream):
    """A connection with a deadline and a limit on what it reads."""

    def __init__(self, stream: httpcore.NetworkStream, deadline: float) -> None:
        self._stream = stream
        self._deadline = deadline
        self._received = 0

    def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        data = self._stream.read(max_bytes, _time_left(self._deadline))
        self._received += len(data)
        if self._received > MAX_RESPONSE_BYTES:
            raise OutboundRefused(f"The reply is larger than {MAX_RESPONSE_BYTES // 2**20} MiB.")
        return data

    def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._stream.write(buffer, _time_left(self._deadline))

    def close(self) -> None:
        self._stream.close()

    def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore.NetworkStream:
        self._stream = self._stream.start_tls(ssl_context, server_hostname, _time_left(self._deadline))
        return self

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


def _time_left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise httpcore.ReadTimeout("The request took too long.")
    return left
