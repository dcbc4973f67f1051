"""Links into the portal, and the visits that they open. Only a token's hash is stored."""

import re
import secrets
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID, uuid4

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.dispatch import receiver
from django.utils import timezone
from django.utils.crypto import salted_hmac

from audit.actor import Actor
from audit.log import audited
from audit.models import Event
from memories.models import Subject
from memories.models.privacy import PortalPass
from memories.privacy.restrictions import Person, claim_person
from tenants.encryption import digest_of
from tenants.models import Tenant
from tenants.scope import current_tenant
from tenants.staff import no_longer_owner

LINK_LIFE = timedelta(minutes=15)
VISIT_LIFE = timedelta(hours=1)
_TOKEN = re.compile(r"([0-9a-f]{32})[0-9a-f]{64}")


@dataclass(frozen=True)
class PortalLink:
    """The token is derived from the id, so that a retried request gets the same link though none is stored."""

    id: UUID
    expires_at: datetime
    token: str

    @classmethod
    def of(cls, link_id: UUID, expires_at: datetime) -> "PortalLink":
        secret = salted_hmac("memoryhub.portal", link_id.hex, algorithm="sha256").hexdigest()
        return cls(link_id, expires_at, f"{current_tenant().id.hex}{secret}")

    @property
    def path(self) -> str:
        return f"/portal/open/{self.token}/"


def _passes(token: str, *, opened: bool) -> QuerySet[PortalPass]:
    live = PortalPass.objects.filter(expires_at__gt=timezone.now(), subject__erased_at=None)
    return live.filter(digest=digest_of(token), opened=opened).select_related("subject")


def create_portal_link(actor: Actor, person: Person) -> PortalLink:
    link = PortalLink.of(uuid4(), timezone.now() + LINK_LIFE)
    with audited(actor) as log:
        subject = claim_person(person)
        PortalPass.objects.create(id=link.id, subject=subject, digest=digest_of(link.token), expires_at=link.expires_at)
        log.add("portal.link_created", link.id, subject.id)
    return link


def tenant_of(token: str) -> Tenant | None:
    """A token starts with its tenant's id, since the portal has no other way to tell."""
    match = _TOKEN.fullmatch(token)
    return Tenant.objects.filter(id=match[1], suspended=False).first() if match else None


def link_works(token: str) -> bool:
    return _passes(token, opened=False).exists()


def open_link(token: str) -> str | None:
    """Use the link up, and give the token of the visit."""
    found = _passes(token, opened=False).first()
    if found is None:
        return None
    visit = f"{current_tenant().id.hex}{secrets.token_hex(32)}"
    with audited(Actor("person", str(found.subject_id))) as log:
        unused = PortalPass.objects.filter(id=found.id, opened=False)
        if not unused.update(digest=digest_of(visit), opened=True, expires_at=timezone.now() + VISIT_LIFE):
            return None
        log.add("portal.opened", found.id, found.subject_id)
    return visit


def visitor(token: str) -> Subject | None:
    found = _passes(token, opened=True).first()
    return found.subject if found else None


def opened_from(visit: str, link: str) -> bool:
    found = _passes(visit, opened=True).first()
    return found is not None and secrets.compare_digest(PortalLink.of(found.id, found.expires_at).token, link)


def end_visit(token: str) -> None:
    PortalPass.objects.filter(digest=digest_of(token), opened=True).delete()


@receiver(no_longer_owner)
def end_passes_from(user: User, **_: Any) -> None:
    made = Event.objects.filter(action="portal.link_created", actor_kind="staff", actor_id=str(user.pk))
    recent = made.filter(at__gt=timezone.now() - LINK_LIFE - VISIT_LIFE)
    PortalPass.objects.filter(id__in=list(recent.values_list("object_id", flat=True))).delete()
