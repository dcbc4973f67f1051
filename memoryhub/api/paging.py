"""Lists, paged by position rather than by offset, so that a late page costs what the first does."""

import base64
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers

from memories.store.fields import check_json
from memoryhub.api.fields import Strict, Text, Whole
from tenants.errors import Invalid

Row = TypeVar("Row", bound=Model)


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
    """`order` names fields that are never null and that together tell any two rows apart."""
    if query.get("cursor"):
        rows = rows.filter(_after(rows.model, order, query["cursor"]))
    page = list(rows.order_by(*order)[: query["limit"] + 1])
    more, page = page[query["limit"] :], page[: query["limit"]]
    position = json.dumps([str(getattr(page[-1], name.lstrip("-"))) for name in order]) if more else None
    return {"items": show(page), "next_cursor": position and base64.urlsafe_b64encode(position.encode()).decode()}


def _after(model: type[Model], order: Sequence[str], cursor: str) -> Q:
    names = [name.lstrip("-") for name in order]
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    try:
        texts = json.loads(base64.urlsafe_b64decode(cursor))
        check_json(texts, "cursor")
        values = [field.to_python(str(text)) for field, text in zip(fields, texts, strict=True)]
    except (ValueError, TypeError, ValidationError, RecursionError):
        raise Invalid("cursor: pass the next_cursor of this list's last reply.", "invalid_cursor") from None
    onward = ["lt" if name.startswith("-") else "gt" for name in order]
    after = Q()
    for at, name in enumerate(names):
        after |= Q(**dict(zip(names[:at], values, strict=False)), **{f"{name}__{onward[at]}": values[at]})
    # The plain bound on the first field is what lets an index be used.
    return after & Q(**{f"{names[0]}__{onward[0]}e": values[0]})
