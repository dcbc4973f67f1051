"""Collects the models' own declarations of what is personal. Nothing else here keeps a list of tables."""

from collections import Counter
from collections.abc import Collection
from functools import cache
from graphlib import TopologicalSorter
from typing import Any
from uuid import UUID

from django.apps import apps
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import QuerySet

from memories.models import Subject
from tenants.scope import current_tenant

APPS = ("audit", "tenants", "memories")
Table = type[Any]
"""A model class. Its `inventory` is not known to the type checker."""


@cache
def tables() -> list[Table]:
    return [model for app in APPS for model in apps.get_app_config(app).get_models()]


@cache
def personal_tables() -> list[Table]:
    """The tables whose rows belong to a subject."""
    return [model for model in tables() if model.inventory.person]


def rows_of(model: Table, subject_ids: Collection[UUID]) -> QuerySet[Any]:
    person = model.inventory.person
    fields = {field.name: field for field in model._meta.fields}
    lookup = "overlap" if isinstance(fields.get(person), ArrayField) else "in"
    rows = model._base_manager.filter(**{f"{person}__{lookup}": list(subject_ids)})
    return rows.filter(tenant=current_tenant()) if "tenant" in fields else rows


@cache
def erasure_order() -> list[Table]:
    """The tables to empty of a subject, each before those that it points at, so that no batch cascades without bound.

    A table that finds its subject through a parent goes with that parent. The subject's own row is left out.
    """
    direct = [model for model in personal_tables() if model is not Subject and not _goes_with_parent(model)]
    children = {model: [other for other in direct if other is not model and _needs(other, model)] for model in direct}
    return list(TopologicalSorter(children).static_order())


def _goes_with_parent(model: Table) -> bool:
    first, _, rest = model.inventory.person.partition("__")
    return bool(rest) and model._meta.get_field(first).remote_field.on_delete is models.CASCADE


def _needs(child: Table, parent: Table) -> bool:
    links = [field.remote_field for field in child._meta.fields if field.related_model is parent]
    return any(link.on_delete is not models.SET_NULL for link in links)


def delete_rows(rows: QuerySet[Any]) -> Counter[str]:
    """Delete the rows and all that cascades from them, and count them by kind."""
    deleted = rows.only("pk").delete()[1]
    return Counter({apps.get_model(label).inventory.kind: count for label, count in deleted.items()})
