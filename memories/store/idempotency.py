"""Running a request at most once. Its record commits with its changes, so a crash can't leave one without the other."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from audit.log import audited
from memories.models.request import IdempotencyRecord
from memories.store.access import Caller
from tenants.errors import Refusal
from tenants.jobs.queue import as_json

KEPT_FOR = timedelta(days=30)


class KeyReused(Refusal):
    status = 422
    code = "idempotency_key_reused"


@dataclass(frozen=True)
class Reply:
    status: int
    data: Any


class Attempt:
    """One try at a request. Keys bound to different users or agents never share an `Idempotency-Key`."""

    def __init__(self, caller: Caller, key: str, request: bytes) -> None:
        self.caller = caller
        self.digest = _keyed(f"{caller.bound.id if caller.bound else ''}:{key}".encode())
        self.request_digest = _keyed(self.digest.encode() + request)

    def earlier_reply(self) -> Reply | None:
        record = IdempotencyRecord.objects.filter(digest=self.digest).first()
        if record and record.request_digest != self.request_digest:
            raise KeyReused("Idempotency-Key: this key was already used for a different request.")
        return Reply(record.status, record.reply) if record else None

    def run(self, write: Callable[[], Reply], *, outlives_erasure: bool = False) -> Reply | None:
        """Write and record the reply, which must hold no text. If another try got there first, return its reply."""
        with audited(self.caller.actor) as log:
            try:
                with transaction.atomic():
                    # A try that is under way holds this row, and this insert waits for its outcome.
                    record = IdempotencyRecord.objects.create(
                        digest=self.digest, request_digest=self.request_digest, status=0
                    )
            except IntegrityError:
                return self.earlier_reply() or self.run(write, outlives_erasure=outlives_erasure)
            reply = write()
            subject_ids = [] if outlives_erasure else list({e.subject_id for e in log.events if e.subject_id})
            IdempotencyRecord.objects.filter(digest=record.digest).update(
                status=reply.status, reply=as_json(reply.data), subject_ids=subject_ids
            )
        return None


def lapsed_records() -> QuerySet[IdempotencyRecord]:
    return IdempotencyRecord.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)


def _keyed(value: bytes) -> str:
    return salted_hmac("memoryhub.idempotency", value, algorithm="sha256").hexdigest()
