"""A person's rights: pause, hold, export, portal link and erasure; and the requests' progress and receipts."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import FileResponse, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.models.privacy import Erasure, Export
from memories.privacy import create_portal_link, erase_person, open_export, restrict, start_export
from memories.privacy.person import MAX_REFERENCE
from memories.privacy.portal import LINK_LIFE
from memories.privacy.restrictions import due_erasures, held_erasures, withdraw_erasure
from memoryhub.console.access import ACTION, FORM, ConsoleRequest, back, freshly_signed_in, page, url_for
from memoryhub.console.forms import Confirmation, form_page, posted, refusals_on
from memoryhub.console.lookups import get_person
from memoryhub.console.pages.secret import show_secret
from memoryhub.console.vocabulary import RECEIPT_LIMITS
from memoryhub.links import public_url
from memoryhub.paging import paginate
from tenants.errors import NotFound
from tenants.lookup import first_or_404
from tenants.models import Role


class ErasureForm(Confirmation):
    reference = forms.CharField(
        label=_("Reference (optional)"),
        required=False,
        max_length=MAX_REFERENCE,
        help_text=_("Such as a ticket's number. The receipt quotes it and is kept, so put no personal data here."),
    )
    field_order = ["reference"]


@page(Role.AUDITOR)
def erasures(request: ConsoleRequest) -> HttpResponse:
    found = paginate(request, Erasure.objects.all(), "-created_at")
    held = held_erasures().order_by("subject__hold", "created_at")
    context = {"page": found, "rows": _with_jobs(request, found.rows), "held": held}
    return render(request, "console/privacy/erasures.html", context)


@page(Role.AUDITOR)
def exports(request: ConsoleRequest) -> HttpResponse:
    found = paginate(request, Export.objects.select_related("subject"), "-created_at")
    return render(request, "console/privacy/exports.html", {"page": found, "rows": _with_jobs(request, found.rows)})


def _with_jobs(request: ConsoleRequest, rows: Sequence[Erasure | Export]) -> list[tuple[Any, Any]]:
    jobs = request.tenant.jobs.in_bulk([row.job_id for row in rows if row.job_id])
    return [(row, jobs.get(row.job_id)) for row in rows]


@page(Role.AUDITOR)
def receipt(request: ConsoleRequest, erasure_id: UUID) -> HttpResponse:
    erasure = Erasure.objects.filter(id=erasure_id).first()
    if erasure is None or erasure.receipt is None:
        raise NotFound("There is no such receipt.")
    if "download" not in request.GET:
        removed = [(kind, count) for kind, count in erasure.receipt["removed"].items() if count]
        limits = [RECEIPT_LIMITS.get(name, words) for name, words in erasure.receipt["limits"].items()]
        context = {"erasure": erasure, "removed": sorted(removed), "limits": limits}
        return render(request, "console/privacy/receipt.html", context)
    headers = {"Content-Disposition": f'attachment; filename="receipt-{erasure.id}.json"'}
    return JsonResponse(erasure.receipt, headers=headers, json_dumps_params={"indent": 2, "ensure_ascii": False})


@page(Role.OWNER, ACTION)
def download(request: ConsoleRequest, export_id: UUID) -> FileResponse:
    export = first_or_404(Export.objects.filter(id=export_id), "There is no such export.")
    return FileResponse(open_export(request.actor, export), as_attachment=True, filename=f"export-{export.id}.zip")


@page(Role.OWNER, ACTION)
def restrictions(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    changes = {name: request.POST[name] == "yes" for name in ("paused", "hold") if name in request.POST}
    restrict(request.actor, get_person(subject_id), **changes)
    messages.success(request, _("Saved."))
    if "hold" in changes and due_erasures().filter(subject=subject_id).exists():
        messages.warning(request, _("This person's erasure was waiting for the hold. You can carry it out now."))
        return redirect(url_for(request, "privacy"))
    return back(request)


@page(Role.OWNER, FORM)
def withdraw(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    person, listed = get_person(subject_id), url_for(request, "privacy")
    if request.method == "POST":
        withdraw_erasure(request.actor, person)
        return redirect(listed)
    return form_page(
        request,
        forms.Form(),
        title=_("Withdraw this request for erasure"),
        intro=_("Do this only if the person no longer wants it. Their data stays, and so does a pause."),
        quote=person.external_id,
        button=_("Withdraw"),
        cancel=listed,
    )


@page(Role.OWNER, ACTION)
def export(request: ConsoleRequest, subject_id: UUID | None = None) -> HttpResponse:
    start_export(request.actor, get_person(subject_id) if subject_id else None)
    return redirect(url_for(request, "privacy_exports"))


@page(Role.OWNER, ACTION)
@freshly_signed_in
def portal_link(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    link = create_portal_link(request.actor, get_person(subject_id))
    intro = _("Whoever opens it can read and erase this person's data. It works once, within %(minutes)s minutes.")
    return show_secret(
        request,
        public_url(request, link.path),
        title=_("Portal link"),
        intro=intro % {"minutes": LINK_LIFE.seconds // 60},
        done=url_for(request, "person", subject_id),
    )


@page(Role.OWNER, FORM)
@freshly_signed_in
def erase(request: ConsoleRequest, subject_id: UUID) -> HttpResponse:
    person = get_person(subject_id)
    asked = held_erasures().filter(subject=person).first()
    form = ErasureForm(posted(request), initial={"reference": asked.reference if asked else ""})
    if form.is_valid():
        with refusals_on(form):
            erase_person(request.actor, person, form.cleaned_data["reference"])
            messages.success(
                request, _("Nothing of theirs can be read now. The receipt appears here when all is removed.")
            )
            return redirect(url_for(request, "privacy"))
    return form_page(
        request,
        form,
        title=_("Erase this person"),
        intro=_("Their memories, conversations, keys and id are destroyed, and you get a signed receipt."),
        quote=person.external_id,
        button=_("Erase for good"),
        danger=True,
        cancel=url_for(request, "person", person.id),
    )
