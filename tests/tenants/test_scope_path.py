"""Each scope sets the search path, whatever was done on its connection before."""

from contextlib import suppress

import pytest
from django.db import connection, transaction

from tenants.scope import public_scope, tenant_scope
from tenants.sql import index_plans, run_sql


def by_django():
    with connection.cursor() as cursor:
        cursor.execute("SELECT current_schema()")
        return cursor.fetchone()[0]


def by_plain_sql():
    return run_sql("SELECT current_schema()")[0][0]


def by_kept_plan():
    with index_plans():
        return run_sql("SELECT current_schema()", prepare=True)[0][0]


@pytest.mark.parametrize("schema", [by_django, by_plain_sql, by_kept_plan])
def test_each_scope_gets_its_own_schema_whatever_came_before(acme, globex, schema):
    def roll_back():
        with suppress(ZeroDivisionError), transaction.atomic(), tenant_scope(acme):
            schema()
            raise ZeroDivisionError

    def go_public():
        with public_scope():
            schema()

    def set_unseen():
        connection.connection.execute(f"SET search_path = {globex.schema_name}, public")

    for between in (lambda: None, roll_back, go_public, set_unseen, connection.close):
        for tenant in (acme, acme, globex, globex, acme):
            with tenant_scope(tenant):
                assert schema() == tenant.schema_name
            between()
