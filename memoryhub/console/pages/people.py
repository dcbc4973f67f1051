"""People: who they are, what is remembered of them and when, and their conversations. Each look is audited."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django import forms
from django.contrib.postgres.expressions import ArraySubquery
from django.db.models import OuterRef, Prefetch, Subquery
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from memories.conversations.listing import session_overviews
from memories.conversations.state import read_state
from memories.models import Memory, Message, Session, Status, Subject
from memories.models.decisions import Decision
from memories.store.access import owned_memories
from memories.visibility.rule import hidden_spans
from memoryhub.console.access import ConsoleRequest, page
from memoryhub.console.forms import DayField, end_of, search_text
from memoryhub.console.lookups import open_person, people
from memoryhub.console.timeline import standing_at
from memoryhub.paging import paginate
from tenants.lookup import first_or_404
from tenants.models import Role

COUNTED = 100
MESSAGES = 50


class AsOfForm(forms.Form):
    as_of = DayField(label=_("As it stood at the end of"), required=False)


@page(Role.AUDITOR)
def people_list(request: ConsoleRequest) -> HttpResponse:
    kind = Subject.Kind.AGENT if request.GET.get("kind") == "agent" else Subject.Kind.USER
    text = search_text(request)
    found = paginate(request, people(text).filter(kind=kind), "-created_at")
    context = {"page": found, "people": _with_counts(found.rows), "kind": kind, "text": text, "counted": COUNTED}
    return render(request, "console/people/list.html", context)


def _with_counts(subjects: Sequence[Subject]) -> Any:
    """Counting stops at `COUNTED`, so that a person with many memories does not slow the list."""
    memories = Memory.objects.filter(owner=OuterRef("id"))
    sessions = Session.objects.filter(owner=OuterRef("id"))
    counted = Subject.objects.filter(id__in=[subject.id for subject in subjects]).annotate(
        active=ArraySubquery(memories.filter(status=Status.ACTIVE).values("version")[:COUNTED]),
        talks=ArraySubquery(sessions.values("last_position")[:COUNTED]),
        latest=Subquery(memories.order_by("-created_at").values("created_at")[:1]),
    )
    return counted.order_by("-created_at", "-id")


@page(Role.AUDITOR)
def timeline(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    person, form = open_person(request.actor, subject_id, "timeline"), AsOfForm(request.GET)
    day = form.cleaned_data["as_of"] if form.is_valid() else None
    memories = owned_memories(request.caller).filter(owner=person)
    found = paginate(request, standing_at(memories, end_of(day)) if day else memories, "-valid_from")
    return render(request, "console/people/timeline.html", {"person": person, "form": form, "day": day, "page": found})


@page(Role.AUDITOR)
def sessions(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    person = open_person(request.actor, subject_id, "sessions")
    found = paginate(request, person.sessions.select_related("agent"), "-created_at")
    context = {"person": person, "page": found, "overviews": session_overviews(found.rows)}
    return render(request, "console/people/sessions.html", context)


@page(Role.AUDITOR)
def session(request: ConsoleRequest, subject_id: UUID, session_id: UUID) -> HttpResponse:
    person = open_person(request.actor, subject_id, "session")
    found = first_or_404(person.sessions.select_related("agent").filter(id=session_id), "There is no such session.")
    decisions = Prefetch("decisions", Decision.objects.order_by("start", "id"))
    said = Message.objects.filter(session=found).prefetch_related(decisions)
    first = request.GET.get("from", "")
    if first.isdecimal() and len(first) < 10 and int(first) > MESSAGES:
        said = said.filter(position__gte=int(first) - 1)
    turns = paginate(request, said, "position", MESSAGES)
    hidden = hidden_spans(message.id for message in turns.rows)
    context = {
        "person": person,
        "rows": [(message, hidden.get(message.id, ())) for message in turns.rows],
        "overview": session_overviews([found])[0],
        "state": read_state(found),
        "page": turns,
    }
    return render(request, "console/people/session.html", context)
