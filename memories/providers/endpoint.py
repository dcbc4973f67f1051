"""An OpenAI-compatible server, and one request to it."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import httpx

from memories.providers.faults import EndpointError, Fault, read_error
from memories.text.json_values import parse_json
from tenants.outbound import OutboundRefused, guarded_client, tls_context

# 64 vectors of 4,096 dimensions come to about 6 MB.
MAX_REPLY_BYTES = 32 * 2**20
# What memoryhub itself decides in a request.
OWN_FIELDS = frozenset({"model", "messages", "input", "stream", "response_format", "encoding_format"})


@dataclass(frozen=True)
class Endpoint:
    """Where a model is served. `guarded` is for an address that a tenant chose, rather than the operator."""

    base_url: str
    model: str
    api_key: str = field(default="", repr=False)
    guarded: bool = True
    extra_body: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def client(self, timeout: float) -> httpx.Client:
        """A client that sends the key, for paths such as `chat/completions`."""
        headers = {"Authorization": f"Bearer {self.api_key}"} if self.api_key else {}
        if self.guarded:
            return guarded_client(timeout=timeout, base_url=self.base_url, headers=headers)
        return httpx.Client(timeout=timeout, base_url=self.base_url, headers=headers, verify=tls_context())

    def post(self, client: httpx.Client, path: str, body: Mapping[str, Any], timeout: float) -> dict[str, Any]:
        """The reply's JSON object, or `EndpointError`."""
        sent = json.dumps({**self.extra_body, "model": self.model, **body}).encode()
        deadline, headers = time.monotonic() + timeout, {"Content-Type": "application/json"}
        try:
            with client.stream("POST", path, content=sent, headers=headers, timeout=timeout) as response:
                reply = parse_json(_read(response, deadline))
        except OutboundRefused as refusal:
            failure = EndpointError(Fault.ADDRESS_REFUSED, detail=str(refusal))
        except httpx.TimeoutException:
            failure = EndpointError(Fault.TIMEOUT)
        except httpx.HTTPError:
            failure = EndpointError(Fault.UNREACHABLE)
        else:
            # A gateway that has already sent its 200 can only put the error in the body.
            if response.is_success and isinstance(reply, dict) and not reply.get("error"):
                return reply
            failure = read_error(response.status_code, response.headers, reply)
        # Raised out here so that the library's exception, which holds the request, is not chained to ours.
        raise failure


def _read(response: httpx.Response, deadline: float) -> bytes:
    """A busy DeepSeek sends blank lines for minutes, so the time between two reads bounds nothing."""
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if time.monotonic() > deadline:
            raise EndpointError(Fault.TIMEOUT)
        if len(body) > MAX_REPLY_BYTES:
            raise EndpointError(Fault.NOT_UNDERSTOOD)
    return bytes(body)
