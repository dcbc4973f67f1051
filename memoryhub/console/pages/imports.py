"""Uploading a file to import, and each import's progress and report."""

from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.models.imports import Import
from memories.models.subject import MAX_ID_LENGTH
from memories.store.access import Caller
from memories.transfer.importing import uploads
from memories.transfer.importing.report import all_failures, counts_of, show_failure
from memories.transfer.importing.request import ImportRequest
from memoryhub.console.access import ACTION, FORM, ConsoleRequest, back, has_role, page, url_for
from memoryhub.console.forms import form_page, posted, refusals_on
from memoryhub.console.import_words import KINDS, SKIP_REASONS, explain_reason, word_place
from memoryhub.console.spreadsheet import csv_download
from memoryhub.paging import paginate
from tenants.encryption import unsealed
from tenants.errors import Forbidden, Invalid, TooLarge
from tenants.models import Role, Scope

DATE_ORDERS = {
    "": _("Tell me if a date is ambiguous"),
    "dmy": _("Day first: 1 February"),
    "mdy": _("Month first: 2 January"),
}
ENCODINGS = {"": _("Detect it"), **{name: name for name in ("UTF-8", "UTF-16", "GB18030", "Big5", "Windows-1252")}}


class UploadForm(forms.Form):
    file = forms.FileField(
        label=_("File"),
        help_text=_(
            "A PDF, DOCX, HTML, Markdown or text document; CSV, TSV, XLSX, JSON or JSONL rows; "
            "or an export from ChatGPT, Claude, mem0 or memoryhub."
        ),
    )
    user_id = forms.CharField(
        label=_("Whose it is (user id)"),
        required=False,
        max_length=MAX_ID_LENGTH,
        help_text=_("For the rows that name no user."),
    )
    agent_id = forms.CharField(label=_("Agent id (optional)"), required=False, max_length=MAX_ID_LENGTH)
    team_id = forms.CharField(
        label=_("Share with a team (team id, optional)"), required=False, max_length=MAX_ID_LENGTH
    )
    date_order = forms.ChoiceField(label=_("How to read 01/02/2024"), choices=DATE_ORDERS, required=False)
    encoding = forms.ChoiceField(label=_("Encoding"), choices=ENCODINGS, required=False)
    shared = forms.BooleanField(label=_("Let every user recall these memories"), required=False)
    extract = forms.BooleanField(label=_("Learn memories from the conversations"), required=False, initial=True)
    dry_run = forms.BooleanField(label=_("Dry run: check the file and store nothing"), required=False)

    def import_request(self) -> ImportRequest:
        data = self.cleaned_data
        optional = ("user_id", "agent_id", "team_id", "date_order", "encoding")
        return ImportRequest(
            data["file"].name,
            access_scope="global" if data.get("shared") else None,
            extract=data["extract"],
            dry_run=data["dry_run"],
            **{name: data[name] for name in optional if data[name]},
        )


@page(Role.AUDITOR)
def imports(request: ConsoleRequest) -> HttpResponse:
    found = paginate(request, Import.objects.exclude(job_id=None), "-created_at")
    jobs = request.tenant.jobs.in_bulk([upload.job_id for upload in found.rows])
    rows = [(upload, unsealed(upload.sealed_name), counts_of(upload), jobs.get(upload.job_id)) for upload in found.rows]
    return render(request, "console/imports/list.html", {"page": found, "rows": rows})


@page(Role.EDITOR, FORM)
def new(request: ConsoleRequest) -> HttpResponse:
    form, caller = UploadForm(posted(request), request.FILES or None), request.caller
    if not has_role(request, Role.OWNER):
        # Restoring a tenant's export also sets teams and legal holds, which only an owner may.
        caller = Caller(request.actor, frozenset([Scope.READ.value, Scope.WRITE.value]))
        del form.fields["shared"]
    if form.is_valid():
        with refusals_on(form):
            try:
                upload = uploads.receive_upload(caller, form.cleaned_data["file"], form.import_request())
            except (Invalid, TooLarge, Forbidden) as refusal:
                if isinstance(refusal, Forbidden) and not form.cleaned_data["team_id"]:
                    raise
                field, _colon, reason = refusal.detail.partition(": ")
                form.add_error(field if field in form.fields else None, explain_reason(reason))
            else:
                uploads.start_import(request.actor, upload)
                return redirect(url_for(request, "import", upload.id))
    return form_page(request, form, title=_("Import a file"), button=_("Upload"), cancel=url_for(request, "imports"))


@page(Role.AUDITOR)
def report(request: ConsoleRequest, import_id: UUID) -> HttpResponse:
    upload = uploads.get_import(request.caller, import_id)
    counts, found = counts_of(upload), paginate(request, upload.failures.all(), "id")
    context = {
        "upload": upload,
        "name": unsealed(upload.sealed_name),
        "job": request.tenant.jobs.filter(id=upload.job_id).first() if upload.job_id else None,
        "counts": counts,
        "kinds": [(KINDS.get(kind, kind), count) for kind, count in counts["imported_by_kind"].items()],
        "skips": [(SKIP_REASONS.get(reason, reason), count) for reason, count in counts["skipped_by_reason"].items()],
        "page": found,
        "failures": [_worded(show_failure(failure)) for failure in found.rows],
    }
    return render(request, "console/imports/report.html", context)


@page(Role.EDITOR)
def failures(request: ConsoleRequest, import_id: UUID) -> FileResponse:
    rows = map(_worded, all_failures(uploads.get_import(request.caller, import_id)))
    return csv_download(
        f"import-{import_id}-failures.csv", [str(_("File")), str(_("Where")), str(_("Why it failed"))], rows
    )


@page(Role.EDITOR, ACTION)
def cancel(request: ConsoleRequest, import_id: UUID) -> HttpResponse:
    uploads.cancel_import(request.caller, import_id)
    messages.success(request, _("The import was stopped. What it had stored stays."))
    return back(request)


def _worded(failure: dict[str, str]) -> tuple[str, str, str]:
    return failure["file"] or "", word_place(failure["place"]), explain_reason(failure["reason"])
