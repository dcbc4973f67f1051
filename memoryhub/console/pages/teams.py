"""Teams: who is in each, and what it shares."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.models import Subject
from memories.models.subject import MAX_ID_LENGTH
from memories.store.access import owned_memories
from memories.store.teams import add_members, all_teams, remove_members
from memoryhub.console.access import ACTION, FORM, ConsoleRequest, page, url_for
from memoryhub.console.forms import TextField, form_page, posted, refusals_on
from memoryhub.console.lookups import get_person
from memoryhub.paging import bounded_count, paginate
from tenants.lookup import first_or_404
from tenants.models import Role

NEWEST = 15


class MembersForm(forms.Form):
    team_id = forms.CharField(label=_("Team id"), max_length=MAX_ID_LENGTH)
    user_ids = TextField(label=_("User ids"), required=False, help_text=_("One on each line."))


@page(Role.AUDITOR)
def teams(request: ConsoleRequest) -> HttpResponse:
    return render(request, "console/knowledge/teams.html", {"page": paginate(request, all_teams(), "-created_at")})


@page(Role.AUDITOR)
def team(request: ConsoleRequest, team_id: UUID) -> HttpResponse:
    found = _team(team_id)
    members = paginate(request, found.members.filter(user__erased_at=None).select_related("user"), "created_at")
    shared = owned_memories(request.caller).current().filter(audience=found)
    context = {"team": found, "page": members, "memories": shared.order_by("-created_at")[:NEWEST]}
    return render(request, "console/knowledge/team.html", context | {"count": bounded_count(shared)})


@page(Role.OWNER, FORM)
def add(request: ConsoleRequest, team_id: UUID | None = None) -> HttpResponse:
    known = _team(team_id) if team_id else None
    form = MembersForm(posted(request))
    if known:
        del form.fields["team_id"]
    if form.is_valid():
        with refusals_on(form):
            user_ids = filter(None, map(str.strip, form.cleaned_data["user_ids"].split("\n")))
            name = (known and known.external_id) or form.cleaned_data["team_id"]
            return redirect(url_for(request, "team", add_members(request.caller, name, user_ids).id))
    return form_page(
        request,
        form,
        title=_("Add members") if known else _("New team"),
        intro=_("Members recall all that is shared with the team, and may share with it."),
        button=_("Save"),
        cancel=url_for(request, "team", team_id) if known else url_for(request, "teams"),
    )


@page(Role.OWNER, ACTION)
def remove(request: ConsoleRequest, team_id: UUID, subject_id: UUID) -> HttpResponse:
    remove_members(request.caller, _team(team_id).external_id or "", [get_person(subject_id).external_id or ""])
    messages.success(request, _("Removed. They no longer recall the team's memories."))
    return redirect(url_for(request, "team", team_id))


def _team(team_id: UUID) -> Subject:
    return first_or_404(all_teams().filter(id=team_id), "There is no such team.")
