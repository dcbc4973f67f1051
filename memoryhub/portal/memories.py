"""What is remembered: the list, one memory with where it came from, and correcting or forgetting it."""

from datetime import datetime, timedelta
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from memories.models import Memory, Status
from memories.privacy import erase_memory
from memories.privacy.policy import Retention
from memories.recall import search_memories
from memories.store.access import get_owned_memory, owned_memories
from memories.store.edit import edit_memory
from memoryhub.paging import paginate
from memoryhub.portal.access import Visit, explain, show, visitor_page
from tenants.errors import NotFound, Refusal

PAGE = 25
MAX_QUERY = 200
MAX_SOURCES = 20


def done(page: str, what: str, *args: object) -> HttpResponse:
    """Go on to a page that says what was done."""
    return redirect(f"{reverse(f'portal:{page}', args=args)}?done={what}")


@visitor_page
def memory_list(request: HttpRequest, visit: Visit) -> HttpResponse:
    """A search is posted, so that its words stay out of the browser's history and of proxies' logs."""
    memories = owned_memories(visit.caller).order_by("-created_at", "id")
    query = request.POST.get("q", "").replace("\0", "").strip()[:MAX_QUERY]
    if not query:
        pages = paginate(request, memories, "-created_at", PAGE)
        return show(request, visit, "memories", items=pages.rows, pages=pages)
    literal = list(memories.filter(content__icontains=query)[: 2 * PAGE])
    ranked = search_memories(memories, query, limit=PAGE)
    alike = memories.exclude(id__in=[memory.id for memory in literal]).in_bulk(ranked)
    return show(request, visit, "memories", query=query, items=literal + [alike[id] for id in ranked if id in alike])


@visitor_page
def memory_page(request: HttpRequest, visit: Visit, memory_id: UUID) -> HttpResponse:
    draft, problem, status = request.POST.get("content"), None, 200
    if draft is not None:
        version = request.POST.get("version", "")
        expected = int(version) if version.isdecimal() and len(version) < 10 else None
        try:
            content = draft.replace("\r\n", "\n").strip()
            edited = edit_memory(visit.caller, memory_id, {"content": content}, expected_version=expected)
            return done("memory", "masked" if edited.masked else "corrected", memory_id)
        except NotFound:
            raise
        except Refusal as refusal:
            problem, status = explain(refusal), refusal.status
    memory = get_owned_memory(visit.caller, memory_id)
    sources = memory.sources.filter(message__owner=visit.person).select_related("message")
    quotes = [
        {"message": source.message, "text": source.message.text[source.start : source.end] or source.message.text}
        for source in sources.order_by("message__created_at")[:MAX_SOURCES]
        if source.message
    ]
    earlier = memory.versions.exclude(content=memory.content).order_by("-number").values_list("content", flat=True)
    context = {"memory": memory, "quotes": quotes, "earlier": list(dict.fromkeys(earlier[:MAX_SOURCES]))}
    return show(
        request, visit, "memory", status, deleted_on=_deleted_on(memory), draft=draft, problem=problem, **context
    )


def _deleted_on(memory: Memory) -> datetime | None:
    if memory.status != Status.DELETED or memory.deleted_at is None:
        return None
    return memory.deleted_at + timedelta(days=Retention.current().trash_days)


@visitor_page
def forget(request: HttpRequest, visit: Visit, memory_id: UUID) -> HttpResponse:
    memory = get_owned_memory(visit.caller, memory_id)
    if request.method != "POST":
        return show(request, visit, "forget", memory=memory)
    erase_memory(visit.actor, memory)
    return done("memories", "forgotten")
