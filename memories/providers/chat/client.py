"""Asks an OpenAI-compatible endpoint for an answer of a given shape."""

import json
import random
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import httpx
from pydantic import BaseModel

from memories.providers.chat.errors import ChatError
from memories.providers.chat.replies import Answer, read_reply
from memories.text.token_count import count_tokens
from tenants.outbound import OutboundRefused, guarded_client, tls_context

Messages = Sequence[Mapping[str, str]]

# From the strictest way to ask for JSON to the one that any server accepts.
FORMATS = ("json_schema", "json_object", "text")
ATTEMPTS = 3
FIRST_BACK_OFF = 0.5
LONGEST_BACK_OFF = 8.0

# The openai package adds headers from OPENAI_* variables, which are not meant for this endpoint.
_SENT_HEADERS = frozenset({"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"})


@dataclass(frozen=True)
class Endpoint:
    """Where a model is served. `guarded` is for an address that a tenant chose, rather than the operator."""

    base_url: str
    model: str
    api_key: str = field(default="", repr=False)
    guarded: bool = True


class Meter(Protocol):
    def check(self, tokens: int) -> None:
        """Raise `ChatError` if a prompt of this size may not be sent."""

    def record(self, tokens: int) -> None:
        """Count tokens that were spent."""


class _FormatRejected(ChatError):
    pass


class _Busy(ChatError):
    retry_after: float | None = None


# The format that each endpoint last accepted, to spare it the requests that it will refuse.
_accepted_formats: dict[tuple[str, str, str], str] = {}


@dataclass(frozen=True)
class ChatModel:
    """`instructions` are the tenant's own, for callers to add to their prompts. `timeout` bounds a whole `ask`."""

    endpoint: Endpoint
    instructions: str = ""
    timeout: float = 45.0
    meter: Meter | None = None

    @property
    def name(self) -> str:
        return self.endpoint.model

    def ask(self, messages: Messages, schema: type[Answer]) -> Answer:
        """The model's answer as a `schema`, or `ChatError`. Never call it inside a transaction."""
        prompt = _with_schema(messages, schema)
        prompt_tokens = sum(count_tokens(message["content"]) for message in prompt)
        if self.meter:
            self.meter.check(prompt_tokens)
        _openai()  # Loaded before the clock starts.
        completion = self._complete(prompt, schema, time.monotonic() + self.timeout)
        text, finish_reason = _first_choice(completion)
        if self.meter:
            self.meter.record(_reported_tokens(completion) or prompt_tokens + count_tokens(text))
        return read_reply(text, finish_reason, schema)

    def _complete(self, prompt: Messages, schema: type[BaseModel], deadline: float) -> Any:
        key = (self.endpoint.base_url, self.endpoint.model, schema.__name__)
        *stricter, plainest = FORMATS[FORMATS.index(_accepted_formats.get(key, FORMATS[0])) :]
        for reply_format in stricter:
            try:
                completion = self._send_patiently(prompt, _format_options(reply_format, schema), deadline)
            except _FormatRejected:
                continue
            _accepted_formats[key] = reply_format
            return completion
        completion = self._send_patiently(prompt, _format_options(plainest, schema), deadline)
        _accepted_formats[key] = plainest
        return completion

    def _send_patiently(self, prompt: Messages, options: dict[str, Any], deadline: float) -> Any:
        for attempt in range(ATTEMPTS - 1):
            try:
                return self._send(prompt, options, deadline)
            except _Busy as busy:
                pause = busy.retry_after or FIRST_BACK_OFF * 2**attempt * random.uniform(0.75, 1.25)
                if pause > min(LONGEST_BACK_OFF, deadline - time.monotonic()):
                    raise
                time.sleep(pause)
        return self._send(prompt, options, deadline)

    def _send(self, prompt: Messages, options: dict[str, Any], deadline: float) -> Any:
        openai = _openai()
        timeout = max(deadline - time.monotonic(), 0.001)
        http_client: Any = self._http_client(timeout)
        with openai.OpenAI(
            base_url=self.endpoint.base_url, api_key="unused", max_retries=0, timeout=timeout, http_client=http_client
        ) as client:
            try:
                # Read as bytes, since compatible servers stray from the package's response types.
                body = {"model": self.endpoint.model, "messages": prompt, **options}
                return json.loads(client.post("/chat/completions", body=body, cast_to=bytes))
            except openai.APIStatusError as error:
                failure = _status_failure(error.status_code, error.response.headers, str(error.body))
            except openai.APITimeoutError:
                failure = ChatError("model_timeout", f"The chat model did not answer within {self.timeout:g} seconds.")
            except (openai.APIConnectionError, httpx.HTTPError) as error:
                failure = _connection_failure(error.__cause__ or error)
            except (ValueError, RecursionError):
                failure = _not_a_completion()
        # Raised out here so that the library's exception, which can quote the prompt, is not chained to ours.
        raise failure

    def _http_client(self, timeout: float) -> httpx.Client:
        hooks = {"request": [self._set_headers]}
        if self.endpoint.guarded:
            return guarded_client(timeout=timeout, event_hooks=hooks)
        return httpx.Client(timeout=timeout, verify=tls_context(), event_hooks=hooks)

    def _set_headers(self, request: httpx.Request) -> None:
        for name in set(request.headers) - _SENT_HEADERS:
            del request.headers[name]
        if self.endpoint.api_key:
            request.headers["Authorization"] = f"Bearer {self.endpoint.api_key}"


def _openai() -> Any:
    """Imported on first use: it takes over a second, and most installations have no chat model."""
    import openai

    return openai


def _with_schema(messages: Messages, schema: type[BaseModel]) -> Messages:
    """The schema goes in the prompt too: some servers accept `response_format` and ignore it."""
    shape = json.dumps(schema.model_json_schema(), ensure_ascii=False, separators=(",", ":"))
    rule = f"Answer with one JSON object and nothing else. It must fit this JSON Schema: {shape}"
    if messages and messages[0]["role"] == "system":
        return [{"role": "system", "content": f"{messages[0]['content']}\n\n{rule}"}, *messages[1:]]
    return [{"role": "system", "content": rule}, *messages]


def _format_options(reply_format: str, schema: type[BaseModel]) -> dict[str, Any]:
    if reply_format == "json_schema":
        described = {"name": schema.__name__, "strict": True, "schema": _strict(schema.model_json_schema())}
        return {"response_format": {"type": "json_schema", "json_schema": described}}
    return {"response_format": {"type": "json_object"}} if reply_format == "json_object" else {}


def _strict(node: Any) -> Any:
    """A JSON Schema as strict mode wants it: every property required, no others allowed, and no defaults."""
    if isinstance(node, list):
        return [_strict(child) for child in node]
    if not isinstance(node, dict):
        return node
    strict = {name: _strict(child) for name, child in node.items() if name not in ("default", "properties")}
    if "properties" in node:
        properties = {name: _strict(child) for name, child in node["properties"].items()}
        strict |= {"properties": properties, "required": list(properties), "additionalProperties": False}
    return strict


def _status_failure(status: int, headers: Mapping[str, str], body: str) -> ChatError:
    refused = f"The chat model's server refused the request (HTTP {status})."
    names_format = any(word in body for word in ("response_format", "json_schema", "json_object"))
    if status in (400, 415, 422, 501) or (status == 500 and names_format):
        return _FormatRejected("model_rejected", refused, retryable=False)
    if status in (408, 409, 429) or status >= 500:
        code = "model_rate_limited" if status == 429 else "model_unavailable"
        busy = _Busy(code, f"The chat model's server is busy or failing (HTTP {status}).")
        busy.retry_after = _seconds(headers.get("retry-after", ""))
        return busy
    if status in (401, 403):
        return ChatError("model_unauthorized", f"{refused} Check the API key.", retryable=False)
    return ChatError("model_rejected", f"{refused} Check the base URL and the model's name.", retryable=False)


def _seconds(retry_after: str) -> float | None:
    return float(retry_after) if retry_after.replace(".", "", 1).isdecimal() else None


def _connection_failure(cause: BaseException) -> ChatError:
    if isinstance(cause, OutboundRefused):
        return ChatError("model_address_refused", str(cause))
    return _Busy("model_unreachable", "The chat model's server could not be reached.")


def _not_a_completion() -> ChatError:
    return ChatError("model_reply_invalid", "The server's reply was not a chat completion. Check the base URL.")


def _first_choice(completion: Any) -> tuple[str, str | None]:
    if not isinstance(completion, dict) or "choices" not in completion:
        raise _not_a_completion()
    try:
        choice = (completion["choices"] or [{}])[0]
        message = choice.get("message") or {}
        content = message.get("content") or ""
        if message.get("refusal") and not content:
            return "", "content_filter"
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        return str(content), choice.get("finish_reason")
    except (AttributeError, LookupError, TypeError):
        raise _not_a_completion() from None


def _reported_tokens(completion: dict[str, Any]) -> int:
    usage = completion.get("usage")
    total = usage.get("total_tokens") if isinstance(usage, dict) else None
    return total if isinstance(total, int) and 0 < total < 10**8 else 0
