"""The checks of PostgreSQL itself."""

from django.utils import timezone

from memories.privacy.purge_reach import may_rewrite, wal_obstacles
from memories.privacy.purge_schedule import oldest_unpurged, purge_within
from memoryhub.doctor.finding import Finding
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.external import check_pgvector, check_server, connect, value_of
from memoryhub.runtime.migrations import PUBLIC, schemas_behind
from memoryhub.runtime.postgres import database_url, is_embedded
from tenants.models import Tenant
from tenants.scope import for_each_tenant


def server() -> Finding:
    check_server(database_url())
    with connect(database_url()) as connection:
        version = value_of(connection, "SHOW server_version")
        size = value_of(connection, "SELECT pg_size_pretty(pg_database_size(current_database()))")
    return Finding("database", "ok", f"{'Embedded' if is_embedded() else 'External'} PostgreSQL {version}, {size}.")


def extension() -> Finding:
    try:
        return Finding("extension", "ok", f"pgvector {check_pgvector(database_url())}.")
    except StartupError as error:
        return Finding("extension", "fail", str(error))


def migrations() -> Finding:
    behind = schemas_behind()
    if not behind:
        return Finding("migrations", "ok", "Every schema is up to date.")
    detail = "The database is not migrated." if behind == [PUBLIC] else f"Tenants that are behind: {len(behind)}."
    return Finding("migrations", "fail", detail, "Run `memoryhub upgrade`, or start the server.")


def erasure() -> Finding:
    with connect(database_url()) as connection:
        wanted = {"wal_recycle": "off", "log_min_error_statement": "panic", "log_statement": "none"}
        wrong = [f"{name} = {value}" for name, value in wanted.items() if value_of(connection, f"SHOW {name}") != value]
    if not wrong:
        return Finding("erasure", "ok", "PostgreSQL keeps no erased text in recycled WAL files or logged statements.")
    detail = "Erased text can stay in PostgreSQL's WAL files or its log."
    return Finding("erasure", "warn", detail, f"Set {', '.join(wrong)} on the server.")


def purges() -> Finding:
    now = timezone.now()
    overdue = sum(for_each_tenant(lambda: (oldest_unpurged() or now) < now - purge_within()).values())
    if not all(map(may_rewrite, [PUBLIC, *Tenant.objects.values_list("schema_name", flat=True)])):
        detail = "This role may not rewrite the tables, so erased bytes stay in their files."
        return Finding("purge", "fail" if overdue else "warn", detail, "Run `memoryhub purge` daily as their owner.")
    if overdue:
        detail = f"Tenants whose erased bytes are past their time in the database's files: {overdue}."
        return Finding("purge", "fail", detail, "Run `memoryhub purge`, which says what is in the way.")
    if obstacles := wal_obstacles():
        return Finding("purge", "warn", " ".join(obstacles), "Until that is changed, receipts promise no time.")
    return Finding("purge", "ok", "Erased bytes leave the database's files on time.")
