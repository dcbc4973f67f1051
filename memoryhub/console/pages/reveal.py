"""Revealing, and hiding again, the personal data on a page."""

from urllib.parse import urlsplit

from django.http import HttpResponse, HttpResponseRedirect
from django.urls import Resolver404, ResolverMatch, resolve

from audit.log import audited
from memories.store.access import get_memory
from memoryhub.console.access import ACTION, ConsoleRequest, page, url_for
from memoryhub.console.lookups import get_person
from memoryhub.console.masking import reveal_key, set_revealed
from tenants.errors import NotFound
from tenants.models import Role


@page(Role.AUDITOR, ACTION)
def reveal(request: ConsoleRequest) -> HttpResponse:
    address, revealed = request.POST.get("address", ""), "hide" not in request.POST
    target = _page_at(request, address)
    if revealed:
        _record(request, target)
    set_revealed(request, reveal_key(target.kwargs, address), revealed)
    return HttpResponseRedirect(address)


def _page_at(request: ConsoleRequest, address: str) -> ResolverMatch:
    try:
        if address.startswith(url_for(request, "overview")) and address.isprintable():
            return resolve(urlsplit(address).path)
    except Resolver404:
        pass
    raise NotFound("There is no such page.")


def _record(request: ConsoleRequest, target: ResolverMatch) -> None:
    with audited(request.actor) as log:
        if "memory_id" in target.kwargs:
            memory = get_memory(request.caller, target.kwargs["memory_id"])
            log.add("memory.revealed", memory.id, memory.owner_id)
        elif "subject_id" in target.kwargs:
            person = get_person(target.kwargs["subject_id"])
            log.add("user.revealed", person.id, person.id)
        else:
            log.add("page.revealed", page=target.url_name)
