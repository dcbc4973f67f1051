"""The guard of `tenants.outbound`, for requests that are made on the event loop."""

from collections.abc import Iterable
from typing import Any

import httpcore
import httpx
from asgiref.sync import sync_to_async

from tenants.outbound import checked_addresses, parse_url, tls_context


class GuardedAsyncTransport(httpx.AsyncHTTPTransport):
    """It bounds neither a reply's time nor its size: the caller must."""

    def __init__(self, limits: httpx.Limits) -> None:
        super().__init__(verify=tls_context())
        # httpx has no argument for the network backend.
        self._pool = httpcore.AsyncConnectionPool(
            ssl_context=tls_context(),
            max_connections=limits.max_connections,
            max_keepalive_connections=limits.max_keepalive_connections,
            keepalive_expiry=limits.keepalive_expiry,
            network_backend=_GuardedBackend(),
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        parse_url(str(request.url))
        return await super().handle_async_request(request)


class _GuardedBackend(httpcore.AsyncNetworkBackend):
    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        failure: Exception = httpcore.ConnectError()
        # On a thread of the request's own, so that one tenant's slow name server holds up no other's lookups.
        for address in await sync_to_async(checked_addresses)(host, port):
            try:
                return await httpcore.AnyIOBackend().connect_tcp(address, port, timeout, local_address, socket_options)
            except (httpcore.ConnectError, httpcore.ConnectTimeout) as error:
                failure = error
        raise failure
