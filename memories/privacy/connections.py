"""A person's connected assistants: connecting one, renewing its tokens, and disconnecting it."""

from collections.abc import Iterable
from datetime import timedelta
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from audit.actor import Actor
from audit.log import audited
from memories.models import Subject
from memories.models.connection import Connection
from memories.store.subjects import lock_subjects
from tenants.errors import NotFound
from tenants.keys import create_key, revoke_key
from tenants.models import ApiKey
from tenants.scope import current_tenant

# An assistant may renew from two of its servers at once, or not get the reply.
RENEWAL_GRACE = timedelta(minutes=1)


def connect(connection_id: UUID, person_id: UUID, scopes: Iterable[str], name: str) -> Connection | None:
    """None if the person is gone, or if this consent was used before. Then it has leaked, and its connection ends."""
    actor = Actor("person", str(person_id))
    with audited(actor) as log:
        if not lock_subjects([person_id]):
            return None
        if earlier := Connection.objects.filter(id=connection_id).first():
            revoke_key(actor, current_tenant(), earlier.key_id)
            return None
        key, _ = create_key(actor, current_tenant(), scopes, name=name[:200], subject_id=person_id)
        log.add("assistant.connected", key.id, person_id, scopes=key.scopes)
        return Connection.objects.create(id=connection_id, subject_id=person_id, key_id=key.id)


def renew(key: ApiKey, generation: int) -> Connection | None:
    """None if the person is gone, or if this token was used before. Then it has leaked, and the connection ends."""
    actor = Actor("key", str(key.id))
    with audited(actor) as log:
        people = lock_subjects(filter(None, [key.subject_id]))
        connection = Connection.objects.filter(key_id=key.id, subject__in=people).first()
        if connection is None:
            return None
        # A later one than is stored was issued after the backup that has been restored.
        if generation >= connection.generation:
            connection.generation, connection.refreshed_at = generation + 1, timezone.now()
            connection.save()
            log.add("assistant.renewed", key.id, key.subject_id)
        elif generation + 1 < connection.generation or timezone.now() - connection.refreshed_at > RENEWAL_GRACE:
            revoke_key(actor, current_tenant(), key.id)
            return None
    return connection


def connected_keys(person: Subject) -> QuerySet[ApiKey]:
    key_ids = list(Connection.objects.filter(subject=person).values_list("key_id", flat=True))
    return current_tenant().keys.filter(id__in=key_ids, subject_id=person.id, revoked_at=None).order_by("created_at")


def disconnect(actor: Actor, person: Subject, key_id: UUID) -> None:
    if not connected_keys(person).filter(id=key_id).exists():
        raise NotFound("There is no such connection.")
    revoke_key(actor, current_tenant(), key_id)
