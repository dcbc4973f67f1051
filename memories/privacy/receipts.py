"""The signed receipt for an erasure. It holds counts, times and random ids, and says what it does not cover."""

from datetime import UTC, datetime
from typing import Any

from audit.checkpoints import chain_name
from audit.models import Event
from audit.signing import check_signature, sign
from memories.models.imports import Import
from memories.models.privacy import Erasure
from memories.privacy.purge_reach import may_rewrite, wal_obstacles
from memories.privacy.purge_schedule import purge_within
from tenants.scope import current_tenant

FORMAT = "memoryhub.erasure_receipt"

LIMITS = {
    "backups": (
        "Backups made before this erasure hold the data until they are deleted. "
        "Restoring one repeats the erasure before anything is served."
    ),
    "model_providers": "Text that was sent to a model provider is kept or deleted on that provider's terms.",
    "mentions": "What other people's memories and messages say about this person was not touched.",
    "downloads": "Exports that were already downloaded, and the calling application's own copies, are out of reach.",
}
WEBHOOK_LIMIT = (
    "The user's id was kept for the erasure webhook, so that the application can erase its own copies. "
    "It is deleted on delivery, or after the last retry."
)
LOG_LIMIT = "The database's write-ahead log or its replicas keep the bytes for a time that this service can't set."
IMPORT_LIMIT = "A file that is being imported may hold the person's rows, which are skipped, until the import ends."


def make_receipt(erasure: Erasure, event: Event) -> dict[str, Any]:
    purge_by, limits = _purge_promise(event.at)
    limits |= {"webhook": WEBHOOK_LIMIT} if erasure.webhooks else {}
    limits |= {"imports": IMPORT_LIMIT} if Import.objects.filter(read_at=None).exists() else {}
    fields = {
        "receipt_id": str(erasure.id),
        "tenant": current_tenant().slug,
        "subject_id": str(erasure.subject_id) if erasure.subject_id else None,
        "reference": erasure.reference or None,
        "requested_at": _time(erasure.created_at),
        "completed_at": _time(event.at),
        "purge_by": purge_by,
        "removed": {"memories": 0, "messages": 0, **erasure.removed},
        "audit": {"chain": chain_name(), "seq": event.seq, "hash": event.hash},
        "limits": LIMITS | limits,
    }
    return sign(FORMAT, fields)


def _purge_promise(completed_at: datetime) -> tuple[str | None, dict[str, str]]:
    """The time by which the bytes leave the database's files, if that is in our power, and the same in words."""
    stay, by = "The deleted rows' bytes stay in the database's files until", _time(completed_at + purge_within())
    if not (may_rewrite("public") and may_rewrite(current_tenant().schema_name)):
        return None, {"database_files": f"{stay} its administrator purges them. This service lacks the right to."}
    limits = {"database_files": f"{stay} its next purge: by {by}, or as soon as the service runs again after that."}
    if wal_obstacles():
        return None, limits | {"database_log": LOG_LIMIT}
    return by, limits


def check_receipt(document: Any, trusted_key: str) -> dict[str, Any]:
    """The receipt, given bare or as a job's result. Raises `BadSignature`. Needs no database."""
    if isinstance(document, dict) and "format" not in document:
        document = document.get("result")
    check_signature(document, FORMAT, trusted_key)
    return document


def _time(time: datetime) -> str:
    return time.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
