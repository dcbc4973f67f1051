"""A person's profile, and correcting its fields."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.knowledge.profile import build_profile
from memories.knowledge.profile_fields import correct_fields, read_fields
from memoryhub.console.access import FORM, ConsoleRequest, page, url_for
from memoryhub.console.forms import TextField, form_page, posted, refusals_on
from memoryhub.console.knowledge.words import TOPICS
from memoryhub.console.lookups import open_person
from memoryhub.console.masking import is_revealed, mask
from tenants.models import Role


class FieldForm(forms.Form):
    values = TextField(
        required=False, help_text=_("One on each line. A line that you change or remove is no longer recalled.")
    )
    stamp = forms.CharField(widget=forms.HiddenInput)


@page(Role.AUDITOR)
def profile(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    person = open_person(request.actor, subject_id, "profile")
    topics = [(str(TOPICS.get(each.name, each.name)), each) for each in build_profile(request.caller, person, limit=20)]
    fields = [
        (each.shape, list(zip(each.values, each.memories, strict=True))) for each in read_fields(request.caller, person)
    ]
    return render(request, "console/knowledge/profile.html", {"person": person, "topics": topics, "fields": fields})


@page(Role.EDITOR, FORM)
def correct(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    person, done = open_person(request.actor, subject_id, "profile"), url_for(request, "person_profile", subject_id)
    name = request.GET.get("field", "")
    field = next((each for each in read_fields(request.caller, person) if each.shape.name == name), None)
    if field is None:
        return redirect(done)
    text = "\n".join(field.values)
    if request.method != "POST" and mask(text, revealed=is_revealed(request)) != text:
        messages.warning(request, _("This field holds personal data. Reveal it first, then edit it."))
        return redirect(done)
    form = FieldForm(posted(request), initial={"values": text, "stamp": field.stamp})
    form.fields["values"].label = field.shape.label
    if form.is_valid():
        with refusals_on(form):
            values, stamp = form.cleaned_data["values"].split("\n"), form.cleaned_data["stamp"]
            correct_fields(request.caller, person.id, {name: values}, stamps={name: stamp})
            messages.success(request, _("Saved."))
            return redirect(done)
    title = _("Correct the profile")
    return form_page(request, form, title=title, intro=field.shape.description, button=_("Save"), cancel=done)
