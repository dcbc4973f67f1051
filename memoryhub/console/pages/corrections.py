"""Putting one memory right: edit, revert, delete, restore and erase."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.models import Memory, Review, Status, Version
from memories.privacy import erase_memory
from memories.store.access import get_memory
from memories.store.edit import edit_memory, revert_memory
from memories.store.lifecycle import delete_memory, restore_memory
from memories.store.reviews import open_reviews, settle_review
from memoryhub.console.access import ACTION, FORM, ConsoleRequest, freshly_signed_in, page, url_for
from memoryhub.console.actors import name_actors
from memoryhub.console.forms import Confirmation, form_page, posted, refusals_on
from memoryhub.console.looks import record_view
from memoryhub.console.masking import holds_personal_data, is_revealed
from memoryhub.console.memory_forms import EditForm, ReasonForm
from memoryhub.console.pages.hidden import to_doubtful
from memoryhub.console.pages.memory import change_between
from tenants.errors import Invalid, StaleVersion
from tenants.models import Role

RESTORED: dict[str, Any] = {
    Status.ACTIVE: _("The memory is active again."),
    Status.QUARANTINED: _("The memory is out of the trash, and waits in the review queue as it did before."),
    Status.SUPERSEDED: _("The memory is out of the trash. A newer one had replaced it, so it is not recalled."),
}


class RevertForm(forms.Form):
    number = forms.IntegerField()
    version = forms.IntegerField()


@page(Role.EDITOR, FORM)
def edit(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    memory = get_memory(request.caller, memory_id)
    if request.method != "POST":
        record_view(request, memory)
    base = _base_version(request, memory)
    form = EditForm(posted(request), base)
    if form.is_valid():
        if "redraw" in request.POST:
            return _conflict(request, memory, base)
        with refusals_on(form):
            try:
                return _save(request, memory, form)
            except StaleVersion:
                return _conflict(request, get_memory(request.caller, memory_id), base)
    # A form can't hold masked text: saving it would store the mask.
    locked = not form.is_bound and not is_revealed(request) and holds_personal_data(form.initial.values())
    return render(request, "console/memories/edit.html", {"memory": memory, "form": form, "locked": locked})


def _base_version(request: ConsoleRequest, memory: Memory) -> Version:
    given = request.POST.get("base", "")
    number = int(given) if given.isdecimal() and len(given) < 10 else memory.version
    return memory.versions.filter(number=number).first() or memory.versions.latest("number")


def _save(request: ConsoleRequest, memory: Memory, form: EditForm) -> HttpResponse:
    reason, seen = form.cleaned_data["reason"], form.cleaned_data["version"]
    edited = edit_memory(request.caller, memory.id, form.changes(), reason, expected_version=seen)
    changed = edited.memory.version != seen
    if edited.memory.content != memory.content:
        for review in open_reviews().filter(kind=Review.Kind.REPORTED, memory=memory):
            settle_review(request.caller, review.id, Review.Outcome.KEEP)
    messages.success(
        request, _("Saved. The agent gets the new version from now on.") if changed else _("Nothing changed.")
    )
    if memory.summary and not edited.memory.summary and "summary" not in form.changed_data:
        messages.info(request, _("Its summary described the old text, so it was removed."))
    if edited.masked:
        messages.warning(request, _("Personal data in it was masked, as this tenant's policy asks."))
    return redirect(url_for(request, "memory", memory.id))


def _conflict(request: ConsoleRequest, memory: Memory, base: Version) -> HttpResponse:
    """Show both changes. Saving from here is done in knowledge of the other."""
    [latest] = name_actors([memory.versions.latest("number")])
    data = request.POST.copy()
    data["version"] = str(latest.number)
    form = EditForm(data, base)
    form.full_clean()
    changes = form.changes()
    mine = change_between(base, Version(content=changes.pop("content", base.content), snapshot=base.snapshot | changes))
    context = {"memory": memory, "form": form, "theirs": change_between(base, latest), "mine": mine}
    return render(request, "console/memories/edit.html", context, status=409)


@page(Role.EDITOR, ACTION)
def revert(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    memory, form = get_memory(request.caller, memory_id), RevertForm(request.POST)
    if not form.is_valid():
        raise Invalid("number: give the version to go back to, and the current one.")
    number = form.cleaned_data["number"]
    revert_memory(request.caller, memory.id, number, expected_version=form.cleaned_data["version"])
    messages.success(request, _("The memory says what version %(number)s said.") % {"number": number})
    return redirect(url_for(request, "memory", memory.id))


@page(Role.EDITOR, FORM)
def delete(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    memory, form = get_memory(request.caller, memory_id), ReasonForm(posted(request))
    address = url_for(request, "memory", memory.id)
    if form.is_valid():
        with refusals_on(form):
            delete_memory(request.caller, memory.id, form.cleaned_data["reason"])
            messages.success(request, _("The memory is in the trash."))
            return redirect(address)
    record_view(request, memory)
    return form_page(
        request,
        form,
        title=_("Delete this memory"),
        intro=_("The agent stops recalling it at once. You can restore it until the trash is emptied."),
        quote=memory.content,
        button=_("Delete"),
        danger=True,
        cancel=address,
    )


@page(Role.EDITOR, ACTION)
def restore(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    messages.success(request, RESTORED[restore_memory(request.caller, memory_id).status])
    return redirect(url_for(request, "memory", memory_id))


@page(Role.OWNER, FORM)
@freshly_signed_in
def erase(request: ConsoleRequest, memory_id: UUID) -> HttpResponse:
    memory, form = get_memory(request.caller, memory_id), Confirmation(posted(request))
    if form.is_valid():
        with refusals_on(form):
            erased = erase_memory(request.actor, memory)
            messages.success(request, _("The memory was erased."))
            return to_doubtful(request, erased.doubtful, url_for(request, "memories"))
    record_view(request, memory)
    return form_page(
        request,
        form,
        title=_("Erase this memory"),
        intro=_("Every version is destroyed, with the passage that it came from and all that was derived from it."),
        quote=memory.content,
        button=_("Erase for good"),
        danger=True,
        cancel=url_for(request, "memory", memory.id),
    )
