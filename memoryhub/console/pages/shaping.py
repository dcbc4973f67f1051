"""Shaping what is remembered: the tenant's categories and profile fields, and each agent's instructions."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.models.subject import MAX_ID_LENGTH
from memories.providers.chat.policy import MAX_INSTRUCTIONS, ChatPolicy
from memories.shaping.policy import ShapingPolicy
from memories.shaping.sorting import sort_statements
from memoryhub.console.access import FORM, ConsoleRequest, page, url_for
from memoryhub.console.forms import TextField, form_page, posted, refusals_on, search_text
from tenants.models import Role
from tenants.policies import change_policies

TITLES = {"categories": _("Category"), "profile_fields": _("Profile field")}
LISTS = ("examples", "counter_examples")


class ShapeForm(forms.Form):
    name = forms.CharField(label=_("Name"), max_length=64, help_text=_("Such as billing_issue or shoe_size."))
    description = forms.CharField(label=_("Description"), max_length=500)
    examples = TextField(
        label=_("Examples"), required=False, help_text=_("Three or more, as a user would say them. One on each line.")
    )
    counter_examples = TextField(
        label=_("Counter-examples"), required=False, help_text=_("What only looks like it. One on each line.")
    )
    remove = forms.BooleanField(label=_("Remove it. The memories stay."), required=False)

    def shape(self) -> dict[str, Any]:
        data = self.cleaned_data
        lists = {name: list(filter(str.strip, data[name].split("\n"))) for name in LISTS}
        return {"name": data["name"], "description": data["description"], **lists}


class InstructionsForm(forms.Form):
    agent_id = forms.CharField(label=_("Agent id"), max_length=MAX_ID_LENGTH)
    instructions = TextField(
        label=_("Extra instructions"),
        required=False,
        max_length=MAX_INSTRUCTIONS,
        help_text=_("Empty it to remove them."),
    )


@page(Role.OWNER)
def shaping(request: ConsoleRequest) -> HttpResponse:
    policy, trial = ShapingPolicy.current(), search_text(request)
    context = {"policy": policy, "agents": sorted(ChatPolicy.current().agent_instructions.items()), "trial": trial}
    return render(
        request, "console/settings/shaping.html", context | {"fit": trial and sort_statements(policy, [trial])[0]}
    )


@page(Role.OWNER, FORM)
def edit_shape(request: ConsoleRequest, kind: str) -> HttpResponse:
    shapes, done = ShapingPolicy.current().model_dump()[kind], url_for(request, "shaping")
    old = next((shape for shape in shapes if shape["name"] == request.GET.get("name")), None)
    form = ShapeForm(posted(request), initial=old and old | {name: "\n".join(old[name]) for name in LISTS})
    if old is None:
        del form.fields["remove"]
    if form.is_valid():
        place = shapes.index(old) if old else len(shapes)
        shapes[place : place + 1] = [] if form.cleaned_data.get("remove") else [form.shape()]
        with refusals_on(form):
            change_policies(request.actor, {"shaping": {kind: shapes}})
            messages.success(request, _("Saved."))
            return redirect(done)
    return form_page(request, form, title=TITLES[kind], button=_("Save"), cancel=done)


@page(Role.OWNER, FORM)
def edit_instructions(request: ConsoleRequest) -> HttpResponse:
    agent_id, done = request.GET.get("agent", ""), url_for(request, "shaping")
    stored = ChatPolicy.current().agent_instructions.get(agent_id)
    form = InstructionsForm(posted(request), initial={"agent_id": agent_id, "instructions": stored})
    form.fields["agent_id"].disabled = stored is not None
    if form.is_valid():
        with refusals_on(form):
            change = {form.cleaned_data["agent_id"]: form.cleaned_data["instructions"] or None}
            change_policies(request.actor, {"chat_model": {"agent_instructions": change}})
            messages.success(request, _("Saved."))
            return redirect(done)
    intro = _("The chat model follows these, beside the tenant's own, when it reads an agent's conversations.")
    return form_page(request, form, title=_("Agents' instructions"), intro=intro, button=_("Save"), cancel=done)
