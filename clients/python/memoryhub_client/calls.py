"""One call, and when to try it again. No I/O, so that the sync and async clients share it."""

import json
import random
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any

import httpx

from memoryhub_client.errors import ApiError, Unreachable
from memoryhub_client.fields import Json

PASSING_STATUSES = (429, 502, 503, 504)
LONGEST_WAIT = 60.0


@dataclass(frozen=True)
class Call:
    """Every try carries the same `Idempotency-Key`, so a write whose answer was lost is not made twice."""

    method: str
    path: str
    body: Any = None
    query: Mapping[str, Any] = field(default_factory=dict)
    if_version: int | None = None
    idempotency_key: str | None = None

    def request(self, http: httpx.Client | httpx.AsyncClient) -> httpx.Request:
        headers = {"Content-Type": "application/json"}
        if self.method == "POST":
            headers["Idempotency-Key"] = self.idempotency_key or uuid.uuid4().hex
        if self.query.get("permanent"):
            headers["Prefer"] = "return=representation"
        if self.if_version is not None:
            headers["If-Match"] = f'"{self.if_version}"'
        query = {name: _plain(v) if isinstance(v, date) else v for name, v in self.query.items() if v is not None}
        content = None if self.body is None else json.dumps(self.body, default=_plain)
        return http.build_request(self.method, self.path, params=query, content=content, headers=headers)


Outcome = httpx.Response | httpx.TransportError


def pause_before_retry(outcome: Outcome, tries: int, retries: int) -> float | None:
    """Seconds to wait before another try, or None if this outcome stands."""
    if tries > retries:
        return None
    if isinstance(outcome, httpx.Response):
        if outcome.status_code not in PASSING_STATUSES:
            return None
        if (asked := outcome.headers.get("Retry-After", "")).isdecimal():
            return float(asked) if float(asked) <= LONGEST_WAIT else None
    return min(0.25 * 2**tries, LONGEST_WAIT) * random.uniform(0.5, 1)


def reply_of(outcome: Outcome) -> Json:
    if isinstance(outcome, httpx.TransportError):
        raise Unreachable(f"memoryhub did not answer ({type(outcome).__name__}).") from outcome
    if outcome.is_success:
        return outcome.json() if outcome.content else {}
    problem = outcome.json() if outcome.headers.get("Content-Type") == "application/problem+json" else {}
    raise ApiError(outcome.status_code, problem.get("code", "http_error"), problem.get("detail", outcome.reason_phrase))


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, uuid.UUID):
        return str(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Sequence) and not isinstance(value, bytes):
        return list(value)
    raise TypeError(f"{type(value).__name__} can't be sent as JSON.")
