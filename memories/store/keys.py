"""Making a key that may be bound to one user or agent. The key holds the subject's random id, not its name."""

from collections.abc import Iterable
from datetime import datetime

from audit.actor import Actor
from audit.log import audited
from memories.store import subjects
from memories.store.fields import check_names
from tenants.errors import Invalid
from tenants.keys import create_key
from tenants.models import ApiKey
from tenants.scope import current_tenant


def issue_key(
    actor: Actor,
    scopes: Iterable[str],
    *,
    name: str = "",
    user_id: str | None = None,
    agent_id: str | None = None,
    expires_at: datetime | None = None,
) -> tuple[ApiKey, str]:
    if user_id is not None and agent_id is not None:
        raise Invalid("agent_id: a key is bound to a user or to an agent, not to both.")
    bound = subjects.user(user_id) if user_id is not None else None if agent_id is None else subjects.agent(agent_id)
    with audited(actor):
        subject_id = None
        if bound:
            check_names(bound)
            subject_id = subjects.claim_subjects([bound])[bound].id
        return create_key(actor, current_tenant(), scopes, name=name, subject_id=subject_id, expires_at=expires_at)
