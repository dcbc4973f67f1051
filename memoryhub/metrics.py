"""Prometheus metrics and the `Server-Timing` header. Labels hold routes, stages and tenants, never a user's id."""

import hmac
import os
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models import Count, Min, Sum
from django.http import Http404, HttpRequest, HttpResponse
from django.utils import timezone
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.platform_collector import PLATFORM_COLLECTOR
from prometheus_client.process_collector import ProcessCollector
from prometheus_client.registry import Collector

from memories.models.usage import ChatUsage
from memories.providers.embedder import embedder_status
from memories.recall.jobs import backlog
from memories.recall.stopwatch import collect_timings
from memoryhub.middleware import Handler, method_of, route_of
from tenants.models import Job, Tenant
from tenants.models.job import UNFINISHED
from tenants.scope import tenant_scope

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
REQUESTS = Histogram("memoryhub_request_seconds", "Time to answer.", ["method", "route", "status"], buckets=SECONDS)
STAGES = Histogram("memoryhub_recall_stage_seconds", "A request's time in each stage.", ["stage"], buckets=SECONDS)
CONTEXT_TOKENS = Counter("memoryhub_context_tokens", "Tokens in the contexts given out.")


def measure(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        started = time.perf_counter()
        with collect_timings() as stages:
            response = get_response(request)
        seconds, route = time.perf_counter() - started, route_of(request)
        _count(request, response, seconds, stages)
        # How long a sign-in took would tell a stranger whether the account exists.
        if not route.startswith("/accounts/"):
            timings = stages | {"total": seconds * 1000}
            response["Server-Timing"] = ", ".join(f"{stage};dur={spent:.2f}" for stage, spent in timings.items())
        return response

    return middleware


def _count(request: HttpRequest, response: HttpResponse, seconds: float, stages: Mapping[str, float]) -> None:
    route = route_of(request)
    REQUESTS.labels(method_of(request), route, f"{response.status_code // 100}xx").observe(seconds)
    for stage, milliseconds in stages.items():
        STAGES.labels(stage).observe(milliseconds / 1000)
    if response.status_code == 200 and route.endswith("/context") and hasattr(response, "data"):
        CONTEXT_TOKENS.inc(response.data.get("token_count", 0))


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """It does not exist until the operator sets a token for it. A tenant's key never opens it."""
    if not settings.MEMORYHUB_METRICS_TOKEN:
        raise Http404
    wanted, given = f"Bearer {settings.MEMORYHUB_METRICS_TOKEN}", request.headers.get("Authorization", "")
    if not hmac.compare_digest(wanted.encode(), given.encode(errors="replace")):
        detail = "Send MEMORYHUB_METRICS_TOKEN as `Authorization: Bearer TOKEN`.\n"
        return HttpResponse(detail, status=401, content_type="text/plain", headers={"WWW-Authenticate": "Bearer"})
    registry = CollectorRegistry()
    folder = os.environ.get("PROMETHEUS_MULTIPROC_DIR")
    registry.register(_WebProcesses(Path(folder)) if folder else REGISTRY)
    registry.register(_Installation())
    return HttpResponse(generate_latest(registry), content_type=CONTENT_TYPE_LATEST)


class _WebProcesses(Collector):
    """Several web processes as one. Each keeps its counts in files that are named for its id."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def collect(self) -> Iterator[Metric]:
        yield from MultiProcessCollector(None).collect()
        yield from PLATFORM_COLLECTOR.collect()
        families = defaultdict(list)
        for pid in {path.stem.rpartition("_")[2] for path in self._folder.glob("*.db")}:
            for family in ProcessCollector(pid=partial(int, pid), registry=None).collect():
                families[family.name].append(family)
        for name, found in families.items():
            combine = min if name == "process_start_time_seconds" else sum
            found[0].samples = [found[0].samples[0]._replace(value=combine(each.samples[0].value for each in found))]
            yield found[0]


class _Installation(Collector):
    """What is read from the database at each scrape, and so is the same from every node."""

    def collect(self) -> Iterator[Metric]:
        yield from _queue()
        yield from _tenants()
        yield _connections()
        ready = embedder_status().state == "ready"
        yield GaugeMetricFamily("memoryhub_embedder_ready", "Whether this node recalls by meaning.", int(ready))


def _queue() -> Iterator[Metric]:
    depth = GaugeMetricFamily("memoryhub_queue_depth", "Unfinished jobs.", labels=["lane", "status"])
    unfinished = Job.objects.filter(UNFINISHED)
    counts = {(lane, status): 0 for lane in ("local", "remote") for status in ("queued", "running")}
    counts |= {(lane, status): n for lane, status, n in unfinished.values_list("lane", "status").annotate(Count("id"))}
    for labels, count in counts.items():
        depth.add_metric(labels, count)
    yield depth
    oldest = unfinished.aggregate(due=Min("run_after"))["due"]
    waited = max((timezone.now() - oldest).total_seconds(), 0) if oldest else 0
    yield GaugeMetricFamily("memoryhub_queue_wait_seconds", "How long the most overdue job has waited.", waited)


def _tenants() -> Iterator[Metric]:
    tokens = CounterMetricFamily("memoryhub_chat_tokens", "Tokens used on chat models.", labels=["tenant"])
    waiting = GaugeMetricFamily("memoryhub_embedding_backlog", "Texts with no vectors yet.", labels=["tenant"])
    for tenant in Tenant.objects.order_by("slug"):
        with tenant_scope(tenant):
            tokens.add_metric([tenant.slug], ChatUsage.objects.aggregate(all=Sum("tokens"))["all"] or 0)
            waiting.add_metric([tenant.slug], backlog().count())
    yield from (tokens, waiting)


def _connections() -> Metric:
    family = GaugeMetricFamily("memoryhub_database_connections", "Connections to the database.", labels=["state"])
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT coalesce(state, 'unknown'), count(*) FROM pg_stat_activity"
            " WHERE datname = current_database() AND backend_type = 'client backend' GROUP BY 1"
        )
        for state, count in cursor.fetchall():
            family.add_metric([state], count)
    return family
