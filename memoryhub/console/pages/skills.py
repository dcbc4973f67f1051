"""Agents' skills and environments."""

from collections.abc import Sequence
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.knowledge.dependencies import dependency_names, missing_dependencies
from memories.knowledge.environment import get_environment, set_environment
from memories.knowledge.outcomes import visible_outcomes
from memories.knowledge.skill_draft import as_text
from memories.knowledge.skills import delete_skill, get_skill, save_skills, visible_skills
from memories.models import Subject
from memories.models.know_how import Environment, Skill
from memories.models.subject import MAX_ID_LENGTH
from memories.transfer.skills import MAX_BYTES, read_skills
from memoryhub.console.access import FORM, ConsoleRequest, page, url_for
from memoryhub.console.forms import Confirmation, form_page, posted, refusals_on
from memoryhub.console.lookups import open_person
from memoryhub.console.masking import is_revealed, mask
from memoryhub.paging import paginate
from tenants.errors import Invalid, NotFound
from tenants.models import Role

VERSIONS = 50


class ImportForm(forms.Form):
    agent_id = forms.CharField(label=_("Agent id"), max_length=MAX_ID_LENGTH)
    file = forms.FileField(label=_("YAML file or SKILL.md"), help_text=_("Up to 1 MB and 200 skills."))


class EnvironmentForm(forms.Form):
    environment = forms.JSONField(label=_("Environment"), required=False, widget=forms.Textarea({"rows": 12}))
    version = forms.IntegerField(widget=forms.HiddenInput)


@page(Role.AUDITOR)
def skills(request: ConsoleRequest) -> HttpResponse:
    found = paginate(request, visible_skills(request.caller), "-created_at")
    return render(request, "console/knowledge/skills.html", {"page": found, "rows": _with_missing(found.rows)})


def _with_missing(listed: Sequence[Skill]) -> list[tuple[Skill, list[str]]]:
    agent_ids = {each.agent_id for each in listed}
    environments = dict(Environment.objects.filter(agent__in=agent_ids).values_list("agent_id", "environment"))
    names = list(Skill.objects.filter(agent__in=agent_ids).values_list("agent_id", "name"))
    rows = []
    for each in listed:
        siblings = [name for agent_id, name in names if agent_id == each.agent_id]
        environment = environments.get(each.agent_id, {})
        rows.append((each, missing_dependencies(each.definition["dependencies"], environment, siblings)))
    return rows


@page(Role.AUDITOR)
def skill(request: ConsoleRequest, skill_id: UUID) -> HttpResponse:
    found = get_skill(request.caller, skill_id)
    versions = list(found.versions.order_by("-number")[:VERSIONS])
    chosen = next((each for each in versions if str(each.number) == request.GET.get("version")), None)
    definition = (chosen or found).definition
    context = {
        "skill": found,
        "definition": definition,
        "number": chosen.number if chosen else found.version,
        "versions": versions,
        "trigger": as_text(definition["trigger"]),
        "steps": [as_text(step) for step in definition["steps"]],
        "needs": dependency_names(definition["dependencies"]),
        "missing": _with_missing([found])[0][1],
        "page": paginate(request, visible_outcomes(request.caller, found), "-created_at"),
    }
    return render(request, "console/knowledge/skill.html", context)


@page(Role.EDITOR, FORM)
def import_skills(request: ConsoleRequest) -> HttpResponse:
    form = ImportForm(posted(request), request.FILES or None)
    if form.is_valid():
        with refusals_on(form):
            file = form.cleaned_data["file"]
            drafts = read_skills(file.read(MAX_BYTES + 1), file.name)
            changed = sum(each.changed for each in save_skills(request.caller, form.cleaned_data["agent_id"], drafts))
            counts = {"read": len(drafts), "changed": changed}
            messages.success(request, _("Skills read: %(read)d. New or changed: %(changed)d.") % counts)
            return redirect(url_for(request, "skills"))
    intro = _("A skill whose name the agent has already becomes its next version.")
    cancel = url_for(request, "skills")
    return form_page(request, form, title=_("Import skills"), intro=intro, button=_("Import skills"), cancel=cancel)


@page(Role.EDITOR, FORM)
def delete(request: ConsoleRequest, skill_id: UUID) -> HttpResponse:
    found, form = get_skill(request.caller, skill_id), Confirmation(posted(request))
    if form.is_valid():
        delete_skill(request.caller, skill_id)
        return redirect(url_for(request, "skills"))
    title, intro = _("Delete the skill"), _("Its versions and outcomes go with it. Its lessons stay, as memories.")
    cancel = url_for(request, "skill", skill_id)
    return form_page(
        request, form, title=title, intro=intro, quote=found.name, button=title, danger=True, cancel=cancel
    )


@page(Role.AUDITOR)
def know_how(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    agent = _open_agent(request, subject_id)
    found = paginate(request, visible_skills(request.caller, agent.external_id), "-created_at")
    context = {"person": agent, "page": found, "rows": _with_missing(found.rows)}
    environment = get_environment(request.caller, agent.external_id or "")
    return render(request, "console/knowledge/know_how.html", context | {"environment": environment})


@page(Role.EDITOR, FORM)
def edit_environment(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    agent_id, done = _open_agent(request, subject_id).external_id or "", url_for(request, "know_how", subject_id)
    stored = get_environment(request.caller, agent_id) or Environment(version=0)
    text = EnvironmentForm.base_fields["environment"].prepare_value(stored.environment)
    if request.method != "POST" and mask(text, revealed=is_revealed(request)) != text:
        messages.warning(request, _("The environment holds personal data. Reveal it first, then edit it."))
        return redirect(done)
    form = EnvironmentForm(posted(request), initial={"environment": stored.environment, "version": stored.version})
    if form.is_valid():
        with refusals_on(form):
            environment = form.cleaned_data["environment"] or {}
            if not isinstance(environment, dict):
                raise Invalid(f"environment: {_('Give a JSON object.')}")
            set_environment(request.caller, agent_id, environment, expected_version=form.cleaned_data["version"])
            return redirect(done)
    intro = _("Its system, tools and limits, as a JSON object. Context for this agent includes it.")
    return form_page(request, form, title=_("Environment"), intro=intro, button=_("Save"), cancel=done)


def _open_agent(request: ConsoleRequest, subject_id: UUID) -> Subject:
    agent = open_person(request.actor, subject_id, "know_how")
    if agent.kind != Subject.Kind.AGENT:
        raise NotFound("There is no such agent.")
    return agent
