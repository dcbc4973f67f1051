"""Ties a staff account to one identity at the sign-on provider: an issuer and a subject, which never change hands."""

import hashlib

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import User

from audit.actor import Actor
from audit.log import audited
from tenants.scope import public_scope


def identity_key(issuer: str, client_id: str, subject: str) -> str:
    """A subject is unique only within its issuer, and some providers give each client different ones."""
    return _digest(f"{issuer}\n{client_id}") + ":" + _digest(subject)


def has_another_identity(user: User, key: str) -> bool:
    """Whether the same issuer has already vouched for someone else as this account."""
    same_issuer = SocialAccount.objects.filter(user=user, uid__startswith=key.partition(":")[0])
    return same_issuer.exclude(uid=key).exists()


def link_identity(user: User, identity: SocialAccount) -> None:
    """It takes the place of any that the account had."""
    with public_scope(), audited(Actor("staff", str(user.pk))) as log:
        User.objects.select_for_update().get(pk=user.pk)
        SocialAccount.objects.filter(user=user).delete()
        identity.user = user
        identity.save()
        log.add("account.identity_linked", user.pk)


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
