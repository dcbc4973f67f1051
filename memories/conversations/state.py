"""Working state: one versioned JSON document for each session, from which an interrupted task can resume."""

import json
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from audit.actor import Actor
from audit.log import audited
from memories.conversations.policy import ConversationPolicy
from memories.conversations.secrets import keep_secrets
from memories.conversations.sessions import claim_session, lock_session
from memories.models import Session
from memories.store.access import Caller
from memories.store.policy import mask_repeats, screen
from memories.store.secrets import loaded
from tenants.errors import StaleVersion, TooLarge
from tenants.policies import merge_patch

MAX_STATE_BYTES = 1024 * 1024


@dataclass(frozen=True)
class WorkingState:
    """Version 0 is a state that was never written. One that has expired reads as empty, at a version of its own."""

    state: dict[str, Any]
    version: int
    expires_at: datetime | None = None
    masked: tuple[str, ...] = ()


def read_state(session: Session) -> WorkingState:
    if session.state_expires_at and session.state_expires_at <= timezone.now():
        return WorkingState({}, session.state_version + 1)
    # What is stored may still repeat a secret: until a job has masked it, and all through a legal hold.
    state = mask_repeats(session.state, loaded(session.secrets))
    return WorkingState(state, session.state_version, session.state_expires_at)


def write_state(
    caller: Caller,
    *,
    user_id: str | None,
    session_id: str,
    state: dict[str, Any],
    agent_id: str | None = None,
    merge: bool = False,
    if_version: int | None = None,
    ttl_seconds: int | None = None,
) -> WorkingState:
    """Replace the state, or with `merge` apply `state` as a JSON Merge Patch. Starts the session if there is none.

    The time to live runs from each write. When none is given, the last one given for this session holds, else the
    tenant's. 0 is no limit.
    """
    party = caller.party(user_id, agent_id)
    screened = screen(state, "state")
    with audited(caller.actor) as log:
        session, _ = claim_session(caller, log, party, session_id)
        before = read_state(session)
        if if_version is not None and if_version != before.version:
            raise StaleVersion(f"If-Match: the state is now at version {before.version}.")
        value = mask_repeats(screened.value, keep_secrets(log, session, screened.secrets))
        session.state = merge_patch(before.state, value) if merge else value
        if len(json.dumps(session.state, ensure_ascii=False).encode()) > MAX_STATE_BYTES:
            raise TooLarge(f"state: may be at most {MAX_STATE_BYTES // 2**20} MiB as JSON.")
        session.state_version, session.updated_at = before.version + 1, timezone.now()
        session.state_ttl = session.state_ttl if ttl_seconds is None else ttl_seconds
        ttl = ConversationPolicy.current().state_ttl_seconds if session.state_ttl is None else session.state_ttl
        session.state_expires_at = session.updated_at + timedelta(seconds=ttl) if ttl else None
        session.save(update_fields=["state", "state_version", "state_ttl", "state_expires_at", "updated_at"])
        log.add("session.state_changed", session.id, session.owner_id, version=session.state_version)
    return WorkingState(session.state, session.state_version, session.state_expires_at, screened.masked)


def sessions_with_expired_state() -> QuerySet[Session]:
    """A legal hold keeps expired state in the database, though it no longer reads."""
    return Session.objects.filter(state_expires_at__lte=timezone.now(), owner__hold=False, owner__erased_at=None)


def clear_expired_states(actor: Actor, limit: int) -> int:
    """Remove the text of up to `limit` expired states, and count them."""
    due = list(sessions_with_expired_state().values_list("id", flat=True)[:limit])
    for session_id in due:
        with audited(actor) as log:
            session = lock_session(session_id)
            if session and (state := read_state(session)).version > session.state_version and not session.owner.hold:
                Session.objects.filter(id=session.id).update(
                    state={}, state_version=state.version, state_expires_at=None
                )
                log.add("session.state_expired", session.id, session.owner_id, version=state.version)
    return len(due)
