"""Django's `get_object_or_404`, with a refusal that says what is missing."""

from typing import TypeVar

from django.db.models import Model, QuerySet

from tenants.errors import NotFound

Row = TypeVar("Row", bound=Model)


def first_or_404(rows: QuerySet[Row], detail: str) -> Row:
    if (row := rows.first()) is None:
        raise NotFound(detail)
    return row
