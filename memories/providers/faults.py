"""Tells apart the ways in which OpenAI-compatible servers refuse a request. Most of them share HTTP 400."""

import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from enum import Enum, auto
from typing import Any

LONGEST_RETRY_AFTER = 3600.0
# What follows in an error's message may be the request itself, and so a user's words.
_MESSAGE_READ = 240


class Fault(Enum):
    ADDRESS_REFUSED = auto()
    UNREACHABLE = auto()
    TIMEOUT = auto()
    UNAVAILABLE = auto()
    RATE_LIMITED = auto()
    UNAUTHORIZED = auto()
    OUT_OF_CREDIT = auto()
    NOT_FOUND = auto()
    FILTERED = auto()
    TOO_LONG = auto()
    FORMAT = auto()
    THINKING = auto()
    BAD_REQUEST = auto()
    NOT_UNDERSTOOD = auto()


class EndpointError(Exception):
    """It holds none of the server's words, which can quote the request."""

    def __init__(self, fault: Fault, status: int = 0, retry_after: float | None = None, detail: str = "") -> None:
        super().__init__(fault.name)
        self.fault, self.status, self.retry_after, self.detail = fault, status, retry_after, detail


# In the codes and messages of OpenAI, Azure, DashScope, DeepSeek, llama.cpp, Ollama and vLLM. The first match counts.
_WORDINGS = {
    Fault.FILTERED: "content.?(filter|policy|management)|invalid_prompt|data.?inspection.?failed|content exists risk",
    Fault.OUT_OF_CREDIT: "arrearage|insufficient balance|billing_hard_limit|freetieronly",
    Fault.TOO_LONG: (
        "context.?(length|size|window)|maximum (model|input) length|range of input length|too (long|large)"
        "|string_above_max_length"
    ),
    Fault.THINKING: "enable_thinking",
    Fault.FORMAT: "response.?format|json.?(schema|object|mode)|structured.?output|grammar|guided",
}


def read_error(status: int, headers: Mapping[str, str], body: Any) -> EndpointError:
    return EndpointError(_fault(status, _wording(body)), status, _retry_after(headers))


def _wording(body: Any) -> str:
    """Most servers nest the error under `error`. Older vLLM does not, and some give only a string."""
    error = (body.get("error") or body) if isinstance(body, dict) else {}
    if not isinstance(error, dict):
        error = {"message": error}
    names = ("code", "type", "param", "message", "detail")
    return " ".join(str(error[name])[:_MESSAGE_READ] for name in names if error.get(name)).lower()


def _fault(status: int, wording: str) -> Fault:
    if status == 429:
        # OpenAI: one request is over the tokens allowed in a minute, so waiting can't help.
        if "request too large" in wording:
            return Fault.TOO_LONG
        # DashScope gives the same code and sentence for its limit on tokens a minute, with a link to that limit.
        unpaid = "insufficient_quota" in wording and "billing" in wording and not re.search("aliyun|alibaba", wording)
        return Fault.OUT_OF_CREDIT if unpaid else Fault.RATE_LIMITED
    if by_status := {401: Fault.UNAUTHORIZED, 402: Fault.OUT_OF_CREDIT, 413: Fault.TOO_LONG}.get(status):
        return by_status
    if status in (200, 400, 403, 415, 422, 500, 501):
        for fault, pattern in _WORDINGS.items():
            if re.search(pattern, wording):
                return fault
    if status == 403:
        return Fault.UNAUTHORIZED
    if status in (400, 415, 422, 501):
        return Fault.BAD_REQUEST
    if status < 300:
        return Fault.UNAVAILABLE if wording else Fault.NOT_UNDERSTOOD
    return Fault.UNAVAILABLE if status in (408, 409) or status >= 500 else Fault.NOT_FOUND


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, from Azure's header in milliseconds, or from the standard one, which is seconds or a date."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", headers.get(name, "")):
            return min(float(headers[name]) * unit, LONGEST_RETRY_AFTER)
    if (when := parsedate_tz(headers.get("retry-after", ""))) and when[0] < 10_000:
        return min(max(mktime_tz(when) - time.time(), 0), LONGEST_RETRY_AFTER)
    return None
