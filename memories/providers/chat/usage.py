"""Counts the current tenant's tokens by day, and holds it to its cap."""

from dataclasses import dataclass

from django.db.models import F
from django.utils import timezone

from memories.models.usage import ChatUsage
from memories.providers.chat.errors import ChatError


def tokens_used_today() -> int:
    return ChatUsage.objects.filter(day=timezone.localdate()).values_list("tokens", flat=True).first() or 0


@dataclass(frozen=True)
class DailyMeter:
    """Replies are counted when they arrive, so the calls under way when the cap is reached can pass it."""

    cap: int | None

    def check(self, tokens: int) -> None:
        if self.cap is not None and tokens_used_today() + tokens > self.cap:
            detail = "The chat model's daily token cap is reached. Raise it or wait until tomorrow, then retry."
            raise ChatError("model_token_cap", detail, retryable=False)

    def record(self, tokens: int) -> None:
        day = timezone.localdate()
        ChatUsage.objects.bulk_create([ChatUsage(day=day)], ignore_conflicts=True)
        ChatUsage.objects.filter(day=day).update(calls=F("calls") + 1, tokens=F("tokens") + tokens)
