"""Counts the current tenant's tokens by day, and holds it to its caps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import F, Sum
from django.db.models.functions import TruncMonth
from django.utils import timezone

from memories.models.usage import ChatUsage
from memories.providers.chat.client import ChatModel
from memories.providers.chat.completions import token_counts
from memories.providers.chat.errors import ChatError
from memories.text.message_shapes import Item, content_text, tool_calls
from memories.text.token_count import count_tokens

CHARACTERS_PER_TOKEN = 4


def tokens_used_today() -> int:
    return _tokens_since(timezone.localdate())


def tokens_used_this_month() -> int:
    return _tokens_since(timezone.localdate().replace(day=1))


def usage_by_month() -> list[Any]:
    """The last twelve months with any use, newest first, each with its `calls`, and the tokens `read` and `written`."""
    months = ChatUsage.objects.annotate(month=TruncMonth("day")).values("month").order_by("-month")
    read = Sum("tokens") - Sum("reply_tokens")
    return list(months.annotate(calls=Sum("calls"), read=read, written=Sum("reply_tokens"))[:12])


def _tokens_since(day: date) -> int:
    return ChatUsage.objects.filter(day__gte=day).aggregate(all=Sum("tokens", default=0))["all"]


@dataclass(frozen=True)
class TenantMeter:
    """Replies are counted when they arrive, so the calls under way when a cap is reached can pass it."""

    daily_cap: int | None = None
    monthly_cap: int | None = None

    def check(self, tokens: int) -> None:
        if self.monthly_cap is not None and tokens_used_this_month() + tokens > self.monthly_cap:
            raise ChatError("model_token_cap", "The chat model's monthly token cap is reached.", retryable=False)
        if self.daily_cap is not None and tokens_used_today() + tokens > self.daily_cap:
            raise ChatError("model_token_cap", "The chat model's daily token cap is reached.", retryable=False)

    def record(self, prompt_tokens: int, reply_tokens: int) -> None:
        day = timezone.localdate()
        ChatUsage.objects.bulk_create([ChatUsage(day=day)], ignore_conflicts=True)
        ChatUsage.objects.filter(day=day).update(
            calls=F("calls") + 1,
            tokens=F("tokens") + prompt_tokens + reply_tokens,
            reply_tokens=F("reply_tokens") + reply_tokens,
        )


def check_prompt(model: ChatModel, messages: Sequence[Item]) -> None:
    """For a relayed chat. By length alone, since counting a long history would delay its first token."""
    if model.meter:
        model.meter.check(max(sum(len(content_text(item)) for item in messages) // CHARACTERS_PER_TOKEN, 1))


def record_reply(model: ChatModel, prompt: Sequence[Item], reply: Item | None, usage: Mapping[str, Any]) -> None:
    """A stream has the server's own counts only if its client asked for them. Otherwise they are estimated."""
    read, written = token_counts({"usage": usage})
    if not (read or written):
        read, written = sum(map(_tokens, prompt)), _tokens(reply or {})
    if model.meter:
        model.meter.record(read, written)


def _tokens(item: Item) -> int:
    return count_tokens(content_text(item)) + sum(count_tokens(call.arguments) for call in tool_calls(item))
