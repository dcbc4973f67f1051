"""Passages of messages that are hidden from agents, for staff to release or to cut for good."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.models.subject import MAX_ID_LENGTH
from memories.models.withdrawal import HiddenPassage
from memories.privacy.items import cut_hidden
from memories.visibility.review import get_passage, passages_for, release_passage
from memoryhub.console.access import ACTION, FORM, ConsoleRequest, back, freshly_signed_in, page, url_for
from memoryhub.console.forms import Confirmation, posted, refusals_on
from memoryhub.console.looks import record_listing
from memoryhub.console.lookups import get_person
from memoryhub.console.vocabulary import PASSAGE_KINDS
from memoryhub.paging import bounded_count, paginate
from tenants.models import Role


class PassageFilters(forms.Form):
    kind = forms.ChoiceField(label=_("Kind"), required=False, choices={**PASSAGE_KINDS, "any": _("Any")})
    user_id = forms.CharField(label=_("User id"), required=False, max_length=MAX_ID_LENGTH)
    person = forms.UUIDField(required=False, widget=forms.HiddenInput)

    def lookups(self) -> dict[str, Any]:
        if not self.is_valid():
            return {"pk__in": []}
        given, kind = self.cleaned_data, self.cleaned_data["kind"] or HiddenPassage.Kind.DOUBTFUL
        whose = {"owner__external_id": given["user_id"], "owner": given["person"]}
        kinds = list(PASSAGE_KINDS) if kind == "any" else [kind]
        return {"kind__in": kinds, **{lookup: value for lookup, value in whose.items() if value}}


@page(Role.AUDITOR)
def hidden(request: ConsoleRequest) -> HttpResponse:
    filters = PassageFilters(request.GET)
    rows = passages_for(request.caller).filter(**filters.lookups())
    loaded = rows.select_related("owner", "withdrawal", "message").defer("message__payload", "withdrawal__clues")
    found, person_id = paginate(request, loaded, "-created_at"), filters.cleaned_data.get("person")
    record_listing(request, found.rows)
    context = {
        "filters": filters,
        "page": found,
        "count": bounded_count(rows),
        "person": person_id and get_person(person_id),
    }
    return render(request, "console/hidden/list.html", context)


@page(Role.EDITOR, ACTION)
def release(request: ConsoleRequest, passage_id: UUID) -> HttpResponse:
    release_passage(request.caller, passage_id)
    messages.success(request, _("The passage was released."))
    return back(request)


@page(Role.OWNER, FORM)
@freshly_signed_in
def cut(request: ConsoleRequest, passage_id: UUID) -> HttpResponse:
    passage, form = get_passage(request.caller, passage_id), Confirmation(posted(request))
    listed = url_for(request, "hidden", **request.GET.dict())
    if form.is_valid():
        with refusals_on(form):
            cut_hidden(request.actor, passage)
            messages.success(request, _("The passage was cut."))
            return redirect(listed)
    record_listing(request, [passage])
    context = {"form": form, "passage": passage, "cancel": listed}
    return render(request, "console/hidden/cut.html", context)


def to_doubtful(request: ConsoleRequest, doubtful: Sequence[HiddenPassage], otherwise: str) -> HttpResponse:
    """After an erasure or a redaction: lead to the passages that it left hidden, if there are any."""
    if not doubtful:
        return redirect(otherwise)
    left = _("Passages that may repeat it were hidden, and are still stored: %(count)s. Cut or release each.")
    messages.warning(request, left % {"count": len(doubtful)})
    owner_id, *others = {passage.owner_id for passage in doubtful}
    return redirect(url_for(request, "hidden") if others else url_for(request, "hidden", person=owner_id))
