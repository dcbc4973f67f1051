"""The demo's story, which also serves to pin each page's number of queries."""

import io
import json
import re

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext

# More rows on a page never add to these.
QUERIES = {
    "": 15,
    "memories/": 8,
    "memories/?sort=importance&memory_type=fact": 8,
    "people/": 5,
    "review/": 9,
    "audit/": 11,
    "privacy/": 6,
    "jobs/": 4,
    "settings/members/": 5,
    "settings/keys/": 4,
    "PERSON": 8,
    "PERSONsessions/": 10,
    "MEMORY": 15,
}


def demo(slug):
    output = io.StringIO()
    call_command("demo", tenant=slug, json=True, stdout=output)
    return json.loads(output.getvalue())


def count_queries(staff, path):
    with CaptureQueriesContext(connection) as captured:
        staff.read(path)
    return sum(not re.match("SET search_path|BEGIN|COMMIT", query["sql"]) for query in captured)


def test_the_story_fills_every_page_in_a_fixed_number_of_queries(owner, api):
    demo("acme")
    assert "4 waiting" in owner.read("review/") and "TICKET-1042" in owner.read("privacy/")
    assert any("80万" in content for content in api.recall("华东区项目的预算是多少？", "li.wen"))
    assert api.ok("GET", "/v1/audit/verify")["valid"]
    before = api.listed(limit=200)
    demo("acme")
    assert api.listed(limit=200) == before

    [budget] = [each for each in api.ok("GET", "/v1/memories?limit=200")["items"] if "80万" in each["content"]]
    person, memory = owner.person("li.wen"), f"memories/{budget['memory_id']}/"

    def counts():
        return {
            path: count_queries(owner, path.replace("PERSON", person).replace("MEMORY", memory)) for path in QUERIES
        }

    assert counts() == QUERIES
    items = [{"content": f"Note {n}", "user_id": f"user {n}" if n % 2 else "li.wen"} for n in range(60)]
    api.ok("POST", "/v1/memories/batch", {"items": items})
    assert all(count <= QUERIES[path] for path, count in counts().items())


def test_a_tenant_with_real_data_is_left_alone(api):
    api.remember("Keeps bees")
    with pytest.raises(CommandError, match="holds data"):
        demo("acme")
    assert api.listed() == ["Keeps bees"]
