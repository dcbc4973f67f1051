"""The query and the reply of a route that lists things."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers

from memoryhub.api.fields import Strict, Text, Whole
from memoryhub.paging import Row, page_at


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
    show: Callable[[list[Row]], Iterable[Any]],
    order: Sequence[str] = ("-created_at", "-id"),
) -> dict[str, Any]:
    page = page_at(rows, order, query.get("cursor", ""), query["limit"])
    return {"items": show(page.rows), "next_cursor": page.next}
