"""The audit log in plain language, with its check and its exports."""

import json
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import FileResponse, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from audit.export import export_lines
from audit.log import audited
from audit.models import Event
from memories.store.versions import verify_audit
from memoryhub.console.access import ACTION, ConsoleRequest, back, page
from memoryhub.console.actors import KINDS, key_name, name_actors
from memoryhub.console.events import SENTENCES, describe
from memoryhub.console.forms import DayField, end_of, start_of
from memoryhub.console.refusals import explain_failure
from memoryhub.console.spreadsheet import csv_download
from memoryhub.paging import paginate
from tenants.models import Role

CSV_FIELDS = ("seq", "at", "action", "actor_kind", "actor_id", "object_type", "object_id", "subject_id", "hash")
KEYS_OFFERED = 100


class EventFilters(forms.Form):
    actor = forms.CharField(label=_("Who"), required=False, widget=forms.Select)
    action = forms.CharField(label=_("Did what"), required=False, widget=forms.Select)
    object = forms.UUIDField(label=_("About (an id)"), required=False)
    since = DayField(label=_("First day"), required=False)
    until = DayField(label=_("Last day"), required=False)

    def offer_choices(self, request: ConsoleRequest) -> None:
        members = request.tenant.memberships.values_list("user_id", "user__email").order_by("user__email")
        actors = {f"staff:{user_id}": email for user_id, email in members}
        actors |= {f"key:{key.id}": key_name(key) for key in request.tenant.keys.order_by("-created_at")[:KEYS_OFFERED]}
        for name, known in (("actor", KINDS | actors), ("action", SENTENCES)):
            given = self.data.get(name, "")
            self.fields[name].widget.choices = list(({given: given} | {"": _("Any")} | known).items())

    def events(self) -> QuerySet[Event]:
        if not self.is_valid():
            return Event.objects.none()
        given = self.cleaned_data
        kind, _colon, actor_id = given["actor"].partition(":")
        conditions = {
            "actor_kind": kind,
            "actor_id": actor_id,
            "action": given["action"],
            "at__gte": given["since"] and start_of(given["since"]),
            "at__lte": given["until"] and end_of(given["until"]),
        }
        about = Q(object_id=str(given["object"])) | Q(subject_id=given["object"]) if given["object"] else Q()
        return Event.objects.filter(about, **{lookup: value for lookup, value in conditions.items() if value})


@page(Role.AUDITOR)
def events(request: ConsoleRequest) -> HttpResponse:
    filters = EventFilters(request.GET)
    filters.offer_choices(request)
    found = paginate(request, filters.events(), "-seq", 50)
    context = {
        "filters": filters,
        "page": found,
        "rows": describe(request, name_actors(found.rows)),
        "check": Event.objects.filter(action="audit.verified").last(),
    }
    return render(request, "console/audit.html", context)


@page(Role.AUDITOR, ACTION)
def verify(request: ConsoleRequest) -> HttpResponse:
    verdict = verify_audit()
    if not verdict.valid:
        messages.error(request, explain_failure("", verdict.problem or ""))
    with audited(request.actor) as log:
        log.add("audit.verified", valid=verdict.valid, events=verdict.events, broken_at=verdict.broken_at)
    return back(request)


@page(Role.AUDITOR, ACTION)
def export(request: ConsoleRequest) -> FileResponse:
    """The filtered rows as CSV, or the whole chain in the signed form that can be verified offline."""
    signed = "signed" in request.POST
    with audited(request.actor) as log:
        log.add("audit.exported", signed=signed)
    if not signed:
        return csv_download("audit.csv", (*CSV_FIELDS, "details"), _csv_rows(EventFilters(request.GET).events()))
    file = TemporaryFile()  # noqa: SIM115 (the response closes it)
    file.writelines(export_lines())
    file.seek(0)
    return FileResponse(file, as_attachment=True, filename="audit.jsonl", content_type="application/x-ndjson")


def _csv_rows(rows: QuerySet[Event]) -> Iterator[list[Any]]:
    for event in rows.iterator(2000):
        yield [*(getattr(event, name) for name in CSV_FIELDS), json.dumps(event.details)]
