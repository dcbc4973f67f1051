import io
import json

import pytest
from django.core.management import CommandError, call_command

from tests.fixtures.api import Api


def rotate(key, *options, tenant="acme"):
    output = io.StringIO()
    call_command("key", "rotate", str(key.id), "--tenant", tenant, "--json", *options, stdout=output)
    return json.loads(output.getvalue())["api_key"]


def test_both_keys_work_during_the_overlap_with_the_same_rights(client_for, acme, server):
    old = client_for(acme, ["read"], user_id="alice")

    new = Api(server, rotate(acme.keys.get()))

    assert old.get("/v1/memories").status_code == new.get("/v1/memories").status_code == 200
    before, after = acme.keys.order_by("created_at")
    assert (after.scopes, after.subject_id, after.expires_at) == (["read"], before.subject_id, None)
    assert before.expires_at is not None


def test_with_no_overlap_the_old_key_ends_at_once_and_cannot_be_rotated_again(api, acme, server):
    key = acme.keys.get()
    with pytest.raises(CommandError, match="no such key"):
        rotate(key, tenant="globex")

    new = Api(server, rotate(key, "--overlap", "0"))

    assert api.get("/v1/memories").status_code == 401
    assert new.ok("GET", "/v1/audit")["items"]
    with pytest.raises(CommandError, match="ended already"):
        rotate(key)
