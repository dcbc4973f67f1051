"""A tenant with one of everything, in which every text is markup that would run or draw if it were not escaped."""

from dataclasses import dataclass

import pytest
from django.urls import reverse

from audit.actor import COMMAND
from memories.models import Memory, Message, Review, Session, Subject
from memories.models.document import Document
from memories.models.imports import Import
from memories.models.know_how import Skill
from memories.models.privacy import Erasure, Export
from memories.models.upkeep import Step
from memories.models.withdrawal import HiddenPassage
from memories.recall import flush_recalls
from memories.store.keys import issue_key
from memoryhub.console.urls import tenant_pages
from tenants.invitations import invite
from tenants.models import Job, Tenant
from tenants.models.webhook import Delivery, Webhook
from tenants.scope import tenant_scope
from tests.fixtures.api import run_jobs
from tests.fixtures.console import Staff
from tests.fixtures.conversations import Talk
from tests.fixtures.transfer import upload

MARKUP = "\"'><img data-planted src=x>"
AGENTS_PAGES = ("know_how", "environment_edit")


@dataclass
class Furnished:
    ids: dict
    markup: str = MARKUP

    def routes(self, slug="acme"):
        """Each route's name, address and view."""
        for route in tenant_pages:
            arguments = {name: self.ids[name] for name in route.pattern.converters}
            if route.name in AGENTS_PAGES:
                arguments["subject_id"] = self.ids["agent"]
            yield route.name, reverse(f"console:{route.name}", kwargs={"slug": slug, **arguments}), route.callback


@pytest.fixture
def furnished(api, acme, receiver, settings):
    Tenant.objects.filter(id=acme.id).update(name=MARKUP)
    colleague = Staff(acme, "editor", "colleague@acme.test")
    api.remember("Leaving soon", "leaver")
    api.finish(api.ok("POST", "/v1/erasures", {"user_id": "leaver", "reference": MARKUP}))
    talk = Talk(api, MARKUP, MARKUP)
    talk.say({"role": "user", "name": MARKUP, "content": f"I prefer {MARKUP} tea."}, agent_id=f"a{MARKUP}")
    api.ok("PUT", f"{talk.path}/state", {"state": {MARKUP: MARKUP}}, params={"user_id": MARKUP})
    talk.compact()
    labels = dict.fromkeys(["summary", "memory_type", "namespace", "key"], MARKUP)
    memory = api.remember(f"Tea {MARKUP}", MARKUP, entities=[MARKUP], metadata={MARKUP: MARKUP}, **labels)
    path = f"/v1/memories/{memory['memory_id']}"
    api.ok("PATCH", path, {"content": f"Green tea {MARKUP}{MARKUP}", "summary": MARKUP * 2, "reason": MARKUP})
    settings.MEMORYHUB_OUTBOUND_ALLOW = ["127.0.0.1"]
    api.ok("POST", "/v1/webhooks", {"url": receiver.url, "events": ["memory.feedback"]})
    api.ok("POST", f"{path}/feedback", {"signal": "wrong"})
    api.ok("PUT", f"/v1/teams/{MARKUP}/members", {"user_ids": [MARKUP]})
    api.ok("POST", "/v1/skills", {"agent_id": f"a{MARKUP}", "name": MARKUP, "steps": [MARKUP]})
    files = {"file": ("a.md", f"# {MARKUP}\nText".encode())}
    api.ok("POST", "/v1/documents", files=files, data={"team_id": MARKUP, "name": MARKUP})
    upload(api, "content\nI like tea\nI love tea!\n", user_id="importer")
    run_jobs()
    api.ok("POST", "/v1/memories/archive", {})
    api.recall("tea", MARKUP)
    api.ok("POST", "/v1/exports", {"user_id": MARKUP})
    run_jobs()
    flush_recalls()
    invite(COMMAND, acme, "invited@acme.test", "editor")
    with tenant_scope(acme):
        said = Message.objects.earliest("created_at")
        doubt = HiddenPassage.objects.create(owner=said.owner, message=said, start=5, end=20, kind="doubtful")
        ids = {
            "passage_id": doubt.id,
            "memory_id": Memory.objects.get(id=memory["memory_id"]).id,
            "subject_id": Subject.objects.get(kind="user", external_id=MARKUP).id,
            "team_id": Subject.objects.get(kind="team").id,
            "agent": Subject.objects.get(kind="agent").id,
            "entity_id": api.ok("GET", "/v1/entities", params={"user_id": MARKUP})["items"][0]["entity_id"],
            "skill_id": Skill.objects.get().id,
            "step_id": Step.objects.earliest("id").id,
            "import_id": Import.objects.latest("created_at").id,
            "document_id": Document.objects.get().id,
            "webhook_id": Webhook.objects.get().id,
            "delivery_id": Delivery.objects.get().id,
            "session_id": Session.objects.get().id,
            "review_id": Review.objects.get().id,
            "erasure_id": Erasure.objects.get().id,
            "export_id": Export.objects.get().id,
            "job_id": Job.objects.filter(tenant=acme).latest("created_at").id,
            "key_id": issue_key(COMMAND, ["read"], name=MARKUP, user_id=MARKUP)[0].id,
            "member_id": colleague.user.memberships.get().id,
            "invitation_id": acme.invitations.get().id,
        }
    yield Furnished(ids)
    Tenant.objects.filter(id=acme.id).update(name="acme")
