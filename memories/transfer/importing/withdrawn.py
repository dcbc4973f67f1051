"""What was redacted or erased while an import runs, and must be kept out of the rows that it has yet to read."""

import json
from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver

from memories.models import Session
from memories.models.imports import Import
from memories.privacy.signals import redacting, session_erasing
from memories.privacy.spans import finder_of, rewrite
from memories.store.subjects import Name
from memories.transfer.importing.request import keyed
from tenants.encryption import encrypt, unsealed


class Redactions:
    """An import's, as they stood when it was read."""

    def __init__(self, upload: Import) -> None:
        opened = [json.loads(text) for text in map(unsealed, upload.redactions) if text]
        self._finders = [(Name(*owner) if owner else None, finder_of(text)) for owner, text in opened]

    def __bool__(self) -> bool:
        return bool(self._finders)

    def apply(self, owner: Name | None, value: Any) -> Any:
        """A string or JSON value of this owner's, as the redactions would have left it."""
        for whose, find in self._finders:
            if whose in (None, owner):
                value = rewrite(value, find)[0]
        return value


def session_bar(owner: Name, session_id: str) -> str:
    return keyed(owner.kind, owner.external_id, session_id)


def _running() -> Sequence[Import]:
    """Locked, so that a batch either commits first or sees the change."""
    return list(Import.objects.filter(read_at=None).select_for_update(no_key=True).order_by("id"))


@receiver(redacting)
def keep_redacted_text_out(owner: Name | None, text: str, **_: Any) -> None:
    for upload in _running():
        upload.redactions.append(encrypt(json.dumps([owner and [owner.kind, owner.external_id], text])))
        upload.save(update_fields=["redactions"])


@receiver(session_erasing)
def keep_erased_session_out(session: Session, **_: Any) -> None:
    for upload in _running():
        upload.barred.append(
            session_bar(Name(session.owner.kind, session.owner.external_id or ""), session.external_id)
        )
        upload.save(update_fields=["barred"])
