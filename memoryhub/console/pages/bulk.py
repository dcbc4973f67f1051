"""Archiving, deleting, restoring or retagging many memories: a preview first, then exactly what it counted."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.postgres.forms import SimpleArrayField
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.models import Memory, Status
from memories.store.access import Caller, owned_memories
from memories.store.edit import edit_memory
from memories.store.lifecycle import archive_memories, delete_memories, restore_memory
from memoryhub.console.access import FORM, ConsoleRequest, page, url_for
from memoryhub.console.labels import MEMORY_TYPES
from memoryhub.console.looks import record_listing
from memoryhub.console.memory_filters import MemoryFilterForm
from memoryhub.console.memory_forms import ReasonForm, split_tags
from memoryhub.console.refusals import explain
from tenants.errors import Invalid, Refusal
from tenants.models import Role

LIMIT = 1000
SAMPLES = 5


class BulkForm(ReasonForm):
    ids = SimpleArrayField(forms.UUIDField(), max_length=LIMIT, widget=forms.HiddenInput)


class RetagForm(BulkForm):
    memory_type = forms.ChoiceField(label=_("Type"), required=False, choices={"": _("Leave as it is"), **MEMORY_TYPES})
    add_tags = forms.CharField(label=_("Tags to add, separated by commas"), required=False)
    remove_tags = forms.CharField(label=_("Tags to remove"), required=False)
    field_order = ["memory_type", "add_tags", "remove_tags"]


def _archive(caller: Caller, memory: Memory, given: dict[str, Any]) -> None:
    archive_memories(caller, [memory.id], given["reason"])


def _delete(caller: Caller, memory: Memory, given: dict[str, Any]) -> None:
    delete_memories(caller, [memory.id], given["reason"])


def _restore(caller: Caller, memory: Memory, given: dict[str, Any]) -> None:
    restore_memory(caller, memory.id, given["reason"])


def _retag(caller: Caller, memory: Memory, given: dict[str, Any]) -> None:
    tags = dict.fromkeys([*memory.entities, *split_tags(given["add_tags"])])
    removed = split_tags(given["remove_tags"], memory.entities)
    changes = {
        "entities": [tag for tag in tags if tag not in removed],
        "memory_type": given["memory_type"] or memory.memory_type,
    }
    edit_memory(caller, memory.id, changes, given["reason"], expected_version=memory.version)


@dataclass(frozen=True)
class Action:
    name: Any
    statuses: Sequence[str]
    apply: Callable[[Caller, Memory, dict[str, Any]], None]
    form: type[BulkForm] = BulkForm


_KEPT = [status for status in Status.values if status != Status.DELETED]
ACTIONS = {
    "archive": Action(_("Archive"), [Status.ACTIVE], _archive),
    "delete": Action(_("Delete"), _KEPT, _delete),
    "restore": Action(_("Restore"), [Status.ARCHIVED, Status.DELETED, Status.SUPERSEDED], _restore),
    "retag": Action(_("Retag"), _KEPT, _retag, RetagForm),
}


@page(Role.EDITOR, FORM)
def bulk(request: ConsoleRequest) -> HttpResponse:
    if request.method != "POST":  # Back, or a reload of the preview
        return redirect(_list_url(request))
    action = ACTIONS.get(request.POST.get("action", ""))
    if action is None:
        raise Invalid("action: choose archive, delete, restore or retag.")
    form = action.form(request.POST)
    if "ids" in request.POST and form.is_valid():
        _apply(request, action, form.cleaned_data)
        return redirect(_list_url(request))
    chosen = _chosen(request).filter(status__in=action.statuses)
    ids = list(chosen.values_list("id", flat=True)[: LIMIT + 1])
    samples = list(owned_memories(request.caller).filter(id__in=ids[:SAMPLES]))
    record_listing(request, samples)
    context = {
        "action": action,
        "form": form if "ids" in request.POST else action.form(initial={"ids": ids[:LIMIT]}),
        "count": len(ids[:LIMIT]),
        "more": len(ids) > LIMIT,
        "samples": samples,
        "by_search": request.GET.get("q") and not request.POST.keys() & {"ids", "selected"},
        "cancel": _list_url(request),
    }
    return render(request, "console/memories/bulk.html", context)


def _list_url(request: ConsoleRequest) -> str:
    return url_for(request, "memories", **{name: value for name, value in request.GET.items() if name != "cursor"})


def _chosen(request: ConsoleRequest) -> QuerySet[Memory]:
    """The ticked rows, or with none ticked all that the filters match to the letter."""
    ticked = request.POST.get("ids") or ",".join(request.POST.getlist("selected"))
    if not ticked:
        return MemoryFilterForm(request.GET).exact_memories(request.caller).order_by("-created_at")
    form = BulkForm({"ids": ticked})
    return owned_memories(request.caller).filter(id__in=form.cleaned_data["ids"] if form.is_valid() else [])


def _apply(request: ConsoleRequest, action: Action, given: dict[str, Any]) -> None:
    """Each memory is its own change, so that one refusal does not hold up the rest."""
    done, refusals = 0, []
    for memory in owned_memories(request.caller).filter(id__in=given["ids"], status__in=action.statuses):
        try:
            action.apply(request.caller, memory, given)
            done += 1
        except Refusal as refusal:
            refusals.append(refusal)
    messages.success(request, _("Memories changed: %(count)s.") % {"count": done})
    if refusals:
        left = _("Left as they were: %(count)s. %(cause)s")
        messages.warning(request, left % {"count": len(refusals), "cause": explain(refusals[0])})
