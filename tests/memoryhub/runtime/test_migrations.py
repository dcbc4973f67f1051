import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from memoryhub.runtime import migrations
from tenants.scope import tenant_scope


def test_an_interrupted_upgrade_goes_on_with_the_tenants_that_are_left(acme, globex, monkeypatch, capsys):
    for tenant in (acme, globex):
        with tenant_scope(tenant):
            MigrationRecorder(connection).record_unapplied("sessions", "0001_initial")
    migrate_schema = migrations._migrate_schema

    def stop_at_globex(schema):
        if schema == globex.schema_name:
            raise KeyboardInterrupt
        migrate_schema(schema)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(migrations, "_migrate_schema", stop_at_globex)
        migrations.migrate()
    migrations.migrate()

    progress = [line.removeprefix("Migrating tenant ") for line in capsys.readouterr().err.splitlines()]
    assert progress == ["1 of 2: acme", "2 of 2: globex", "1 of 1: globex"]
    assert migrations.schemas_behind() == []
