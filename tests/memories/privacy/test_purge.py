"""Erased bytes leave the database's files by themselves, on time, while other tenants are served."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from unittest import mock

import psycopg
import pytest
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.db import connection, transaction
from django.utils import timezone

from audit.actor import COMMAND, WORKER
from benchmarks.installation import wait_until
from memories.models.privacy import Removal
from memories.privacy import purge, purge_schedule, rewriting
from memories.privacy.purge_schedule import in_purge_window, purge_due, purge_if_due
from memoryhub.doctor.database import purges
from memoryhub.runtime.postgres import database_url
from memoryhub.runtime.roles import grant_use
from tenants.jobs.routines import start_due
from tenants.provision import create_tenant, delete_tenant
from tenants.scope import tenant_scope
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk
from tests.fixtures.traces import files_with


def erase(api, user_id="alice"):
    api.remember("I keep bees", user_id)
    return api.finish(api.ok("POST", "/v1/erasures", {"user_id": user_id}))["result"]


def unpurged(tenant):
    with tenant_scope(tenant):
        return Removal.objects.filter(purged=False).exists()


def file_of(tenant):
    with connection.cursor() as cursor:
        return cursor.execute("SELECT pg_relation_filenode(%s)", [f"{tenant.schema_name}.memories_memory"]).fetchone()


def test_every_kind_of_erasure_leaves_the_files_with_nothing_set_up(api, client_for, acme, globex):
    doomed = create_tenant(COMMAND, "doomed")
    client_for(doomed, name="NARWHAL key").remember("NARWHAL of a deleted tenant")
    client_for(acme, user_id="alice", name="NARWHAL's key").remember("NARWHAL of a person")
    memory = api.remember("NARWHAL of a memory", "bob")
    (message_id,) = Talk(api, "bob").say("My locker is NARWHAL-1.")
    Talk(api, "bob", "s2").say("My bike is NARWHAL-2.")
    api.remember("Bob's badge is NARWHAL-3", "bob")
    receipt = erase(api)
    for path in (f"memories/{memory['memory_id']}?permanent=true", f"messages/{message_id}", "sessions/s2?user_id=bob"):
        api.ok("DELETE", f"/v1/{path}")
    api.ok("POST", "/v1/redactions", {"user_id": "bob", "text": "NARWHAL-3"})
    delete_tenant(COMMAND, doomed)
    untouched = file_of(globex)
    assert files_with("NARWHAL", settings.MEMORYHUB_HOME)

    start_due()
    run_jobs()

    assert not files_with("NARWHAL", settings.MEMORYHUB_HOME)
    assert file_of(globex) == untouched and api.listed() == ["Bob's badge is [redacted]"]
    completed_at, purge_by = (datetime.fromisoformat(receipt[name]) for name in ("completed_at", "purge_by"))
    assert purge_by - completed_at == timedelta(hours=24) and receipt["purge_by"] in receipt["limits"]["database_files"]


def test_purges_rest_in_between_and_a_deleted_tenant_alone_brings_one_on(api, in_acme, wait_days):
    assert not purge_due()
    erase(api)
    assert purge_if_due().remaining == []
    delete_tenant(COMMAND, create_tenant(COMMAND, "doomed"))
    assert not purge_due()
    wait_days(0.5)
    assert purge_if_due().remaining == []
    wait_days(0.5)
    assert not purge_due()


def test_the_last_tenant_is_purged_though_no_job_can_be_its(db, acme, globex):
    with transaction.atomic():
        for tenant in (acme, globex):
            delete_tenant(COMMAND, tenant)
        with mock.patch.object(purge_schedule, "purge") as purging:
            start_due()
        transaction.set_rollback(True)
    purging.assert_called_once_with(WORKER, [])


def test_a_window_that_was_missed_is_not_waited_for_again(api, in_acme, monkeypatch, wait_days):
    hour = (timezone.now().hour + 3) % 24
    monkeypatch.setenv("MEMORYHUB_PURGE_WINDOW", f"{hour}:00-{hour}:30")
    receipt = erase(api)
    assert not purge_due() and purges().status == "ok"
    wait_days(1.6)
    assert purge_due() and timezone.now() < datetime.fromisoformat(receipt["purge_by"])
    wait_days(1)
    assert purges().status == "fail"


def test_a_tenant_whose_table_is_locked_is_tried_again_and_holds_up_no_other(
    api, other_api, in_acme, globex, monkeypatch, wait_days
):
    monkeypatch.setattr(rewriting, "LOCK_ATTEMPTS", 1)
    erase(api), erase(other_api)
    with psycopg.connect(database_url()) as reader:
        reader.execute(f"LOCK {in_acme.schema_name}.memories_memory IN ACCESS SHARE MODE")
        assert purge_if_due().retry
    assert unpurged(in_acme) and not unpurged(globex)
    wait_days(0.1)
    assert not purge_if_due().retry and not unpurged(in_acme)


def test_a_transaction_that_can_still_see_the_rows_puts_the_purge_off(api, in_acme, monkeypatch):
    monkeypatch.setattr(purge, "SNAPSHOT_WAIT_SECONDS", 0)
    with psycopg.connect(database_url()) as backup:
        backup.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
        backup.execute("SELECT 1")
        erase(api)
        assert purge_if_due().retry and unpurged(in_acme)


def test_a_request_behind_a_long_rewrite_is_turned_away_so_that_it_holds_no_thread(acme):
    table = f"{acme.schema_name}.memories_memory"

    def rewrite():
        try:
            return rewriting.rewrite_table(table, 60)
        finally:
            connection.close()

    with (
        ThreadPoolExecutor(1) as pool,
        psycopg.connect(database_url()) as reader,
        psycopg.connect(database_url(), application_name="memoryhub web 0", autocommit=True) as request,
    ):
        reader.execute(f"LOCK {table} IN ACCESS SHARE MODE")
        rewritten = pool.submit(rewrite)
        wait_until(lambda: request.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
        with pytest.raises(psycopg.errors.QueryCanceled):
            request.execute(f"SELECT FROM {table}")
    assert rewritten.result()


def test_a_receipt_promises_no_time_that_the_role_cannot_keep(api, in_acme):
    with connection.cursor() as cursor:
        cursor.execute("CREATE ROLE lesser")
        try:
            grant_use("lesser")
            cursor.execute("SET ROLE lesser")
            no_wal = erase(api)
            assert purges().status == "warn"
            cursor.execute(f"RESET ROLE; REVOKE MAINTAIN ON {in_acme.schema_name}.memories_memory FROM lesser")
            cursor.execute("SET ROLE lesser")
            no_tables = erase(api)
            assert not purge_due()
        finally:
            cursor.execute("RESET ROLE; DROP OWNED BY lesser; DROP ROLE lesser")
    assert no_wal["purge_by"] is no_tables["purge_by"] is None
    assert "database_log" in no_wal["limits"] and "administrator" in no_tables["limits"]["database_files"]


@pytest.mark.parametrize(
    ("window", "hours"),
    [("", list(range(24))), ("02:00-04:00", [2, 3]), ("23:00-1:00", [0, 23]), ("22:30 - 24:00", [23])],
)
def test_the_purge_window(monkeypatch, window, hours):
    monkeypatch.setenv("MEMORYHUB_PURGE_WINDOW", window)
    assert [hour for hour in range(24) if in_purge_window(datetime(2025, 1, 1, hour, tzinfo=UTC))] == hours


def test_a_window_that_cannot_be_read_is_refused(monkeypatch):
    monkeypatch.setenv("MEMORYHUB_PURGE_WINDOW", "at night")
    with pytest.raises(ImproperlyConfigured):
        in_purge_window(timezone.now())
