"""A tenant with one of everything, in which every text is markup that would run or draw if it were not escaped."""

from dataclasses import dataclass

import pytest
from django.urls import reverse

from audit.actor import COMMAND
from memories.models import Memory, Review, Session, Subject
from memories.models.privacy import Erasure, Export
from memories.recall import flush_recalls
from memories.store.keys import issue_key
from memoryhub.console import pages
from tenants.invitations import invite
from tenants.models import Job, Tenant
from tenants.scope import tenant_scope
from tests.fixtures.api import run_jobs
from tests.fixtures.console import Staff
from tests.fixtures.conversations import Talk

MARKUP = "\"'><img data-planted src=x>"


@dataclass
class Furnished:
    ids: dict
    markup: str = MARKUP

    def routes(self, slug="acme"):
        """Each route's name, address and view."""
        for route in pages.collect("urlpatterns"):
            arguments = {name: self.ids[name] for name in route.pattern.converters}
            yield route.name, reverse(f"console:{route.name}", kwargs={"slug": slug, **arguments}), route.callback


@pytest.fixture
def furnished(api, acme):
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
    api.ok("POST", f"{path}/feedback", {"signal": "wrong"})
    api.recall("tea", MARKUP)
    api.ok("POST", "/v1/exports", {"user_id": MARKUP})
    run_jobs()
    flush_recalls()
    invite(COMMAND, acme, "invited@acme.test", "editor")
    with tenant_scope(acme):
        ids = {
            "memory_id": Memory.objects.get(id=memory["memory_id"]).id,
            "subject_id": Subject.objects.get(external_id=MARKUP).id,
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
