"""A kept cursor serves every tenant in turn, and keeps nothing of any."""

import pytest
from django.db import DataError, connection

from memories.store.sql import index_plans, run_sql
from tenants import prepared
from tenants.scope import tenant_scope


def ask(statement, *values):
    with index_plans():
        return run_sql(statement, values, prepare=True)


def test_one_statement_reads_each_tenants_own_tables_on_any_connection(acme, globex):
    statement = """
        SELECT relnamespace::regnamespace::text, %s::text FROM pg_class WHERE oid = 'memories_memory'::regclass
    """
    for between in (lambda: None, connection.close):
        for tenant, value in ((acme, "a"), (globex, None), (acme, "花生")):
            with tenant_scope(tenant):
                assert ask(statement, value) == [(tenant.schema_name, value)]
            between()


def test_a_statement_works_again_after_it_failed(acme):
    with tenant_scope(acme):
        assert ask("SELECT 6 / %s", 2) == [(3,)]
        with pytest.raises(DataError):
            ask("SELECT 6 / %s", 0)
        assert ask("SELECT 6 / %s", 3) == [(2,)]


def test_neither_values_nor_rows_stay_behind(acme):
    with tenant_scope(acme):
        assert ask("SELECT %s::text", "a secret") == [("a secret",)]

    _, cursor = prepared._thread.cursors["SELECT %s::text"]
    assert cursor._query is None
    assert cursor.pgresult.pgresult_ptr is None
