"""The query and the reply of a route that lists things."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers

from memoryhub.api.fields import Strict, Text, Whole
from memoryhub.paging import BAD_CURSOR, Row, page_at
from tenants.errors import Invalid


class PageQuery(Strict):
    cursor = Text(required=False, allow_blank=True, max_length=2000)
    limit = Whole(default=50, min_value=1, max_value=200)


@cache
def page_of(item: type[serializers.Serializer[Any]]) -> Any:
    """A list's reply, for the OpenAPI document."""
    fields = {"items": item(many=True), "next_cursor": serializers.CharField(allow_null=True)}
    return inline_serializer(f"{item.__name__}Page", fields)


def paged(
    rows: QuerySet[Row],
    query: Mapping[str, Any],
    show: type[serializers.Serializer[Any]] | Callable[[list[Row]], Iterable[Any]],
    order: Sequence[str] = ("-created_at", "-id"),
    filters: Sequence[str] = (),
) -> dict[str, Any]:
    """`show` is a serializer of one row, or a function of the whole page.

    `filters` names the query's parameters that, if given, must equal the field of the same name.
    """
    rows = rows.filter(**{name: query[name] for name in filters if name in query})
    page = page_at(rows, order, query.get("cursor", ""), query["limit"])
    items = show(page.rows, many=True).data if isinstance(show, type) else show(page.rows)
    return {"items": items, "next_cursor": page.next}


def paged_list(
    items: Sequence[Any], query: Mapping[str, Any], show: type[serializers.Serializer[Any]]
) -> dict[str, Any]:
    """For what is worked out whole on each request, and so has no rows to page by."""
    cursor = query.get("cursor") or "0"
    if not cursor.isdecimal():
        raise Invalid(*BAD_CURSOR)
    end = int(cursor) + query["limit"]
    shown = show(items[int(cursor) : end], many=True).data
    return {"items": shown, "next_cursor": str(end) if end < len(items) else None}
