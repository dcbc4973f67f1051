"""Writes a tenant as a ZIP: one JSON Lines file for each table, and a manifest. Rows are streamed."""

import json
from collections.abc import Callable, Iterator
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.db import connection, transaction
from django.db.models import Q
from django.utils import timezone

from memories.models import Subject
from memories.transfer.formats.own_export import FORMAT_VERSION, MANIFEST, TENANT_FORMAT
from memories.transfer.tenant.tables import SUBJECTS, SUCCESSIONS, TABLES, Table
from tenants.scope import current_tenant

PAGE = 200
SHARE_OF_WRITING = 0.95  # the file has still to be stored


def write_tenant_export(file: IO[bytes], report: Callable[[float], None]) -> dict[str, int]:
    """Gives the number of rows in each table. All are read from one snapshot, so every link has its target."""
    tenant, counts = current_tenant(), {}
    with transaction.atomic(), ZipFile(file, "w", ZIP_DEFLATED) as archive:
        with connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        total, written = sum(table.model.objects.filter(_kept(table)).count() for table in TABLES.values()), 0
        for table in TABLES.values():
            counts[table.name] = 0
            with archive.open(f"{table.name}.jsonl", "w", force_zip64=True) as member:
                for row in _rows(table):
                    member.write(_json(row) + b"\n")
                    counts[table.name] += 1
                    written += 1
                    report(written / total * SHARE_OF_WRITING)
        about = {"tenant": tenant.slug, "time_zone": tenant.time_zone, "exported_at": timezone.now(), "tables": counts}
        archive.writestr(MANIFEST, _json({"format": TENANT_FORMAT, "format_version": FORMAT_VERSION, **about}))
    return counts


def _json(value: Any) -> bytes:
    # Unlike Django's encoder, `str` keeps a time's microseconds.
    return json.dumps(value, ensure_ascii=False, default=lambda other: str(other).replace(" ", "T")).encode()


def _rows(table: Table) -> Iterator[dict[str, Any]]:
    """A subject is written as its kind and the caller's id for it, which mean the same in any installation."""
    people = [name for name, field in table.fields.items() if field.related_model is Subject]
    plain = [name for name in table.fields if name not in people]
    named = [f"{name}__{part}" for name in people for part in ("kind", "external_id")]
    rows = table.model.objects.filter(_kept(table)).order_by("pk").values(*plain, *named)
    for row in rows.iterator(PAGE):
        for name in people:
            kind, external_id = row.pop(f"{name}__kind"), row.pop(f"{name}__external_id")
            row[name] = [kind, external_id] if external_id or kind == Subject.Kind.TENANT else None
        yield row


def _kept(table: Table) -> Q:
    """An erasure that is still removing a person's rows has already marked the person."""
    if table is SUBJECTS:
        return Q(erased_at=None) & ~Q(kind=Subject.Kind.TENANT)
    alive = Q(**{f"{table.model.inventory.person.removesuffix('_id')}__erased_at": None})
    return alive & Q(superseded_by__isnull=False) if table is SUCCESSIONS else alive
