"""Passes a caller's own chat request to the model, and hands the reply back as it arrives, on the event loop."""

import asyncio
import json
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import cache
from http.cookiejar import CookieJar, DefaultCookiePolicy
from typing import Any

import httpx

from memories.providers.chat.errors import chat_error
from memories.providers.endpoint import Endpoint
from memories.providers.faults import EndpointError, Fault
from tenants.outbound import CONNECT_TIMEOUT, OutboundRefused, tls_context
from tenants.outbound_async import GuardedAsyncTransport

# A model may think for minutes before its first word. OpenAI's own client waits as long.
SILENCE_SECONDS = 600
# A stream spends about 300 bytes on each token.
MAX_REPLY_BYTES = 64 * 2**20
# Connections are kept, since a new TLS handshake would add more to each turn than the recall does.
LIMITS = httpx.Limits(max_connections=None, max_keepalive_connections=100, keepalive_expiry=30)


def request_for(endpoint: Endpoint, body: Mapping[str, Any]) -> httpx.Request:
    """The model is always the configured one. A caller may override its tenant's extra fields, not the operator's."""
    fields = {**endpoint.extra_body, **body} if endpoint.guarded else {**body, **endpoint.extra_body}
    headers = {"Content-Type": "application/json", "Accept-Encoding": "identity", "User-Agent": "memoryhub"}
    if endpoint.api_key:
        headers["Authorization"] = f"Bearer {endpoint.api_key}"
    return httpx.Request(
        "POST",
        f"{endpoint.base_url.rstrip('/')}/chat/completions",
        headers=headers,
        content=json.dumps(fields | {"model": endpoint.model}).encode(),
        extensions={"timeout": httpx.Timeout(SILENCE_SECONDS, connect=CONNECT_TIMEOUT).as_dict()},
    )


@asynccontextmanager
async def answer_to(endpoint: Endpoint, request: httpx.Request) -> AsyncIterator[httpx.Response]:
    """The response, with its body still to come. A failure to get it or to read it is a `ChatError`."""
    try:
        response = await _client(asyncio.get_running_loop(), endpoint.guarded).send(request, stream=True)
        try:
            yield response
        finally:
            await response.aclose()
    except OutboundRefused as refusal:
        raise chat_error(EndpointError(Fault.ADDRESS_REFUSED, detail=str(refusal))) from None
    except httpx.HTTPError as error:
        fault = Fault.TIMEOUT if isinstance(error, httpx.TimeoutException) else Fault.UNREACHABLE
        raise chat_error(EndpointError(fault)) from None


async def parts_of(response: httpx.Response, limit: int = MAX_REPLY_BYTES) -> AsyncGenerator[bytes, None]:
    """A compressed reply is never inflated: a small one could fill the memory."""
    async for part in response.aiter_raw():
        if response.num_bytes_downloaded > limit:
            raise OutboundRefused(f"The reply is larger than {limit // 2**20} MiB.")
        yield part


@cache
def _client(loop: asyncio.AbstractEventLoop, guarded: bool) -> httpx.AsyncClient:
    """Tenants share it, so it keeps no cookies."""
    cookies = CookieJar(DefaultCookiePolicy(allowed_domains=[]))
    if guarded:
        return httpx.AsyncClient(transport=GuardedAsyncTransport(LIMITS), trust_env=False, cookies=cookies)
    return httpx.AsyncClient(verify=tls_context(), limits=LIMITS, cookies=cookies)
