"""Reads a chat completion: its text, its token counts, and whether the server read the whole prompt."""

import re
from dataclasses import dataclass
from typing import Any

from memories.providers.faults import EndpointError, Fault
from memories.text.token_count import count_tokens

# No model's context is smaller, so a lower count says something else, such as that the rest was cached.
SMALLEST_CONTEXT = 500
# The most that a tokenizer is likely to get into one token: a whole word, or three Chinese characters.
_LARGEST_TOKEN = re.compile(r"[\u3040-\u9fff]{1,3}|[^\W\u3040-\u9fff]{1,12}")
_BROKEN_OFF = ("insufficient_system_resource", "aborted", "abort", "error")


@dataclass(frozen=True)
class Completion:
    """A count is 0 where the server gave none."""

    text: str
    finish_reason: str | None
    prompt_tokens: int
    reply_tokens: int
    from_ollama: bool

    def missed_part_of(self, prompt: str) -> bool:
        """Ollama cuts a prompt to its context size and answers as if it had not. Only the count shows it."""
        counted = self.prompt_tokens
        if counted < SMALLEST_CONTEXT:
            return False
        if counted < len(_LARGEST_TOKEN.findall(prompt)):
            return True
        at_a_context_size = abs(counted - round(counted / 1024) * 1024) <= 4
        return at_a_context_size and (self.from_ollama or count_tokens(prompt) > 2 * counted)


def read_completion(reply: dict[str, Any]) -> Completion:
    try:
        choice = (reply["choices"] or [{}])[0]
        message, finish_reason = choice.get("message") or {}, choice.get("finish_reason")
        content = message.get("content") or ""
        if message.get("refusal") and not content:
            finish_reason = "content_filter"
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
    except (AttributeError, LookupError, TypeError):
        raise EndpointError(Fault.NOT_UNDERSTOOD) from None
    if finish_reason in _BROKEN_OFF:
        raise EndpointError(Fault.UNAVAILABLE)
    prompt_tokens, reply_tokens = token_counts(reply)
    from_ollama = reply.get("system_fingerprint") == "fp_ollama"
    return Completion(str(content), finish_reason, prompt_tokens, reply_tokens, from_ollama)


def token_counts(reply: dict[str, Any]) -> tuple[int, int]:
    """The tokens read and written. Some servers count a model's thinking in the total only."""
    read = _count(reply, "prompt_tokens")
    return read, max(_count(reply, "completion_tokens"), _count(reply, "total_tokens") - read)


def _count(reply: dict[str, Any], name: str) -> int:
    usage = reply.get("usage")
    count = usage.get(name) if isinstance(usage, dict) else None
    return count if isinstance(count, int) and 0 < count < 10**8 else 0
