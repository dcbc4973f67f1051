"""An agent's environment: its system, tools and limits, as one JSON object."""

import json
from typing import Any

from django.utils import timezone

from audit.log import audited
from memories.models.know_how import Environment
from memories.store import subjects
from memories.store.access import Caller
from memories.store.fields import check_json, check_names
from memories.store.policy import screen
from tenants.errors import Forbidden, Invalid, StaleVersion

MAX_BYTES = 64 * 1024


def get_environment(caller: Caller, agent_id: str) -> Environment | None:
    caller.agent(agent_id)
    return Environment.objects.filter(subjects.matching(subjects.agent(agent_id), "agent__")).first()


def set_environment(
    caller: Caller, agent_id: str, environment: dict[str, Any], *, expected_version: int | None = None
) -> Environment:
    """Replace it. An agent with none is at version 0; an unchanged one keeps its version."""
    agent = teachable(caller, agent_id)
    check_json(environment, "environment")
    if len(json.dumps(environment, ensure_ascii=False).encode()) > MAX_BYTES:
        raise Invalid(f"environment: larger than the limit of {MAX_BYTES // 1024} KB.")
    environment = screen(environment, "environment").value
    with audited(caller.actor) as log:
        owner = subjects.claim_owner(agent)
        row = Environment.objects.filter(agent=owner).first() or Environment(agent=owner, version=0)
        if expected_version not in (None, row.version):
            raise StaleVersion(f"If-Match: the environment has changed, and is now at version {row.version}.")
        if row.version == 0 or row.environment != environment:
            row.environment, row.version, row.updated_at = environment, row.version + 1, timezone.now()
            row.save()
            log.add("environment.changed", owner.id, owner.id, version=row.version)
    return row


def teachable(caller: Caller, agent_id: str | None) -> subjects.Ref:
    """The agent whose know-how the caller may change. It reaches every user's context, so no one user's key may."""
    if caller.bound_user:
        raise Forbidden("An agent's know-how reaches all its users, and the key is bound to one.", "bound_key")
    agent = caller.agent(agent_id)
    if agent is None:
        raise Invalid("agent_id: this field is required.", "owner_required")
    check_names(agent)
    return agent
