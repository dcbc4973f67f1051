"""All of one person's data as a ZIP: `data.json` for programs and `index.html` to read. Rows are streamed."""

import json
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.core.serializers.json import DjangoJSONEncoder
from django.template.loader import render_to_string
from django.utils import timezone

from memories.models import AccessScope, Memory, Message, Subject
from memories.privacy.inventory import Table, personal_tables, rows_of
from memories.store.lineage import source_message_ids
from tenants.models import Job
from tenants.scope import current_tenant

PAGE = 500
Row = dict[str, Any]


def write_person_export(subject: Subject, file: IO[bytes]) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, pieces in (("data.json", json_pieces(subject)), ("index.html", html_pieces(subject))):
            with archive.open(name, "w", force_zip64=True) as member:
                for piece in pieces:
                    member.write(piece.encode())


def json_pieces(subject: Subject) -> Iterator[str]:
    head = {
        "format": "memoryhub.person",
        "format_version": 1,
        "user_id": subject.external_id,
        "tenant": current_tenant().slug,
        "exported_at": timezone.now(),
        "paused": subject.paused,
    }
    yield _json(head).removesuffix("}")
    for model in _exported_tables():
        yield f',\n"{model.inventory.kind}": ['
        for number, row in enumerate(_rows(model, subject)):
            yield f"{',' if number else ''}\n{_json(row)}"
        yield "\n]"
    yield "\n}\n"


def html_pieces(subject: Subject) -> Iterator[str]:
    """In the active language."""
    yield render_to_string("privacy/export.html#head", {"tenant": current_tenant(), "now": timezone.now()})
    for kind, model in (("memories", Memory), ("messages", Message)):
        yield render_to_string(f"privacy/export.html#{kind}_title")
        last_session = None
        for page in _pages(_rows(model, subject)):
            for row in page:
                row["opens_session"], last_session = row["session_id"] != last_session, row["session_id"]
            yield render_to_string(f"privacy/export.html#{kind}", {"rows": page})
    yield render_to_string("privacy/export.html#foot")


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, cls=DjangoJSONEncoder)


def _exported_tables() -> list[Table]:
    rest = [model for model in personal_tables() if model not in (Memory, Message, Subject, Job)]
    return [Memory, Message, *(model for model in rest if model.inventory.text or model.inventory.personal), Job]


def _pages(rows: Iterator[Row]) -> Iterator[list[Row]]:
    while page := list(islice(rows, PAGE)):
        yield page


def _rows(model: Table, subject: Subject) -> Iterator[Row]:
    """Every field but the derived ones. An agent or a team is given by the caller's own id for it."""
    inventory, columns = model.inventory, {}
    for field in model._meta.concrete_fields:
        if field.name not in inventory.derived and field.attname != inventory.person:
            columns[field.attname] = f"{field.name}__external_id" if field.related_model is Subject else field.attname
    order = ["pk"]
    if model is Message:
        columns["session_id"], order = "session__external_id", ["session__created_at", "session_id", "position"]
    elif "created_at" in columns:
        order = ["created_at", "pk"]
    values = rows_of(model, [subject.id]).order_by(*order).values_list(*columns.values()).iterator(PAGE)
    rows = (dict(zip(columns, row, strict=True)) for row in values)
    if model is Memory:
        return (row for page in _pages(rows) for row in _as_memories(page))
    return map(_as_message, rows) if model is Message else rows


def _as_memories(rows: list[Row]) -> Iterator[Row]:
    sources = source_message_ids(row["id"] for row in rows)
    for row in rows:
        memory_id, audience = row.pop("id"), row.pop("audience_id")
        team_id = audience if row["access_scope"] == AccessScope.TEAM else None
        yield {"memory_id": memory_id, **row, "team_id": team_id, "source_message_ids": sources.get(memory_id, [])}


def _as_message(row: Row) -> Row:
    message_id, text = row.pop("id"), row.pop("text")
    return {"message_id": message_id, "content": text or row["payload"].get("content"), **row}
