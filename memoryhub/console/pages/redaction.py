"""Redacting a stretch of text, after a preview of every copy. The text travels in POST bodies, never in an address."""

import re
from dataclasses import dataclass
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from audit.log import audited
from memories.models import Subject
from memories.privacy import preview_redaction, redact, redact_everywhere
from memories.privacy.redaction import AROUND, MAX_LENGTH, MIN_LENGTH, Excerpt
from memories.store.access import get_memory
from memoryhub.console.access import FORM, ConsoleRequest, freshly_signed_in, has_role, page, url_for
from memoryhub.console.forms import TextField, posted, refusals_on
from memoryhub.console.lookups import get_person
from memoryhub.console.masking import DOTS
from memoryhub.console.pages.hidden import to_doubtful
from tenants.models import Role

_CUT_AT_START, _CUT_AT_END = re.compile(r"^[!-~]*(?: ?\d)*"), re.compile(r"(?:\d ?)*[!-~]*$")


class RedactionForm(forms.Form):
    text = TextField(
        label=_("Text to redact"), min_length=MIN_LENGTH, max_length=MAX_LENGTH, widget=forms.Textarea({"rows": 2})
    )
    everywhere = forms.BooleanField(label=_("Also in everyone else's memories and conversations"), required=False)


@dataclass(frozen=True)
class Place:
    excerpt: Excerpt
    text: str
    marks: list[tuple[int, int]]


@page(Role.EDITOR, FORM)
@freshly_signed_in
def from_memory(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    memory = get_memory(request.caller, memory_id)
    return _redaction(request, memory.owner, url_for(request, "memory", memory.id))


@page(Role.EDITOR, FORM)
@freshly_signed_in
def from_person(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    return _redaction(request, get_person(subject_id), url_for(request, "person", subject_id))


def _redaction(request: ConsoleRequest, person: Subject, origin: str) -> HttpResponse:
    form = RedactionForm(posted(request))
    if not has_role(request, Role.OWNER):
        del form.fields["everywhere"]
    context = {"form": form, "person": person, "cancel": origin}
    if form.is_valid():
        text, whose = form.cleaned_data["text"], None if form.cleaned_data.get("everywhere") else person
        with refusals_on(form):
            if "confirm" in request.POST:
                return _carry_out(request, whose, text, origin)
            preview = preview_redaction(whose, text)
            with audited(request.actor) as log:
                log.add("redaction.previewed", subject_id=whose.id if whose else None)
            # A row may hold the same passage in two fields, such as a message as sent and its text.
            places = {(each.excerpt.row_id, each.text): each for each in map(_place, preview.excerpts)}
            context |= {"preview": preview, "places": places.values(), "has_mask": DOTS in text}
    return render(request, "console/memories/redact.html", context)


def _carry_out(request: ConsoleRequest, person: Subject | None, text: str, origin: str) -> HttpResponse:
    if person is None:
        return redirect(url_for(request, "job", redact_everywhere(request.actor, text).id))
    done = redact(request.actor, person, text)
    messages.success(request, _("Redacted. Occurrences replaced: %(count)s.") % {"count": done.occurrences})
    return to_doubtful(request, done.doubtful, origin)


def _place(excerpt: Excerpt) -> Place:
    """An excerpt's ends may cut through a number or an address, which would then escape masking. They are dropped."""
    before = _CUT_AT_START.sub("…", excerpt.before, count=1) if len(excerpt.before) == AROUND else excerpt.before
    after = _CUT_AT_END.sub("…", excerpt.after, count=1) if len(excerpt.after) == AROUND else excerpt.after
    return Place(excerpt, before + excerpt.match + after, [(len(before), len(before) + len(excerpt.match))])
