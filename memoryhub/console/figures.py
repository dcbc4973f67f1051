"""The overview's counts. They grow with the tenant, so a large tenant's are kept for a minute. They hold no text."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django.core.cache import caches
from django.db.models import Aggregate, Count, FloatField, QuerySet
from django.db.models.functions import Trunc
from django.utils import timezone

from audit.models import Event
from memories.models import Status, Subject
from memories.models.recalls import Recall
from memories.store.access import SYSTEM, owned_memories
from memoryhub.console.labels import MEMORY_TYPES
from memoryhub.console.lookups import people
from tenants.scope import current_tenant

LARGE = 2000
KEPT_SECONDS = 60
OTHER_TYPES = ""
WRITES = tuple(f"memory.{verb}" for verb in ("created", "updated", "reverted", "deleted", "restored"))


@dataclass(frozen=True)
class Period:
    unit: str
    steps: int
    label_format: str


PERIODS = {
    "hour": Period("minute", 60, "%H:%M"),
    "day": Period("hour", 24, "%H:%M"),
    "month": Period("day", 30, "%m-%d"),
}


@dataclass(frozen=True)
class Figures:
    at: datetime
    labels: list[str]
    writes: list[int]
    recalls: list[int]
    median_ms: list[float | None]
    p95_ms: list[float | None]
    by_type: list[tuple[str, int]]
    users: int

    @property
    def memories(self) -> int:
        return sum(count for _, count in self.by_type)


class Percentile(Aggregate):
    template = "round(percentile_cont(%(share)s) WITHIN GROUP (ORDER BY %(expressions)s)::numeric, 1)::float"
    output_field = FloatField()


def figures(period: Period) -> Figures:
    key = f"console.figures:{current_tenant().id}:{period.unit}"
    found: Figures | None = caches["process"].get(key)
    if found is None:
        found = _count(period)
        if found.memories + sum(found.writes) + sum(found.recalls) > LARGE:
            caches["process"].set(key, found, KEPT_SECONDS)
    return found


def _count(period: Period) -> Figures:
    starts = _starts(period)
    writes = _by_step(Event.objects.filter(action__in=WRITES), "at", period, starts)
    latency = {"median": Percentile("duration_ms", share=0.5), "p95": Percentile("duration_ms", share=0.95)}
    recalls = _by_step(Recall.objects.all(), "created_at", period, starts, **latency)
    return Figures(
        at=timezone.now(),
        labels=[start.strftime(period.label_format) for start in starts],
        writes=[step.get("count", 0) for step in writes],
        recalls=[step.get("count", 0) for step in recalls],
        median_ms=[step.get("median") for step in recalls],
        p95_ms=[step.get("p95") for step in recalls],
        by_type=_by_type(),
        users=people().filter(kind=Subject.Kind.USER).count(),
    )


def _starts(period: Period) -> list[datetime]:
    """When each step begins on the tenant's clock, oldest first."""
    smaller = {"minute": {}, "hour": {"minute": 0}, "day": {"minute": 0, "hour": 0}}[period.unit]
    last = timezone.localtime().replace(second=0, microsecond=0, **smaller)  # type: ignore[arg-type]
    return [last - timedelta(**{f"{period.unit}s": back}) for back in reversed(range(period.steps))]


def _by_step(
    rows: QuerySet[Any], column: str, period: Period, starts: list[datetime], **aggregates: Aggregate
) -> list[dict[str, Any]]:
    steps = rows.filter(**{f"{column}__gte": starts[0]}).values(step=Trunc(column, period.unit)).order_by()
    found = {row["step"].astimezone(UTC): row for row in steps.annotate(count=Count("*"), **aggregates)}
    return [found.get(start.astimezone(UTC), {}) for start in starts]


def _by_type() -> list[tuple[str, int]]:
    """A type that a caller made up is their text, so those are counted together."""
    counts: Counter[str] = Counter()
    active = owned_memories(SYSTEM).filter(status=Status.ACTIVE)
    for memory_type, count in active.values_list("memory_type").annotate(Count("id")).order_by():
        counts[memory_type if memory_type in MEMORY_TYPES else OTHER_TYPES] += count
    return counts.most_common()
