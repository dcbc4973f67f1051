"""Keeps an operator key revoked across a restore: the ledger has a file for each revocation."""

from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver

from audit import files
from audit.actor import COMMAND
from audit.log import appending
from audit.models import Event
from memories.privacy.ledger import FOLDERS, try_after_commit
from tenants.models import OperatorKey
from tenants.operator_keys import revoke_operator_key


def _names(key: OperatorKey) -> set[str]:
    return {f"{root}/operator_keys/{key.id}.json" for root in FOLDERS}


def _written() -> set[str]:
    return {name for root in FOLDERS for name in files.file_names(f"{root}/operator_keys")}


def record_revocations() -> None:
    written = _written()
    for key in OperatorKey.objects.exclude(revoked_at=None):
        for name in _names(key) - written:
            files.write_json(name, {"format": "memoryhub.revoked_key", "format_version": 1})


def repeat_revocations() -> None:
    written = _written()
    for key in OperatorKey.objects.filter(revoked_at=None):
        if _names(key) & written:
            revoke_operator_key(COMMAND, key.id)


@receiver(appending)
def _key_revoked(events: Sequence[Event], **_: Any) -> None:
    if any(event.action == "operator_key.revoked" for event in events):
        try_after_commit(record_revocations)
