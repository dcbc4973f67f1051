"""A prepared statement serves every tenant in turn, and keeps nothing of any."""

import json

import pytest
from django.db import DataError, connection
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tenants.scope import tenant_scope
from tenants.sql import index_plans, run_sql

TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"))
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT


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


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(TEXT, inner), max_leaves=8))
def test_json_is_read_as_the_standard_library_reads_it(acme, value):
    with tenant_scope(acme):
        [(read, text)] = ask("SELECT given, given::text FROM (SELECT %s::text::jsonb AS given) one", json.dumps(value))

    assert repr(read) == repr(json.loads(text))


def test_no_statement_that_holds_a_value_is_kept(acme):
    with tenant_scope(acme):
        assert ask("SELECT %s::text", "a secret") == [("a secret",)]
        for _ in range(6):
            run_sql("SELECT 'another secret'")
        kept = run_sql("SELECT statement FROM pg_prepared_statements")

    assert ("SELECT $1::text",) in kept and "secret" not in str(kept)
    assert connection.connection.prepare_threshold is None
