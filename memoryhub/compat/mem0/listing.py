"""`get_all` and `search`."""

from collections.abc import Callable, Mapping
from typing import Any

from django.db.models import Q, QuerySet
from rest_framework.request import Request
from rest_framework.response import Response

from memories.models import Memory
from memories.recall import RecallQuery, recall
from memories.recall.query import MAX_QUERY_LENGTH
from memoryhub.api.base import operation
from memoryhub.api.fields import Flag, Items, JsonObject, Number, Strict, Text, Whole
from memoryhub.api.openapi import documented_as
from memoryhub.compat.mem0.base import Mem0View
from memoryhub.compat.mem0.filters import condition_of
from memoryhub.compat.mem0.shapes import live_memories, show
from tenants.errors import Invalid
from tenants.models import Scope

SHORTHANDS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "categories": lambda value: {"categories": {"in": value}},
    "metadata": lambda value: {"metadata": value},
    "keywords": lambda value: {"keywords": {"icontains": value}},
    "start_date": lambda value: {"created_at": {"gte": value}},
    "end_date": lambda value: {"created_at": {"lte": value}},
}


class Page(Strict):
    page = Whole(default=1, min_value=1, max_value=1_000_000)
    page_size = Whole(default=100, min_value=1, max_value=1000)


def numbered_page(view: Mem0View, rows: Any, shown: Callable[[Any], Any], size: int | None = None) -> dict[str, Any]:
    page, size = view.query["page"], size or view.query["page_size"]
    count = len(rows) if isinstance(rows, list) else rows.count()

    def link(number: int) -> str:
        return view.request.build_absolute_uri(f"?page={number}&page_size={size}")

    return {
        "count": count,
        "next": link(page + 1) if page * size < count else None,
        "previous": link(page - 1) if page > 1 else None,
        "results": [shown(row) for row in rows[(page - 1) * size : page * size]],
    }


class Selection(Strict):
    filters = JsonObject(default=dict)
    categories = Items(child=Text(), required=False, max_length=1000)
    metadata = JsonObject(required=False)
    keywords = Text(required=False)
    start_date = documented_as(str, required=False)
    end_date = documented_as(str, required=False)
    fields_ = Items(child=Text(), required=False, max_length=100)
    show_expired = Flag(default=False)
    # Only current memories are ever given, and there is one reply format.
    latest_only = Flag(required=False)
    version = Text(required=False)
    output_format = Text(required=False)
    # Which of mem0's own products made the call.
    source_ = Text(required=False, allow_null=True, allow_blank=True)

    def get_fields(self) -> dict[str, Any]:
        # A serializer's own `fields` and `source` attributes keep those names from being declared.
        return {name.rstrip("_"): field for name, field in super().get_fields().items()}


def selected(view: Mem0View, *, searching: bool = False) -> QuerySet[Memory]:
    parts = [
        view.body["filters"],
        *(filter_of(view.body[name]) for name, filter_of in SHORTHANDS.items() if view.body.get(name)),
    ]
    parts = [part for part in parts if part]
    if not parts and not view.caller.bound:
        raise Invalid("filters: name a user_id, agent_id, app_id or run_id.")
    condition = condition_of(view.caller, {"AND": parts}, searching=searching) if parts else Q()
    return live_memories(view.caller, show_expired=view.body["show_expired"]).filter(condition)


def _only(shown: Mapping[str, Any], fields: list[str] | None) -> dict[str, Any]:
    return {name: value for name, value in shown.items() if not fields or name in ("id", "score", *fields)}


class Listing(Selection):
    top_k = Whole(required=False, min_value=1, max_value=1000)


class GetAll(Mem0View):
    @operation(Scope.READ, query=Page, body=Listing, safe=True)
    def post(self, request: Request) -> Response:
        memories, fields = selected(self).order_by("-created_at", "-id"), self.body.get("fields")
        return Response(
            numbered_page(self, memories, lambda memory: _only(show(memory), fields), self.body.get("top_k"))
        )


class Query(Selection):
    query = Text(max_length=MAX_QUERY_LENGTH)
    top_k = Whole(required=False, min_value=1, max_value=1000)
    limit = Whole(default=10, min_value=1, max_value=1000)
    threshold = Number(default=0, min_value=0, max_value=1)
    rerank = Flag(default=False)
    # Keywords always count, and relative dates are read against the present.
    keyword_search = Flag(required=False)
    reference_date = documented_as(str, required=False)


class Search(Mem0View):
    @operation(Scope.READ, body=Query, safe=True)
    def post(self, request: Request) -> Response:
        query = RecallQuery(
            self.body["query"],
            top_k=self.body.get("top_k", self.body["limit"]),
            include=["memories"],
            among=selected(self, searching=True),
            min_score=self.body["threshold"],
            rerank=self.body["rerank"],
            explain=True,
        )
        found = [
            show(item.memory) | {"score": item.score, "score_breakdown": item.signals}
            for item in recall(self.caller, query).items
            if item.memory
        ]
        return Response({"results": [_only(shown, self.body.get("fields")) for shown in found]})
