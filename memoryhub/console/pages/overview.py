"""A tenant's first page: what is happening, and what needs attention."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from audit.models import Event
from memories.models.privacy import Erasure, Export
from memories.privacy.restrictions import due_erasures
from memories.store.reviews import open_reviews
from memoryhub.console.access import ConsoleRequest, page
from memoryhub.console.figures import PERIODS, Figures, figures
from memoryhub.console.lookups import people
from memoryhub.links import public_url
from memoryhub.paging import bounded_count
from tenants.models import Job, Role
from tenants.models.job import UNFINISHED

PERIOD_NAMES = {"hour": _("Last hour"), "day": _("24 hours"), "month": _("30 days")}


@page(Role.AUDITOR)
def overview(request: ConsoleRequest) -> HttpResponse:
    if not people().exists():
        return render(request, "console/first_steps.html", {"commands": _first_commands(request)})
    period = request.GET["period"] if request.GET.get("period") in PERIODS else "day"
    counted, jobs = figures(PERIODS[period]), request.tenant.jobs
    context = {
        "period": period,
        "periods": PERIOD_NAMES,
        "figures": counted,
        "writes": sum(counted.writes),
        "recalls": sum(counted.recalls),
        "charts": _charts(counted),
        "backlog": bounded_count(jobs.filter(UNFINISHED)),
        "failures": bounded_count(jobs.filter(status=Job.Status.FAILED)),
        "reviews": bounded_count(open_reviews()),
        "erasures": bounded_count(Erasure.objects.all()),
        "due_erasures": due_erasures().count(),
        "exports": bounded_count(Export.objects.all()),
        "check": Event.objects.filter(action="audit.verified").last(),
    }
    return render(request, "console/overview.html", context)


def _charts(counted: Figures) -> dict[str, Any]:
    def chart(kind: str, *series: tuple[Any, list[Any]]) -> dict[str, Any]:
        drawn = [{"label": label, "values": values} for label, values in series]
        return {"type": kind, "labels": counted.labels, "series": drawn}

    return {
        "writes": chart("bar", (_("Writes"), counted.writes)),
        "recalls": chart("bar", (_("Recalls"), counted.recalls)),
        "latency": chart("line", (_("Median"), counted.median_ms), (_("95th percentile"), counted.p95_ms)),
    }


def _first_commands(request: ConsoleRequest) -> dict[str, str]:
    def curl(route: str, body: str) -> str:
        headers = "-H \"Authorization: Bearer $KEY\" -H 'Content-Type: application/json'"
        return f"curl {public_url(request, route)} \\\n  {headers} \\\n  -d '{body}'"

    memory, question = _("Prefers the weekly report on Friday afternoons"), _("When should I send the report?")
    return {
        "key": f"./run key create --tenant {request.tenant.slug} --scopes read,write",
        "write": curl("/v1/memories", f'{{"user_id": "u1", "content": "{memory}"}}'),
        "recall": curl("/v1/memories/retrieve", f'{{"user_id": "u1", "query": "{question}"}}'),
        "demo": f"./run demo --tenant {request.tenant.slug}",
    }
