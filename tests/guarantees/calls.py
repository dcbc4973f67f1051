"""One valid call for every operation of the API, each about the user alice and things of hers."""

import itertools
from dataclasses import dataclass, field

from django.utils import timezone

from memories.models.upkeep import Step
from tenants.models import Job
from tenants.scope import tenant_scope
from tests.fixtures.api import run_jobs

PERSONAL, SHARED = "zebra5521", "okapi8830"
"""Markers in what only alice may read, and in what belongs to her tenant."""

ALICE = {"user_id": "alice"}
NOTE = ALICE | {"content": "Planted note"}
QUESTION = ALICE | {"query": "the shed code"}
ASKED = [{"role": "user", "content": "What is my shed code?"}]
SAID = [{"role": "user", "content": f"My shed code is {PERSONAL}."}]


@dataclass
class Call:
    """`{thing}` in the path, or as a value in the body, stands for the id of a new thing that `Things` makes."""

    path: str
    body: object = None
    upload: dict = field(default_factory=dict)

    def request(self, method, things):
        options = {"files": self.upload, "data": self.body} if self.upload else {"json": _filled(self.body, things)}
        return {"method": method, "url": self.path.format_map(things), **options}


def _filled(value, things):
    if isinstance(value, dict):
        return {name.format_map(things): _filled(each, things) for name, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, things) for each in value]
    return value.format_map(things) if isinstance(value, str) else value


class Things:
    """Makes alice's things on demand, so that no call depends on what another left."""

    def __init__(self, api, tenant, receiver):
        self.api, self.tenant, self.receiver, self.numbers = api, tenant, receiver, itertools.count()

    def __getitem__(self, name):
        with tenant_scope(self.tenant):
            return str(getattr(self, name)())

    def unique(self):
        return f"n{next(self.numbers)}"

    def memory(self):
        return self.api.remember(f"The shed code is {PERSONAL}", entities=[PERSONAL], dedupe=False)["memory_id"]

    def deleted_memory(self):
        memory_id = self.api.remember(f"{PERSONAL} {self.unique()}")["memory_id"]
        self.api.ok("DELETE", f"/v1/memories/{memory_id}")
        return memory_id

    def session(self):
        session_id = self.unique()
        self.added = self.api.ok("POST", f"/v1/sessions/{session_id}/messages", ALICE | {"messages": SAID})
        self.api.ok("PUT", f"/v1/sessions/{session_id}/state", ALICE | {"state": {"code": PERSONAL}})
        return session_id

    def message(self):
        self.session()
        return self.added["message_ids"][0]

    def hidden_passage(self):
        self.session()
        self.api.ok("POST", "/v1/memories/forget", ALICE | {"query": "the shed code"})
        return self.api.ok("GET", "/v1/hidden-passages")["items"][0]["passage_id"]

    def job(self):
        self.session()
        return self.added["job_id"]

    def failed_job(self):
        job_id = self.job()
        Job.objects.filter(id=job_id).update(status="failed", finished_at=timezone.now())
        return job_id

    def entity(self):
        self.memory()
        return self.api.ok("GET", "/v1/entities", params=ALICE | {"name": PERSONAL})["items"][0]["entity_id"]

    def erasure(self):
        return self.api.ok("POST", "/v1/erasures", {"user_id": "gone"})["erasure_id"]

    def export(self):
        self.memory()
        job = self.api.finish(self.api.ok("POST", "/v1/exports", ALICE))
        return job["result"]["download_url"].split("/")[-2]

    def upload(self):
        return self.api.ok("POST", "/v1/imports", data=ALICE, files=FILE)["import_id"]

    def document(self):
        files = {"file": (f"{PERSONAL}-{self.unique()}.md", PERSONAL.encode())}
        job = self.api.finish(self.api.ok("POST", "/v1/documents", data=ALICE, files=files))
        return job["result"]["document_ids"][0]

    def profile_field(self):
        self.api.ok(
            "PATCH", "/v1/settings", {"shaping": {"profile_fields": [{"name": "hat", "description": "Hat size"}]}}
        )
        return "hat"

    def skill(self):
        skill = {"agent_id": "bot", "name": self.unique(), "description": SHARED, "steps": ["Look"]}
        skill_id = self.api.ok("POST", "/v1/skills", skill)["skill_id"]
        self.api.ok("POST", f"/v1/skills/{skill_id}/outcomes", ALICE | {"success": False, "note": PERSONAL})
        return skill_id

    def step(self):
        for text in ("The shed is behind the old house", "The shed is behind the old house."):
            self.api.remember(text, namespace="twins", dedupe=False)
        self.api.finish(self.api.ok("POST", "/v1/memories/archive"))
        return Step.objects.filter(undone_at=None).first().id

    def key(self):
        return self.api.ok("POST", "/v1/keys", ALICE | {"name": PERSONAL})["key_id"]

    def url(self):
        return self.receiver

    def webhook(self):
        hook = {"url": self.receiver, "events": ["memory.reverted"], "description": SHARED}
        return self.api.ok("POST", "/v1/webhooks", hook)["webhook_id"]

    def delivery(self):
        path = f"/v1/webhooks/{self.webhook()}"
        self.api.ok("POST", f"{path}/test")
        run_jobs()
        return f"{path}/deliveries/{self.api.ok('GET', f'{path}/deliveries')['items'][0]['delivery_id']}"


FILE = {"file": ("notes.csv", f"content\nImported {PERSONAL}\n".encode())}
MCP_CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "recall", "arguments": QUESTION}}

CALLS = {
    "GET v1/audit": Call("/v1/audit"),
    "GET v1/audit/verify": Call("/v1/audit/verify"),
    "GET v1/settings": Call("/v1/settings"),
    "PATCH v1/settings": Call("/v1/settings", {"time_zone": "UTC"}),
    "GET v1/keys": Call("/v1/keys"),
    "POST v1/keys": Call("/v1/keys", {}),
    "GET v1/keys/*": Call("/v1/keys/{key}"),
    "POST v1/keys/*/rotate": Call("/v1/keys/{key}/rotate"),
    "DELETE v1/keys/*": Call("/v1/keys/{key}"),
    "POST v1/tenants": Call("/v1/tenants", {"slug": "initech"}),
    "GET v1/tenants": Call("/v1/tenants"),
    "GET v1/tenants/*": Call("/v1/tenants/acme"),
    "GET v1/tenants/*/usage": Call("/v1/tenants/acme/usage"),
    "POST v1/tenants/*/suspend": Call("/v1/tenants/initech/suspend"),
    "POST v1/tenants/*/resume": Call("/v1/tenants/initech/resume"),
    "DELETE v1/tenants/*": Call("/v1/tenants/initech"),
    "GET v1/signing-key": Call("/v1/signing-key"),
    "GET v1/jobs": Call("/v1/jobs"),
    "GET v1/jobs/*": Call("/v1/jobs/{job}"),
    "POST v1/jobs/*/retry": Call("/v1/jobs/{failed_job}/retry"),
    "POST v1/memories": Call("/v1/memories", NOTE),
    "GET v1/memories": Call("/v1/memories?user_id=alice"),
    "POST v1/memories/batch": Call("/v1/memories/batch", {"items": [NOTE]}),
    "GET v1/memories/*": Call("/v1/memories/{memory}"),
    "PATCH v1/memories/*": Call("/v1/memories/{memory}", {"content": "Edited"}),
    "DELETE v1/memories/*": Call("/v1/memories/{memory}?permanent=true"),
    "GET v1/memories/*/versions": Call("/v1/memories/{memory}/versions"),
    "POST v1/memories/forget": Call("/v1/memories/forget", ALICE | {"query": "{memory} the shed code"}),
    "GET v1/hidden-passages": Call("/v1/hidden-passages?user_id=alice"),
    "DELETE v1/hidden-passages/*": Call("/v1/hidden-passages/{hidden_passage}"),
    "POST v1/hidden-passages/*/release": Call("/v1/hidden-passages/{hidden_passage}/release"),
    "POST v1/memories/*/restore": Call("/v1/memories/{deleted_memory}/restore"),
    "POST v1/memories/*/feedback": Call("/v1/memories/{memory}/feedback", {"signal": "wrong"}),
    "POST v1/memories/retrieve": Call("/v1/memories/retrieve", QUESTION | {"explain": True}),
    "POST v1/memories/retrieve/batch": Call("/v1/memories/retrieve/batch", {"items": [QUESTION]}),
    "POST v1/memories/archive": Call("/v1/memories/archive"),
    "POST v1/upkeep/preview": Call("/v1/upkeep/preview", {"days": 9000}),
    "GET v1/upkeep/steps": Call("/v1/upkeep/steps"),
    "POST v1/upkeep/steps/*/undo": Call("/v1/upkeep/steps/{step}/undo"),
    "GET v1/sessions": Call("/v1/sessions?user_id=alice"),
    "GET v1/sessions/*": Call("/v1/sessions/{session}?user_id=alice"),
    "DELETE v1/sessions/*": Call("/v1/sessions/{session}?user_id=alice"),
    "GET v1/sessions/*/messages": Call("/v1/sessions/{session}/messages?user_id=alice"),
    "POST v1/sessions/*/messages": Call(
        "/v1/sessions/new/messages", ALICE | {"messages": [{"role": "user", "content": "Hi"}]}
    ),
    "GET v1/sessions/*/state": Call("/v1/sessions/{session}/state?user_id=alice"),
    "PUT v1/sessions/*/state": Call("/v1/sessions/{session}/state?user_id=alice", {"state": {}}),
    "PATCH v1/sessions/*/state": Call("/v1/sessions/{session}/state?user_id=alice", {"state": {"a": 1}}),
    "POST v1/sessions/*/compact": Call("/v1/sessions/{session}/compact", ALICE),
    "POST v1/sessions/*/end": Call("/v1/sessions/{session}/end", ALICE),
    "DELETE v1/messages/*": Call("/v1/messages/{message}"),
    "GET v1/messages/*/decisions": Call("/v1/messages/{message}/decisions"),
    "POST v1/context": Call("/v1/context", QUESTION | {"session_id": "{session}", "agent_id": "bot"}),
    "GET v1/users": Call("/v1/users"),
    "POST v1/users/restrictions": Call("/v1/users/restrictions", {"user_id": "carol", "paused": True}),
    "GET v1/profile": Call("/v1/profile?user_id=alice"),
    "PATCH v1/profile": Call("/v1/profile", ALICE | {"fields": {"{profile_field}": "Planted value"}}),
    "GET v1/entities": Call("/v1/entities?user_id=alice"),
    "GET v1/entities/*": Call("/v1/entities/{entity}"),
    "GET v1/teams": Call("/v1/teams"),
    "PUT v1/teams/*/members": Call("/v1/teams/sales/members", {"user_ids": ["alice"]}),
    "GET v1/teams/*/members": Call("/v1/teams/sales/members"),
    "PUT v1/agents/*/environment": Call("/v1/agents/bot/environment", {"environment": {"system": "Linux"}}),
    "GET v1/agents/*/environment": Call("/v1/agents/bot/environment"),
    "POST v1/skills": Call("/v1/skills", {"agent_id": "bot", "name": "deploy", "steps": ["Push"]}),
    "POST v1/skills/import": Call(
        "/v1/skills/import", {"agent_id": "bot"}, {"file": ("a.yaml", b"name: a\nsteps: [b]")}
    ),
    "GET v1/skills": Call("/v1/skills?agent_id=bot"),
    "GET v1/skills/*": Call("/v1/skills/{skill}"),
    "PATCH v1/skills/*": Call("/v1/skills/{skill}", {"description": "Changed"}),
    "DELETE v1/skills/*": Call("/v1/skills/{skill}"),
    "GET v1/skills/*/versions": Call("/v1/skills/{skill}/versions"),
    "GET v1/skills/*/outcomes": Call("/v1/skills/{skill}/outcomes"),
    "POST v1/skills/*/outcomes": Call("/v1/skills/{skill}/outcomes", ALICE | {"success": True}),
    "POST v1/imports": Call("/v1/imports", ALICE, {"file": ("notes.csv", b"content\nPlanted row\n")}),
    "GET v1/imports/*": Call("/v1/imports/{upload}"),
    "GET v1/imports/*/failures": Call("/v1/imports/{upload}/failures"),
    "POST v1/documents": Call("/v1/documents", ALICE, {"file": ("notes.md", b"Planted passage")}),
    "GET v1/documents": Call("/v1/documents"),
    "GET v1/documents/*": Call("/v1/documents/{document}"),
    "GET v1/documents/*/passages": Call("/v1/documents/{document}/passages"),
    "DELETE v1/documents/*": Call("/v1/documents/{document}"),
    "POST v1/exports": Call("/v1/exports", ALICE),
    "GET v1/exports/*/download": Call("/v1/exports/{export}/download"),
    "POST v1/portal-links": Call("/v1/portal-links", ALICE),
    "POST v1/webhooks": Call("/v1/webhooks", {"url": "{url}", "events": ["memory.reverted"]}),
    "GET v1/webhooks": Call("/v1/webhooks"),
    "GET v1/webhooks/*": Call("/v1/webhooks/{webhook}"),
    "PATCH v1/webhooks/*": Call("/v1/webhooks/{webhook}", {"enabled": False}),
    "DELETE v1/webhooks/*": Call("/v1/webhooks/{webhook}"),
    "POST v1/webhooks/*/rotate": Call("/v1/webhooks/{webhook}/rotate"),
    "POST v1/webhooks/*/test": Call("/v1/webhooks/{webhook}/test"),
    "GET v1/webhooks/*/deliveries": Call("/v1/webhooks/{webhook}/deliveries"),
    "POST v1/webhooks/*/deliveries/*/resend": Call("{delivery}/resend"),
    "POST api/memory/write": Call("/api/memory/write", NOTE),
    "POST api/memory/recall": Call("/api/memory/recall", QUESTION),
    "POST api/session/context": Call("/api/session/context", QUESTION),
    "POST mcp": Call("/mcp", MCP_CALL),
    "GET openai/v1/models": Call("/openai/v1/models"),
    "POST openai/v1/chat/completions": Call("/openai/v1/chat/completions", {"user": "alice", "messages": ASKED}),
    "GET mem0/v1/ping": Call("/mem0/v1/ping/"),
    "POST mem0/v3/memories/add": Call(
        "/mem0/v3/memories/add/", ALICE | {"messages": [{"role": "user", "content": "Hi"}]}
    ),
    "GET mem0/v1/event/*": Call("/mem0/v1/event/{job}/"),
    "GET mem0/v1/events": Call("/mem0/v1/events/"),
    "POST mem0/v3/memories": Call("/mem0/v3/memories/", {"filters": {"user_id": "*"}}),
    "POST mem0/v3/memories/search": Call("/mem0/v3/memories/search/", {"query": "shed", "filters": {"user_id": "*"}}),
    "GET mem0/v1/memories/*": Call("/mem0/v1/memories/{memory}/"),
    "PUT mem0/v1/memories/*": Call("/mem0/v1/memories/{memory}/", {"text": "Updated"}),
    "DELETE mem0/v1/memories/*": Call("/mem0/v1/memories/{memory}/"),
    "GET mem0/v1/memories/*/history": Call("/mem0/v1/memories/{memory}/history/"),
    "PUT mem0/v1/batch": Call("/mem0/v1/batch/", {"memories": [{"memory_id": "{memory}", "text": "Batched"}]}),
    "DELETE mem0/v1/batch": Call("/mem0/v1/batch/", {"memories": [{"memory_id": "{memory}"}]}),
    "POST mem0/v1/feedback": Call("/mem0/v1/feedback/", {"memory_id": "{memory}", "feedback": "POSITIVE"}),
    "GET mem0/v1/entities": Call("/mem0/v1/entities/"),
    "POST v1/imports/*/cancel": Call("/v1/imports/{upload}/cancel"),
    # These reach all that alice has, so they come last.
    "POST v1/redactions": Call("/v1/redactions", ALICE | {"text": "shed code"}),
    "POST v1/redactions/policy": Call("/v1/redactions/policy"),
    "DELETE mem0/v1/memories": Call("/mem0/v1/memories/?user_id=*"),
    "POST v1/users/merge": Call("/v1/users/merge", {"from_user_id": "alice", "user_id": "bob"}),
    "GET v1/erasures/*": Call("/v1/erasures/{erasure}"),
    "POST v1/erasures": Call("/v1/erasures", ALICE),
    "POST api/memory/clear": Call("/api/memory/clear", ALICE),
    "DELETE mem0/v2/entities/*/*": Call("/mem0/v2/entities/user/alice/"),
}
