"""Records this version's OpenAPI document and a backup that holds every kind of row, for later versions to be held to.

Run it once for each release: ./run test tests/releases/record.py
"""

import json
import tomllib
from pathlib import Path

from django.conf import settings as django_settings

from memories.privacy.inventory import tables
from memories.recall import flush_recalls
from memoryhub.backup.create import create_backup
from tenants.scope import tenant_scope
from tests.releases.sample import fill, paths_to_read

HERE = Path(__file__).parent
VERSION = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text())["project"]["version"]


def test_record(api, acme, server, settings):
    settings.MEMORYHUB_OUTBOUND_ALLOW = ["127.0.0.1"]
    folder = HERE / VERSION
    assert not folder.exists(), "A release's record never changes. Raise the version first."
    fill(api, acme, f"{server}/healthz")
    flush_recalls()
    with tenant_scope(acme):
        rows = {model._meta.db_table: model.objects.count() for model in tables()}
    assert [table for table, count in rows.items() if not count] == [], "The sample needs a row of every kind."

    replies = {path: api.ok("GET", path) for path in paths_to_read(api)}
    record = {"secret_key": django_settings.SECRET_KEY, "api_key": api.key, "rows": rows, "replies": replies}
    folder.mkdir()
    create_backup(folder / "backup", None)
    for name, document in {"openapi.json": api.ok("GET", "/openapi.json"), "contents.json": record}.items():
        (folder / name).write_text(json.dumps(document, ensure_ascii=False, separators=(",", ":")) + "\n")
