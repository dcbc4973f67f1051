"""Versions, and the keyed binding that ties each one's content to the audit chain."""

import hmac
import secrets
from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Q
from django.utils import timezone

from audit.chain import Verdict
from audit.checkpoints import verify_with_checkpoints
from audit.log import Log
from audit.models import Event
from memories.models import WRITABLE_FIELDS, Memory, Version
from memories.store import index
from memories.store.entities import link_entities
from memories.visibility.withdrawing import follow_memories

PAGE = 1000


def binding_of(version: Version) -> str:
    return hmac.new(bytes(version.binding_key), version.content.encode(), "sha256").hexdigest()


def bind(log: Log, version: Version, action: str, **details: Any) -> None:
    """Give the version a new key, and record its content's HMAC as `memory.ACTION`. The caller saves the version."""
    version.binding_key = secrets.token_bytes(32)
    details |= {"version": version.number, "binding": binding_of(version)}
    log.add(f"memory.{action}", version.memory_id, version.memory.owner_id, **details)


def add_versions(log: Log, memories: Iterable[Memory], action: str, reason: str = "", **details: Any) -> None:
    Version.objects.bulk_create([new_version(log, memory, action, reason, **details) for memory in memories])


def new_version(log: Log, memory: Memory, action: str, reason: str = "", **details: Any) -> Version:
    values = {name: getattr(memory, name) for name in (*WRITABLE_FIELDS, "status")}
    version = Version(
        memory=memory,
        number=memory.version,
        action=action,
        content=memory.content,
        snapshot={name: value.isoformat() if isinstance(value, datetime) else value for name, value in values.items()},
        reason=reason,
        actor_kind=log.actor.kind,
        actor_id=log.actor.id,
        created_at=memory.updated_at,
    )
    bind(log, version, action, **details)
    return version


def save_changes(
    log: Log,
    memories: Sequence[Memory],
    fields: Sequence[str],
    action: str,
    reason: str = "",
    *,
    vectors: Sequence[index.Vectors | None] | None = None,
    **details: Any,
) -> None:
    """Save `fields` of locked memories, each as a new version with its audit event, and bring the index in line.

    `vectors` are those of their new contents. Without them, the backlog job embeds a content that has changed.
    """
    if not memories:
        return
    now = timezone.now()
    for memory in memories:
        memory.version += 1
        memory.updated_at = memory.upkeep_at = now
    Memory.objects.bulk_update(memories, [*fields, "version", "updated_at", "upkeep_at"], batch_size=200)
    add_versions(log, memories, action, reason, **details)
    index.index_memories(memories, vectors or [None] * len(memories))
    if {"content", "entities", "audience"}.intersection(fields):
        link_entities(memories)
    if {"content", "status", "valid_to", "expires_at"}.intersection(fields):
        follow_memories(memories)


def verify_audit() -> Verdict:
    """Check the tenant's chain and its checkpoints, and that each version says what the chain last recorded for it."""
    chain = verify_with_checkpoints()
    page = list(Version.objects.order_by("id")[:PAGE]) if chain.valid else []
    while page:
        # A second look tells a redaction that committed between the two reads from tampering.
        suspects = _unbound(page)
        if forged := _unbound(list(Version.objects.filter(id__in=[version.id for version in suspects]))):
            problem = f"Version {forged[0].number} of memory {forged[0].memory_id} is not the one that was recorded."
            return Verdict(chain.events, problem)
        page = list(Version.objects.filter(id__gt=page[-1].id).order_by("id")[:PAGE])
    return chain


def _unbound(versions: list[Version]) -> list[Version]:
    about = Q(object_type="memory", object_id__in={str(version.memory_id) for version in versions})
    events = Event.objects.filter(about, details__has_key="binding").values_list("object_id", "details")
    recorded = {(memory_id, details["version"]): details["binding"] for memory_id, details in events}
    return [one for one in versions if recorded.get((str(one.memory_id), one.number)) != binding_of(one)]
