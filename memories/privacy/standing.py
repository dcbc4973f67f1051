"""Keeping across a restore who may get in now: each account's credentials, and each tenant's suspension and safeguards.

The ledger has the latest state of each, encrypted, and no history.
"""

import json
import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from allauth.mfa.models import Authenticator
from django.contrib.auth.models import User
from django.core.files.storage import default_storage
from django.db.models.signals import post_delete, post_save
from django.dispatch import receiver
from django.utils.crypto import salted_hmac

from audit import files
from audit.actor import COMMAND
from audit.log import appending, audited
from audit.models import Event
from memories.privacy.ledger import FOLDERS, DamagedLedger, stamp_now, try_after_commit
from tenants.encryption import encrypt, unsealed
from tenants.models import Tenant
from tenants.scope import public_scope

logger = logging.getLogger(__name__)

ACCOUNT_FIELDS = ("password", "is_active", "is_superuser")
# Not retention or upkeep: a backup may be restored to undo what a mistake in those has deleted.
SAFEGUARDS = ("sign_in", "personal_data", "chat_model", "erasure")
TENANT_EVENTS = ("tenant.suspended", "tenant.resumed", "settings.changed")

State = dict[str, Any]


def _folder(root: str, holder: User | Tenant) -> str:
    # An account's number can be given out again after a restore, and its random name can't.
    return f"{root}/standing/{holder.username if isinstance(holder, User) else holder.id}"


def _state_of(holder: User | Tenant) -> State:
    if isinstance(holder, Tenant):
        return {"suspended": holder.suspended, "policies": {name: holder.policies.get(name, {}) for name in SAFEGUARDS}}
    factors = Authenticator.objects.filter(user=holder).order_by("id").values("type", "data")
    return {name: getattr(holder, name) for name in ACCOUNT_FIELDS} | {"factors": list(factors)}


def _save(holder: User | Tenant) -> None:
    # The stamp is taken before the state is read, so the last stamp is never on an older state.
    stamp = stamp_now()
    holder.refresh_from_db()
    state = _state_of(holder)
    document = {"sealed": encrypt(json.dumps(state)), "digest": _digest(state)}
    for folder in (_folder(root, holder) for root in FOLDERS):
        files.write_json(f"{folder}/{stamp}.json", document)
        for name in files.file_names(folder)[:-1]:
            with suppress(Exception):  # write-once storage refuses, each kind with an error of its own
                default_storage.delete(name)


def _digest(state: State) -> str:
    """Tells, with no secret key, whether an account has changed. Its own password hash is the key."""
    message, key = json.dumps(state, sort_keys=True), state.get("password", "-")
    return salted_hmac("memoryhub.standing", message, key, algorithm="sha256").hexdigest()


def _save_after_commit(holders: Any) -> None:
    def save() -> None:
        for holder in holders.all():
            _save(holder)

    try_after_commit(save)


@receiver(post_save, sender=User)
def _account_saved(instance: User, update_fields: frozenset[str] | None, **_: Any) -> None:
    if update_fields is None or update_fields.intersection(ACCOUNT_FIELDS):
        _save_after_commit(User.objects.filter(pk=instance.pk))


@receiver([post_save, post_delete], sender=Authenticator)
def _factor_changed(instance: Authenticator, **_: Any) -> None:
    _save_after_commit(User.objects.filter(pk=instance.user_id))


@receiver(appending)
def _tenant_changed(events: Sequence[Event], **_: Any) -> None:
    if ids := [event.object_id for event in events if event.action in TENANT_EVENTS]:
        _save_after_commit(Tenant.objects.filter(id__in=ids))


def _latest(holder: User | Tenant) -> dict[str, str] | None:
    names = [name for root in FOLDERS for name in files.file_names(_folder(root, holder))]
    if not names:
        return None
    name = max(names, key=lambda name: name.rpartition("/")[2])
    try:
        document = files.read_json(name)
        return {"sealed": document["sealed"], "digest": document["digest"]}
    except (KeyError, TypeError, ValueError):
        raise DamagedLedger(f"The ledger's entry {name} is damaged, or from a newer version.") from None


def _differing(holders: Sequence[User | Tenant]) -> list[User | Tenant]:
    return [each for each in holders if (_latest(each) or {}).get("digest") != _digest(_state_of(each))]


def mend_standing() -> None:
    """Bring the ledger in line with the database."""
    for holder in _differing([*Tenant.objects.all(), *User.objects.all()]):
        _save(holder)


def restore_standing() -> None:
    """Bring a restored database in line with the ledger."""
    for holder in _differing([*Tenant.objects.all(), *User.objects.all()]):
        if latest := _latest(holder):
            state = json.loads(opened) if (opened := unsealed(latest["sealed"])) else None
            with public_scope(), audited(COMMAND) as log:
                if isinstance(holder, Tenant):
                    _restore_tenant(holder, state)
                    log.add("tenant.standing_restored", holder.pk, readable=state is not None)
                else:
                    _restore_account(holder, state)
                    log.add("account.standing_restored", holder.pk, readable=state is not None)


def _restore_tenant(tenant: Tenant, state: State | None) -> None:
    if state is None:
        logger.warning("Tenant %s changed after the backup, under another secret key. It is suspended.", tenant.slug)
        state = {"suspended": True, "policies": {}}
    Tenant.objects.filter(id=tenant.id).update(
        suspended=state["suspended"], policies=tenant.policies | state["policies"]
    )


def _restore_account(user: User, state: State | None) -> None:
    if state is None:
        logger.warning("Account %s changed after the backup, under another secret key. Reset its password.", user.pk)
        user.set_unusable_password()
        user.save(update_fields=["password"])
        return
    User.objects.filter(pk=user.pk).update(**{name: state[name] for name in ACCOUNT_FIELDS})
    Authenticator.objects.filter(user=user).delete()
    Authenticator.objects.bulk_create(Authenticator(user=user, **factor) for factor in state["factors"])
