"""Pages of rows found by their sort key, so that a page costs the same however long the list is."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.core import signing
from django.db.models import Model, Q, QuerySet
from django.http import HttpRequest

Row = TypeVar("Row", bound=Model)
PAGE_SIZE = 25
COUNT_LIMIT = 1000


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    previous: str | None
    next: str | None


def paginate(request: HttpRequest, rows: QuerySet[Row], order: str, size: int = PAGE_SIZE) -> Page[Row]:
    """The page that the `cursor` parameter names. `order` is one column that is never null, like "-created_at"."""
    column = order.removeprefix("-")
    signer = signing.Signer(salt=f"{rows.model._meta.label}:{order}")
    try:
        backwards, value, pk = signer.unsign_object(request.GET.get("cursor", ""))
    except signing.BadSignature:
        backwards, value, pk = False, None, None

    sign, beyond = ("-", "lt") if order.startswith("-") != backwards else ("", "gt")
    if pk is not None:
        rows = rows.filter(**{f"{column}__{beyond}e": value})
        rows = rows.filter(Q(**{f"{column}__{beyond}": value}) | Q(**{f"pk__{beyond}": pk}))
    found = list(rows.order_by(sign + column, sign + "pk")[: size + 1])
    more, found = len(found) > size, found[:size]
    if not found:
        return Page([], None, None) if pk is None else _emptied_page(signer)
    if backwards:
        found.reverse()
    has_previous, has_next = (more, True) if backwards else (pk is not None, more)

    def cursor(row: Row, back: bool) -> str:
        return signer.sign_object([back, str(getattr(row, column)), str(row.pk)])

    return Page(found, cursor(found[0], True) if has_previous else None, cursor(found[-1], False) if has_next else None)


def _emptied_page(signer: signing.Signer) -> Page[Any]:
    """The rows beyond a cursor have gone since it was made. Offer the way back."""
    return Page([], signer.sign_object([False, None, None]), None)


def bounded_count(rows: QuerySet[Any]) -> str:
    """How many rows there are, for display. Counting stops at the limit, and then gives "1,000+"."""
    count = rows.order_by().values("pk")[: COUNT_LIMIT + 1].count()
    return f"{COUNT_LIMIT:,}+" if count > COUNT_LIMIT else f"{count:,}"
