"""Keeps users' text out of `pg_statistic`, where samples of it would outlive an erasure."""

from typing import Any

from django.apps import apps
from django.db import connection

SAMPLED = """
    SELECT class.relname, attribute.attname
    FROM pg_attribute attribute JOIN pg_class class ON class.oid = attribute.attrelid
    WHERE class.relnamespace = current_schema()::regnamespace AND class.relkind = 'r'
        AND attribute.attnum > 0 AND NOT attribute.attisdropped AND attribute.attstattarget IS DISTINCT FROM 0
"""


def stop_sampling(**_: Any) -> None:
    """Run after every migration of a schema, so that a personal column is covered before it holds anything."""
    with connection.cursor() as cursor:
        cursor.execute(SAMPLED)
        sampled = set(cursor.fetchall())
        for model in apps.get_models():
            inventory = getattr(model, "inventory", None)
            names = (*inventory.text, *inventory.personal, *inventory.derived) if inventory else ()
            table, quote = model._meta.db_table, connection.ops.quote_name
            fields = [field for field in model._meta.fields if field.name in names and not field.is_relation]
            columns = [quote(field.column) for field in fields if field.column and (table, field.column) in sampled]
            if columns:
                changes = ", ".join(f"ALTER COLUMN {column} SET STATISTICS 0" for column in columns)
                cursor.execute(f"ALTER TABLE {quote(table)} {changes}")
