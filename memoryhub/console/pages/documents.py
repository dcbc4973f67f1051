"""The documents that agents draw on, and each one's passages."""

from uuid import UUID

from django.contrib import messages
from django.db.models import Case, IntegerField, When
from django.db.models.fields.json import KT
from django.db.models.functions import Cast
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from memories.knowledge.documents import get_document, readable_documents
from memories.privacy.documents import erase_document
from memories.store.access import owned_memories
from memoryhub.console.access import FORM, ConsoleRequest, freshly_signed_in, page, url_for
from memoryhub.console.forms import Confirmation, form_page, posted, refusals_on
from memoryhub.console.looks import record_listing
from memoryhub.paging import paginate
from tenants.models import Role


@page(Role.AUDITOR)
def documents(request: ConsoleRequest) -> HttpResponse:
    found = paginate(request, readable_documents(request.caller), "-created_at")
    return render(request, "console/documents/list.html", {"page": found})


@page(Role.AUDITOR)
def document(request: ConsoleRequest, document_id: UUID) -> HttpResponse:
    found = get_document(request.caller, document_id)
    current = owned_memories(request.caller).current().filter(document=found)
    # Staff can edit a passage's metadata, so its page may be missing or be no number.
    number = Case(
        When(metadata__page__regex=r"^[0-9]{1,9}$", then=Cast(KT("metadata__page"), IntegerField())), default=0
    )
    passages = paginate(request, current.annotate(page_number=number), "page_number", then="created_at")
    record_listing(request, passages.rows)
    return render(request, "console/documents/document.html", {"document": found, "page": passages})


@page(Role.OWNER, FORM)
@freshly_signed_in
def erase(request: ConsoleRequest, document_id: UUID) -> HttpResponse:
    found, form = get_document(request.caller, document_id), Confirmation(posted(request))
    if form.is_valid():
        with refusals_on(form):
            erase_document(request.caller, found.id)
            messages.success(request, _("The document was erased."))
            return redirect(url_for(request, "documents"))
    return form_page(
        request,
        form,
        title=_("Erase this document"),
        intro=_("The passages of all its versions are destroyed, with all that was derived from them."),
        quote=found.name,
        button=_("Erase for good"),
        danger=True,
        cancel=url_for(request, "document", found.id),
    )
