"""Staff accounts and their roles. One account may belong to several tenants."""

import secrets
import uuid
from collections.abc import Iterable

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.validators import MaxLengthValidator, validate_email
from django.dispatch import Signal

from audit.actor import Actor
from audit.log import Log, audited
from audit.models import Event
from tenants.errors import Conflict, Invalid, NotFound
from tenants.lookup import first_or_404
from tenants.models import Membership, Role, Tenant
from tenants.models.invitation import Invitation
from tenants.scope import public_scope, tenant_scope

no_longer_owner = Signal()
"""Sent with `user`, inside the transaction, so that the links which they handed out can be ended."""


def get_account(email: str) -> User:
    return first_or_404(User.objects.filter(email=email.strip().lower()), "No staff account has that e-mail address.")


def checked_email(email: str) -> str:
    email = email.strip().lower()
    try:
        validate_email(email)
        MaxLengthValidator(254)(email)
    except ValidationError:
        raise Invalid("email: this is not an e-mail address.") from None
    return email


def create_account(email: str, password: str, *, proven: bool) -> User:
    """Inside a transaction. `proven` says that whoever holds the password is known to own the address."""
    user = User.objects.create_user(uuid.uuid4().hex, email, password)
    EmailAddress.objects.create(user=user, email=email, primary=True, verified=proven)
    return user


def create_staff(
    actor: Actor, tenant: Tenant, email: str, role: str, *, operator: bool = False
) -> tuple[User, str | None]:
    """Give the address a role. A new account gets a random password; an existing one keeps its own (None)."""
    email, password = checked_email(email), None
    with tenant_scope(tenant), audited(actor) as log:
        user = User.objects.filter(email=email).first()
        if user is None:
            password = secrets.token_urlsafe(15)
            user = create_account(email, password, proven=True)
        elif operator or not tenant.memberships.filter(user=user).exists():
            _require_proven(user)
        if operator and not user.is_superuser:
            user.is_superuser = True
            user.save(update_fields=["is_superuser"])
            log.add("account.made_operator", user.pk)
        set_role(actor, tenant, user, role)
    return user, password


def set_role(actor: Actor, tenant: Tenant, user: User, role: str) -> Membership:
    if role not in Role.values:
        raise Invalid(f"role: choose one of {', '.join(Role.values)}.")
    with tenant_scope(tenant), audited(actor) as log:
        if role != Role.OWNER:
            _keep_an_owner(tenant, user)
            _end_links_from(log, tenant, user)
        _withdraw(log, tenant.invitations.filter(email=user.email))
        membership, added = Membership.objects.update_or_create(tenant=tenant, user=user, defaults={"role": role})
        log.add("member.added" if added else "member.role_changed", user.pk, role=role)
    return membership


def remove_member(actor: Actor, tenant: Tenant, user: User) -> None:
    with tenant_scope(tenant), audited(actor) as log:
        _keep_an_owner(tenant, user)
        if not Membership.objects.filter(tenant=tenant, user=user).delete()[0]:
            raise NotFound("That account is not a member of this tenant.")
        _end_links_from(log, tenant, user)
        _withdraw(log, tenant.invitations.filter(email=user.email))
        log.add("member.removed", user.pk)


def inviter_of(invitation: Invitation) -> int | None:
    """Inside the tenant's scope: the account that made the invitation's present link, if one did."""
    made = Event.objects.filter(action="invitation.created", object_id=str(invitation.id)).last()
    return int(made.actor_id) if made and made.actor_kind == "staff" else None


def _end_links_from(log: Log, tenant: Tenant, user: User) -> None:
    """Whoever makes a link sees it, and could use it to come back."""
    _withdraw(log, [each for each in tenant.invitations.all() if inviter_of(each) == user.pk])
    no_longer_owner.send(Membership, user=user)


def _withdraw(log: Log, invitations: Iterable[Invitation]) -> None:
    for invitation in invitations:
        log.add("invitation.withdrawn", invitation.id)
        invitation.delete()


def reset_password(actor: Actor, user: User) -> str:
    """Set a new random password, and drop the second step and the linked identity. It ends the account's sessions."""
    password = secrets.token_urlsafe(15)
    with public_scope(), audited(actor) as log:
        user.set_password(password)
        user.save(update_fields=["password"])
        EmailAddress.objects.filter(user=user, email=user.email).update(verified=True)
        Authenticator.objects.filter(user=user).delete()
        SocialAccount.objects.filter(user=user).delete()
        log.add("account.password_reset", user.pk)
    return password


def _require_proven(user: User) -> None:
    """Any tenant's owner can invite an address and open the link themselves, and so sit on a stranger's account."""
    if EmailAddress.objects.filter(user=user, email=user.email, verified=False).exists():
        raise Conflict(
            "email: this account came from an invitation link, which does not prove who holds it. "
            "Invite it from the console, or reset its password first.",
            "unproven_account",
        )


def _keep_an_owner(tenant: Tenant, leaving: User) -> None:
    owners = Membership.objects.select_for_update().filter(tenant=tenant, role=Role.OWNER).order_by("id")
    if [owner.user_id for owner in owners] == [leaving.pk]:
        raise Conflict("This is the tenant's only owner. Make someone else an owner first.", "last_owner")
