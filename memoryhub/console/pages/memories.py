"""The memory list, its CSV export, adding a memory, and the search box at the top of every page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from audit.log import audited
from memories.models import Memory, Subject
from memories.store.access import owned_memories
from memories.store.create import create_memory
from memories.store.drafts import Draft
from memoryhub.console.access import ACTION, FORM, ConsoleRequest, page, url_for
from memoryhub.console.forms import form_page, posted, refusals_on, search_text
from memoryhub.console.looks import record_listing
from memoryhub.console.lookups import get_person, people
from memoryhub.console.masking import is_revealed, mask
from memoryhub.console.memory_filters import RELEVANCE, MemoryFilterForm, matching
from memoryhub.console.memory_forms import AddForm, split_tags
from memoryhub.console.spreadsheet import csv_download
from memoryhub.paging import bounded_count, paginate
from tenants.errors import Invalid
from tenants.models import Role

FOUND = 10
CSV_IDS = ("memory_id", "user_id", "agent_id", "tags")
CSV_FIELDS = (
    *("content", "memory_type", "status", "importance", "access_scope", "namespace", "key", "version"),
    *("valid_from", "valid_to", "created_at", "updated_at"),
)


@page(Role.AUDITOR)
def memories(request: ConsoleRequest) -> HttpResponse:
    filters = MemoryFilterForm(request.GET)
    rows = filters.memories(request.caller)
    person_id = filters.cleaned_data.get("person")
    found = paginate(request, rows, filters.order)
    record_listing(request, found.rows, searched=bool(filters.cleaned_data.get("q")))
    context = {
        "filters": filters,
        "page": found,
        "count": bounded_count(rows),
        "person": person_id and get_person(person_id),
    }
    return render(request, "console/memories/list.html", context)


@page(Role.AUDITOR, ACTION)
def export(request: ConsoleRequest) -> HttpResponseBase:
    """Masked, unless the list with the same filters has been revealed."""
    filters = MemoryFilterForm(request.GET)
    if not filters.is_valid():
        raise Invalid(str(_("Correct the filters first.")))
    rows = filters.memories(request.caller).order_by(filters.order)
    revealed = is_revealed(request, f"{url_for(request, 'memories')}?{request.GET.urlencode()}")
    fields = (*CSV_FIELDS, "similar") if filters.cleaned_data["q"] else CSV_FIELDS
    owners: Counter[UUID] = Counter()
    download = csv_download("memories.csv", CSV_IDS + fields, _csv_rows(rows, fields, revealed, owners))
    with audited(request.actor) as log:
        log.add("page.exported", page="memories", rows=owners.total(), revealed=revealed)
        for owner_id, count in owners.items():
            log.add("user.exported", owner_id, owner_id, rows=count, revealed=revealed)
    return download


def _csv_rows(
    rows: QuerySet[Memory], fields: Sequence[str], revealed: bool, owners: Counter[UUID]
) -> Iterator[list[object]]:
    """Counts each owner's rows in `owners`."""
    for memory in rows.iterator(1000):
        owners[memory.owner_id] += 1
        ids = [memory.id, memory.user_id, memory.agent and memory.agent.external_id, ", ".join(memory.entities)]
        values = [*ids, *(getattr(memory, name) for name in fields)]
        yield [mask(value, revealed=revealed) if isinstance(value, str) else value for value in values]


@page(Role.EDITOR, FORM)
def add(request: ConsoleRequest, subject_id: UUID | None = None) -> HttpResponse:
    form, owner = AddForm(posted(request)), get_person(subject_id) if subject_id else None
    if owner:
        del form.fields["user_id"], form.fields["agent_id"]
    if form.is_valid():
        with refusals_on(form):
            written = create_memory(request.caller, _draft(request, form, owner))
            messages.success(request, _("The memory was added.") if written.created else _("This was known already."))
            return redirect(url_for(request, "memory", written.memory.id))
    cancel = url_for(request, "person", owner.id) if owner else url_for(request, "memories")
    quote = owner and owner.external_id
    return form_page(request, form, title=_("Add a memory"), quote=quote, button=_("Add"), cancel=cancel)


def _draft(request: ConsoleRequest, form: AddForm, owner: Subject | None) -> Draft:
    fields: dict[str, Any] = form.cleaned_data | {"entities": split_tags(form.cleaned_data["entities"])}
    if owner:
        return Draft(owner=owner.id, agent=owner.id if owner.kind == Subject.Kind.AGENT else None, **fields)
    party = request.caller.party(fields.pop("user_id") or None, fields.pop("agent_id") or None)
    return Draft(owner=party.owner, agent=party.agent, **fields)


@page(Role.AUDITOR)
def search(request: ConsoleRequest) -> HttpResponse:
    text = search_text(request)
    found = list(matching(owned_memories(request.caller), text).order_by(RELEVANCE)[:FOUND]) if text else []
    record_listing(request, found, searched=True)
    context = {
        "text": text,
        "people": people(text).order_by("external_id")[:FOUND] if text else [],
        "memories": found,
    }
    return render(request, "console/search.html", context)
