"""A database with the grants that Supabase gives to the roles of its REST API."""

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.migrations import migrate
from memoryhub.runtime.open_grants import revoke_open_grants
from memoryhub.runtime.postgres import database_url

ROLES = "anon, authenticated, service_role"


@pytest.fixture
def supabase(acme):
    with psycopg.connect(database_url(), autocommit=True) as server:
        server.execute(
            "CREATE ROLE anon; CREATE ROLE authenticated; CREATE ROLE service_role; CREATE ROLE lesser LOGIN"
        )
        server.execute("CREATE TABLE public.todos (id serial)")
        for kind in ("TABLES", "SEQUENCES"):
            server.execute(f"GRANT ALL ON ALL {kind} IN SCHEMA public, {acme.schema_name} TO {ROLES}, lesser")
        yield server
        server.execute(f"DROP TABLE todos; DROP OWNED BY {ROLES}, lesser; DROP ROLE {ROLES}, lesser")


def open_to(server, role):
    query = "SELECT DISTINCT relname FROM pg_class, aclexplode(relacl) WHERE grantee = %s::regrole"
    return {name for (name,) in server.execute(query, [role])}


def test_every_start_takes_our_tables_from_them_and_leaves_the_rest(supabase, monkeypatch):
    before = open_to(supabase, "lesser")
    monkeypatch.setenv("DATABASE_URL", database_url())
    migrate()
    assert [open_to(supabase, role) for role in ROLES.split(", ")] == [{"todos", "todos_id_seq"}] * 3
    assert open_to(supabase, "lesser") == before and "auth_user" in before


def test_a_role_that_cannot_do_so_does_not_serve(supabase):
    lesser = make_conninfo(database_url(), user="lesser")
    with pytest.raises(StartupError, match="run `memoryhub upgrade` as its owner"):
        revoke_open_grants(lesser)
    revoke_open_grants(database_url())
    revoke_open_grants(lesser)
