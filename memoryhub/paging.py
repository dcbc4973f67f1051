"""Lists, paged by position rather than by offset, so that a late page costs what the first does."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.core.exceptions import ValidationError
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest

from memories.store.fields import check_json
from tenants.errors import Invalid

Row = TypeVar("Row", bound=Model)
PAGE_SIZE = 25
COUNT_LIMIT = 1000
# A cursor that starts with this leads to the rows before its position. Alone, it leads to the first page.
BACK = "~"
BAD_CURSOR = "cursor: pass the next_cursor of this list's last reply.", "invalid_cursor"


@dataclass(frozen=True)
class Page(Generic[Row]):
    """`previous` and `next` are cursors."""

    rows: list[Row]
    previous: str | None
    next: str | None


def page_at(rows: QuerySet[Row], order: Sequence[str], cursor: str, size: int) -> Page[Row]:
    """`order` names fields or annotations that are never null and that together tell any two rows apart."""
    position = cursor.removeprefix(BACK)
    backwards = bool(position) and position != cursor
    if backwards:
        order = [name[1:] if name.startswith("-") else f"-{name}" for name in order]
    if position:
        rows = rows.filter(_after(rows, order, position))
    found = list(rows.order_by(*order)[: size + 1])
    more, found = len(found) > size, found[:size]
    if not found:  # the rows beyond a cursor may have gone since it was made
        return Page([], BACK if position else None, None)
    if backwards:
        found.reverse()
    has_previous, has_next = (more, True) if backwards else (bool(position), more)
    previous = BACK + _position(found[0], order) if has_previous else None
    return Page(found, previous, _position(found[-1], order) if has_next else None)


def paginate(
    request: HttpRequest, rows: QuerySet[Row], order: str, size: int = PAGE_SIZE, *, then: str = ""
) -> Page[Row]:
    """For a web page: what its `cursor` parameter names, or else the first. Ties go by `then`, and by id."""
    last = ("-" if order.startswith("-") else "") + rows.model._meta.pk.name
    fields = list(dict.fromkeys(filter(None, [order, then, last])))
    try:
        return page_at(rows, fields, request.GET.get("cursor", ""), size)
    except Invalid:
        return page_at(rows, fields, "", size)


def bounded_count(rows: QuerySet[Any]) -> str:
    """How many rows there are, for display. Counting stops at the limit, and then gives "1,000+"."""
    count = rows.order_by().values("pk")[: COUNT_LIMIT + 1].count()
    return f"{COUNT_LIMIT:,}+" if count > COUNT_LIMIT else f"{count:,}"


def _position(row: Model, order: Sequence[str]) -> str:
    values = [str(getattr(row, name.lstrip("-"))) for name in order]
    return base64.urlsafe_b64encode(json.dumps(values).encode()).decode()


def _after(rows: QuerySet[Any], order: Sequence[str], position: str) -> Q:
    names = [name.lstrip("-") for name in order]
    known = {name: annotation.output_field for name, annotation in rows.query.annotations.items()}
    fields: list[Any] = [known.get(name) or rows.model._meta.get_field(name) for name in names]
    try:
        texts = json.loads(base64.urlsafe_b64decode(position))
        check_json(texts, "cursor")
        values = [field.to_python(str(text)) for field, text in zip(fields, texts, strict=True)]
    except (ValueError, TypeError, ValidationError, RecursionError):
        raise Invalid(*BAD_CURSOR) from None
    onward = ["lt" if name.startswith("-") else "gt" for name in order]
    after = Q()
    for at, name in enumerate(names):
        after |= Q(**dict(zip(names[:at], values, strict=False)), **{f"{name}__{onward[at]}": values[at]})
    # The plain bound on the first field is what lets an index be used.
    return after & Q(**{f"{names[0]}__{onward[0]}e": values[0]})
