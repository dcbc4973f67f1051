"""What is remembered: the list, one memory with where it came from, and correcting or forgetting it."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.http import HttpRequest, HttpResponse

from memories.models import Memory, Status
from memories.privacy import erase_memory
from memories.privacy.policy import Retention
from memories.recall import search_memories
from memories.store.access import get_owned_memory, owned_memories
from memories.store.edit import edit_memory, outdated_by
from memories.store.fields import MAX_CONTENT
from memories.text.entities.lost import without_lost
from memoryhub import sealed
from memoryhub.paging import paginate
from memoryhub.portal.access import Visit, explain, show, visitor_page
from tenants.errors import NotFound, Refusal

PAGE = 25
MAX_QUERY = 200
MAX_SOURCES = 20
MAX_DRAFT = 2 * MAX_CONTENT


@visitor_page
def memory_list(request: HttpRequest, visit: Visit) -> HttpResponse:
    """A search is posted and comes back sealed, so its words stay out of histories and proxies' logs."""
    if request.method == "POST":
        words = request.POST.get("q", "").replace("\0", "").strip()[:MAX_QUERY]
        return visit.go_to("memories", search=sealed.seal(words, visit.token))
    memories = owned_memories(visit.caller).order_by("-created_at", "id")
    query = sealed.unseal(request.GET.get("search", ""), visit.token)
    if not query:
        pages = paginate(request, memories, "-created_at", PAGE)
        return show(request, visit, "memories", items=pages.rows, pages=pages)
    literal = list(memories.filter(Q(content__icontains=query) | Q(summary__icontains=query))[: 2 * PAGE])
    ranked = search_memories(memories, query, limit=PAGE)
    alike = memories.exclude(id__in=[memory.id for memory in literal]).in_bulk(ranked)
    return show(request, visit, "memories", query=query, items=literal + [alike[id] for id in ranked if id in alike])


@visitor_page
def memory_page(request: HttpRequest, visit: Visit, memory_id: UUID) -> HttpResponse:
    memory = get_owned_memory(visit.caller, memory_id)
    if "content" in request.POST:
        return _correct(request, visit, memory)
    sources = memory.sources.filter(message__owner=visit.person).select_related("message")
    quotes = [
        {"message": source.message, "text": source.of(source.message.text) or source.message.text}
        for source in sources.order_by("message__created_at")[:MAX_SOURCES]
        if source.message
    ]
    earlier = memory.versions.exclude(content=memory.content).order_by("-number").values_list("content", flat=True)
    context = {"memory": memory, "quotes": quotes, "earlier": list(dict.fromkeys(earlier[:MAX_SOURCES]))}
    refused = sealed.take(f"{visit.token}:{memory.id}") or {}
    return show(request, visit, "memory", 200, deleted_on=_deleted_on(memory), **context, **refused)


def _correct(request: HttpRequest, visit: Visit, memory: Memory) -> HttpResponse:
    draft, version = request.POST["content"].replace("\r\n", "\n").strip(), request.POST.get("version", "")
    expected = int(version) if version.isdecimal() and len(version) < 10 else None
    changes: dict[str, Any] = {"content": draft, "metadata": without_lost(memory.metadata, memory.content, draft)}
    if wrong := request.POST.getlist("wrong"):
        tags = outdated_by(memory, draft).get("entities", memory.entities)
        changes["entities"] = [tag for tag in tags if f"tag:{tag}" not in wrong]
        changes |= {"summary": ""} if "summary" in wrong else {}
    try:
        edited = edit_memory(visit.caller, memory.id, changes, expected_version=expected)
    except NotFound:
        raise
    except Refusal as refusal:
        sealed.put(f"{visit.token}:{memory.id}", {"draft": draft[:MAX_DRAFT], "problem": explain(refusal.code)})
        return visit.go_to("memory", memory.id)
    return visit.go_to("memory", memory.id, done="masked" if edited.masked else "corrected")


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
    return visit.go_to("memories", done="forgotten")
