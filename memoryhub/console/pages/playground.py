"""Asking as an agent would, and seeing why it gets what it gets. A trial leaves the memories' strength alone."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from audit.log import audited
from memories.conversations.context import ContextRequest, build_context
from memories.models import Subject
from memories.models.subject import MAX_ID_LENGTH
from memories.recall import Item, RecallQuery, recall
from memories.recall.query import MAX_TOP_K
from memories.store.access import owned_memories
from memoryhub.console.access import ConsoleRequest, page
from memoryhub.console.forms import DayField, end_of, refusals_on
from memoryhub.console.lookups import get_person
from tenants.models import Role


class TrialForm(forms.Form):
    user_id = forms.CharField(label=_("User id"), required=False, max_length=MAX_ID_LENGTH)
    query = forms.CharField(label=_("What the person asks"), max_length=2000)
    agent_id = forms.CharField(label=_("Agent id"), required=False, max_length=MAX_ID_LENGTH)
    top_k = forms.IntegerField(label=_("Results"), required=False, min_value=1, max_value=MAX_TOP_K)
    as_of = DayField(label=_("As of (recall only)"), required=False)
    session_id = forms.CharField(label=_("Session id (context only)"), required=False, max_length=MAX_ID_LENGTH)
    max_tokens = forms.IntegerField(label=_("Tokens (context only)"), required=False, min_value=50, max_value=200_000)


class PersonParameter(forms.Form):
    """A link names a person by their random id, which keeps their own id out of the page until it is revealed."""

    person = forms.UUIDField()


@dataclass(frozen=True)
class Share:
    signal: str
    percent: int
    against: bool


@page(Role.AUDITOR)
def playground(request: ConsoleRequest) -> HttpResponse:
    named = PersonParameter(request.GET)
    person = get_person(named.cleaned_data["person"]) if named.is_valid() else None
    form = TrialForm(request.GET if request.GET.get("query") else None, initial=request.GET.dict())
    context = {"form": form, "person": person}
    if form.is_valid():
        given = {name: value for name, value in form.cleaned_data.items() if value}
        given |= {f"{Subject.Kind(person.kind).value}_id": person.external_id} if person else {}
        with refusals_on(form):
            context |= _try(request, given)
    return render(request, "console/playground.html", context)


def _try(request: ConsoleRequest, given: dict[str, Any]) -> dict[str, Any]:
    day = given.pop("as_of", None)
    for_context = {name: given.pop(name) for name in ("session_id", "max_tokens") if name in given}
    as_context = request.GET.get("mode") == "context"
    as_of = end_of(day) if day and not as_context else None
    recalled = recall(request.caller, RecallQuery(**given, as_of=as_of, explain=True, log=False))
    with audited(request.actor) as log:
        log.add("playground.used", subject_id=recalled.subject_id)
    if as_context:
        return {"context": build_context(request.caller, ContextRequest(**given, **for_context, log=False))}
    # A recall gives no text for what an agent may no longer get. Staff may read it.
    texts = owned_memories(request.caller).in_bulk([left.id for left in recalled.left_out if left.kind == "memory"])
    return {
        "recalled": recalled,
        "items": [(item, _shares(item)) for item in recalled.items],
        "left_out": [(left, texts.get(left.id)) for left in recalled.left_out],
    }


def _shares(item: Item) -> list[Share]:
    """Each signal's part in the item's rank, the largest first, whether it counted for the item or against it."""
    total = sum(map(abs, item.signals.values())) or 1
    shares = [Share(name, round(100 * abs(value) / total), value < 0) for name, value in item.signals.items()]
    return sorted((share for share in shares if share.percent), key=lambda share: -share.percent)
