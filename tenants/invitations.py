"""Inviting staff with a link that works once. It needs no mail server: the owner passes the link on."""

import secrets
from datetime import timedelta
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from audit.actor import Actor
from audit.log import audited
from tenants.encryption import digest_of
from tenants.errors import Conflict, Forbidden, NotFound
from tenants.models import Role, Tenant
from tenants.models.invitation import Invitation
from tenants.scope import tenant_scope
from tenants.staff import checked_email, create_account, inviter_of, set_role

LIFETIME = timedelta(days=7)


def invite(actor: Actor, tenant: Tenant, email: str, role: Role) -> str:
    """Return the link's token, which can't be had again. An earlier link for the address stops working."""
    email, token = checked_email(email), secrets.token_urlsafe(32)
    with tenant_scope(tenant), audited(actor) as log:
        if tenant.memberships.filter(user__email=email).exists():
            raise Conflict("email: this address belongs to a member already.", "already_member")
        terms = {"role": role, "digest": digest_of(token), "expires_at": timezone.now() + LIFETIME}
        invitation, _ = Invitation.objects.update_or_create(tenant=tenant, email=email, defaults=terms)
        log.add("invitation.created", invitation.id, role=role)
    return token


def withdraw_invitation(actor: Actor, tenant: Tenant, invitation_id: UUID) -> None:
    with tenant_scope(tenant), audited(actor) as log:
        if not tenant.invitations.filter(id=invitation_id).delete()[0]:
            raise NotFound("There is no such invitation.")
        log.add("invitation.withdrawn", invitation_id)


def find_invitation(token: str) -> Invitation:
    open_ones = Invitation.objects.filter(expires_at__gt=timezone.now(), tenant__suspended=False)
    invitation = open_ones.select_related("tenant").filter(digest=digest_of(token)).first()
    if invitation is None or not _has_owner_behind(invitation):
        raise _ended()
    return invitation


def _has_owner_behind(invitation: Invitation) -> bool:
    """Removing an owner withdraws their invitations, but does not see one that they are making at that moment."""
    with tenant_scope(invitation.tenant):
        inviter = inviter_of(invitation)
    return inviter is None or invitation.tenant.memberships.filter(user=inviter, role=Role.OWNER).exists()


def accept_invitation(invitation: Invitation, user: User) -> None:
    if user.email != invitation.email:
        raise Forbidden("The invitation is for another address.")
    actor = Actor("staff", str(user.pk))
    with tenant_scope(invitation.tenant), audited(actor) as log:
        if not Invitation.objects.filter(id=invitation.id, digest=invitation.digest).delete()[0]:
            raise _ended()
        log.add("invitation.accepted", invitation.id)
        set_role(actor, invitation.tenant, user, invitation.role)


def join_with_new_account(invitation: Invitation, password: str) -> User:
    """The link went through the inviter's hands, so it does not prove the address."""
    with transaction.atomic():
        user = create_account(invitation.email, password, proven=False)
        accept_invitation(invitation, user)
    return user


def _ended() -> NotFound:
    return NotFound("The invitation has expired, was withdrawn or has been used.", "invitation_ended")
