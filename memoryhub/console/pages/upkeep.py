"""Upkeep: what it did, undoing it, and its policy with a preview."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Prefetch
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from memories.models.upkeep import StepMemory
from memories.upkeep.jobs import start_upkeep
from memories.upkeep.policy import UpkeepPolicy
from memories.upkeep.preview import preview, proposed_policy
from memories.upkeep.undo import all_steps, undo_step
from memoryhub.console.access import ACTION, FORM, ConsoleRequest, back, page, url_for
from memoryhub.console.forms import posted, refusals_on
from memoryhub.console.knowledge.words import FATES, STEPS
from memoryhub.console.looks import record_listing
from memoryhub.paging import paginate
from tenants.models import Role
from tenants.policies import change_policies

RECENT = timedelta(days=30)
SHOWN = 4
BY_TYPE = ("half_life_days", "retention_days")


def _share(label: Any) -> forms.FloatField:
    return forms.FloatField(label=label, min_value=0, max_value=1, help_text=_("From 0 to 1. 0 turns it off."))


class UpkeepForm(forms.Form):
    thin = forms.BooleanField(
        label=_("Thin out weak memories of every type"),
        help_text=_(
            "Agents can no longer recall what fades. "
            "While this is off, only the half-lives and strengths that you change take effect."
        ),
        required=False,
    )
    archive_below = _share(_("Archive a memory when its strength falls below"))
    distil_below = _share(_("Distil detail when its strength falls below"))
    max_memories_per_user = forms.IntegerField(label=_("Active memories for each user"), help_text=_("0 sets no cap."))
    merge = forms.BooleanField(label=_("Merge near-duplicates"), required=False)
    distil = forms.BooleanField(label=_("Distil old detail into summaries"), required=False)
    reflect = forms.BooleanField(label=_("Reflect on what keeps coming up"), required=False)
    days = forms.IntegerField(label=_("Days to look ahead"), min_value=0, max_value=36_500, required=False)

    def __init__(self, data: Any, policy: UpkeepPolicy) -> None:
        super().__init__(data, initial=policy.model_dump() | {"days": 0})
        self.types = list(policy.half_life_days | policy.retention_days)
        for name in self.types:
            self.fields[f"half_life_days:{name}"] = forms.FloatField(initial=f"{policy.half_life(name):g}")
            self.fields[f"retention_days:{name}"] = forms.IntegerField(initial=policy.retention(name))

    def settings(self) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name in UpkeepPolicy.model_fields]

    def rows(self) -> list[tuple[str, list[forms.BoundField]]]:
        return [(name, [self[f"{table}:{name}"] for table in BY_TYPE]) for name in self.types]

    def changes(self) -> dict[str, Any]:
        tables = {table: {name: self.cleaned_data[f"{table}:{name}"] for name in self.types} for table in BY_TYPE}
        return {field.name: self.cleaned_data[field.name] for field in self.settings()} | tables


@page(Role.AUDITOR)
def history(request: ConsoleRequest) -> HttpResponse:
    kind = request.GET.get("kind", "")
    first_few = StepMemory.objects.select_related("memory").order_by("id")[:SHOWN]
    steps = all_steps().select_related("result").prefetch_related(Prefetch("memories", first_few, to_attr="first_few"))
    found = paginate(request, steps.filter(kind=kind) if kind in STEPS else steps, "-created_at")
    record_listing(request, [row.memory for step in found.rows for row in step.first_few])  # type: ignore[attr-defined]
    sizes = dict(StepMemory.objects.filter(step__in=found.rows).values_list("step").annotate(Count("id")))
    recent = all_steps().filter(created_at__gt=timezone.now() - RECENT, undone_at=None)
    counts = dict(recent.values_list("kind").annotate(Count("memories")))
    context = {
        "page": found,
        "kind": kind,
        "rows": [(step, STEPS[step.kind], max(sizes.get(step.id, 0) - SHOWN, 0)) for step in found.rows],
        "tiles": [(name, label, counts.get(name, 0)) for name, label in STEPS.items()],
    }
    return render(request, "console/upkeep/history.html", context)


@page(Role.EDITOR, ACTION)
def run(request: ConsoleRequest) -> HttpResponse:
    return redirect(url_for(request, "job", start_upkeep(request.actor).id))


@page(Role.EDITOR, ACTION)
def undo(request: ConsoleRequest, step_id: UUID) -> HttpResponse:
    count = len(undo_step(request.caller, step_id))
    messages.success(request, _("Undone. Memories brought back: %(count)d.") % {"count": count})
    return back(request)


@page(Role.OWNER, FORM)
def policy(request: ConsoleRequest) -> HttpResponse:
    form = UpkeepForm(posted(request), UpkeepPolicy.current())
    context: dict[str, Any] = {"form": form}
    if form.is_valid():
        with refusals_on(form):
            if "preview" not in request.POST:
                change_policies(request.actor, {UpkeepPolicy.section: form.changes()})
                messages.success(request, _("Saved."))
                return redirect(request.path)
            found = preview(proposed_policy(form.changes()), form.cleaned_data["days"] or 0)
            context |= {
                "preview": found,
                "fates": [(label, found.counts[fate]) for fate, label in FATES.items()],
                "examples": [(example, FATES[example.fate]) for example in found.examples],
            }
    return render(request, "console/upkeep/policy.html", context)
