"""Checks a row of a tenant's export against its table, since the file may have been edited or damaged."""

from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError
from django.db import models

from memories.models import Subject
from memories.models.subject import EVERYONE
from memories.store.fields import check_fields, check_names
from memories.store.subjects import Name, Ref
from memories.transfer.tenant.tables import MEMORIES, SUBJECTS, Table
from tenants.errors import Invalid


def checked_row(table: Table, fields: dict[str, Any]) -> dict[str, Any]:
    """The row's values by field name, with each subject as a `Ref`. A field that it lacks has its default."""
    if not fields.keys() <= table.fields.keys():
        raise Invalid(f"The row has a field that the table {table.name} does not.")
    row = {}
    for name, field in table.fields.items():
        try:
            row[name] = _value(field, fields[name] if name in fields or field.primary_key else field.get_default())
        except (ValidationError, TypeError, ValueError, KeyError, OverflowError, AttributeError):
            raise Invalid(f"{name}: the value is missing or not valid.") from None
    if table is MEMORIES:
        if not all(isinstance(entity, str) for entity in row["entities"]):
            raise Invalid("entities: a list of texts was expected.")
        check_fields(row)
    if table is SUBJECTS:
        _ref([row["kind"], row["external_id"] or ""])
    return row


def _value(field: Any, value: Any) -> Any:
    if value is None:
        if not field.null:
            raise ValueError
        return None
    if field.related_model is Subject:
        return _ref(value)
    if isinstance(field, models.JSONField):
        if not isinstance(value, type(field.get_default()) if field.has_default() else dict):
            raise TypeError
        return value
    value = field.to_python(value)
    if isinstance(value, datetime) and (value.tzinfo is None or (not 1 < value.year < 9999 and value.utcoffset())):
        raise ValueError
    if field.choices and value != field.get_default():
        field.validate(value, None)
    field.run_validators(value)
    return value


def _ref(value: Any) -> Ref:
    kind, external_id = value
    if kind == Subject.Kind.TENANT and external_id is None:
        return EVERYONE
    if kind not in (Subject.Kind.USER, Subject.Kind.AGENT, Subject.Kind.TEAM) or not isinstance(external_id, str):
        raise Invalid("A subject must be a user, an agent or a team, with its id.")
    check_names(Name(kind, external_id))
    return Name(kind, external_id)
