"""What was written against a release, and what a release stored, still work."""

import copy
import json
from pathlib import Path

import pytest
from django.db import connection

from memoryhub.backup.archive import Archive
from memoryhub.backup.restore import check_backup, load_backup
from memoryhub.runtime.migrations import prepare_database
from tenants.models import Tenant
from tenants.scope import tenant_scope
from tests.fixtures.api import Api
from tests.releases.breaking import breaking_changes

pytestmark = pytest.mark.slow

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/backup"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def read(release, name):
    return json.loads((release / name).read_text())


def within(old, new):
    """Whether a reply still says all that it said. It may say more."""
    if isinstance(old, dict) and isinstance(new, dict):
        return all(name in new and within(value, new[name]) for name, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


@each_release
def test_the_api_takes_nothing_away(release, client_for):
    assert breaking_changes(read(release, "openapi.json"), client_for().ok("GET", "/openapi.json")) == []


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        (lambda paths, schemas: paths.pop("/v1/context"), "POST /v1/context is gone"),
        (lambda paths, schemas: schemas["ShownMemory"]["properties"].pop("key"), ".key is gone"),
        (lambda paths, schemas: schemas["NewMemory"]["required"].append("key"), ".key is now required"),
        (lambda paths, schemas: schemas["NewMemory"]["properties"]["content"].update(maxLength=9), "tighter limit"),
        (lambda paths, schemas: schemas["ShownMemory"]["properties"]["version"].update(type="string"), "another type"),
        (lambda paths, schemas: schemas["Signal"]["properties"]["signal"]["enum"].pop(), "fewer values"),
    ],
)
def test_a_breaking_change_is_found(change, finding):
    old = read(RELEASES[0], "openapi.json")
    new = copy.deepcopy(old)
    change(new["paths"], new["components"]["schemas"])
    assert any(finding in found for found in breaking_changes(old, new))


@each_release
def test_its_backup_restores_whole(release, server, db, settings):
    """The backup's tenants are the tests' own two, so later tests find the database as they expect it."""
    contents = read(release, "contents.json")
    settings.SECRET_KEY = contents["secret_key"]
    # The sample chose nothing here, and a tenant that chose nothing follows today's defaults.
    del contents["replies"]["/v1/settings"]["upkeep"]
    with (release / "backup").open("rb") as file:
        archive = Archive(file)
        check_backup(archive, None, force=True)
        load_backup(archive, None)
    prepare_database()

    with tenant_scope(Tenant.objects.get(slug="acme")), connection.cursor() as cursor:
        for table, count in contents["rows"].items():
            cursor.execute(f"SELECT count(*) FROM {table}")
            assert cursor.fetchone()[0] >= count, table
    with Api(server, contents["api_key"]) as api:
        assert [path for path, reply in contents["replies"].items() if not within(reply, api.ok("GET", path))] == []
        assert api.ok("GET", "/v1/audit/verify")["valid"]
        assert "张总" in api.recall("谁拍板华东项目？")[0]
        assert api.remember("Written by a later version")["version"] == 1
