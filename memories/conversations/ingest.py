"""The work that follows new messages: extraction and embedding, a few messages at a time."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile
from typing import Any
from uuid import UUID

from django.db import InterfaceError, OperationalError

from audit.actor import WORKER, Actor
from memories.conversations import extraction
from memories.conversations.compaction import follow_ingest
from memories.conversations.extraction.pipeline import RULES_BATCH
from memories.conversations.forgetting import spoken
from memories.conversations.forgetting.requests import Request
from memories.models import Message, Source, Status
from memories.providers.chat import ChatError, get_chat_model
from memories.providers.embedder import loaded_embedder
from memories.providers.judges import reading_once
from memories.store.access import Caller
from memories.store.blocks import Space, pack
from memories.store.index import embed_messages, embedding_meanwhile
from memories.store.subjects import find_subject
from memories.visibility import arrivals
from tenants.errors import Conflict, Refusal, TooMany
from tenants.jobs import Continue, JobFailed
from tenants.models import ApiKey, Job
from tenants.models.job import UNFINISHED

logger = logging.getLogger(__name__)

# Messages in a slice, by attempt. Smaller batches mend a cut-off reply, and the last one finds the message at fault.
BATCH_SIZES = (20, 5, 1)
EMBEDDING_BATCH = 50
# After this many messages have failed, the fault is unlikely to be theirs.
MAX_FAILED_MESSAGES = 3
_MESSAGE_FAULTS = ("model_reply_cut_off", "model_reply_empty", "model_reply_invalid", "model_refused", "internal_error")


def embed_slice(job: Job) -> dict[str, Any] | Continue:
    message_ids, done = job.args["message_ids"], job.cursor.get("done", 0) + EMBEDDING_BATCH
    batch = list(map(UUID, message_ids[done - EMBEDDING_BATCH : done]))
    embed_messages(batch)
    _screen(job, batch, spoken.requests_in(arrivals.unchecked(batch)))
    if done < len(message_ids):
        return Continue({"done": done}, done / len(message_ids))
    return {
        "messages": len(message_ids),
        "memory_ids": [],
        "forgotten": spoken.forgotten_by(message_ids),
        "failures": [],
    }


def ingest_slice(job: Job) -> dict[str, Any] | Continue:
    """The cursor holds the messages still `waiting`, and the `failures` so far."""
    message_ids = job.args["message_ids"]
    waiting, failures = job.cursor.get("waiting", message_ids), job.cursor.get("failures", [])
    by_rules, size = get_chat_model() is None, BATCH_SIZES[min(job.attempts, len(BATCH_SIZES)) - 1]
    batch = waiting[: RULES_BATCH if by_rules and job.attempts == 1 else size]
    # With a chat model, another job is embedding these messages already.
    with (embedding_meanwhile if by_rules else _embedding_afterwards)(map(UUID, batch)), reading_once():
        requests = spoken.requests_in(list(map(UUID, batch)))
        if by_rules:
            # What came before is learned first, so that it can be restored from the trash. No chat model is shown it.
            batch = [batch[0], *takewhile(lambda one: not _asks_to_forget(requests, one), batch[1:])]
        _screen(job, list(map(UUID, batch)), requests)
        try:
            _extract(list(map(UUID, batch)))
        except JobFailed as failure:
            if failure.code not in _MESSAGE_FAULTS or job.attempts < len(BATCH_SIZES):
                raise
            failures = [*failures, {"message_id": batch[0], "code": failure.code, "detail": failure.detail}]
    waiting = waiting[len(batch) :]
    if waiting and len(failures) < MAX_FAILED_MESSAGES:
        return Continue({"waiting": waiting, "failures": failures}, 1 - len(waiting) / len(message_ids))
    result = {"messages": len(message_ids), "memory_ids": _memory_ids(message_ids), "failures": failures}
    result["forgotten"] = spoken.forgotten_by(message_ids)
    _follow_up(message_ids)
    if failures:
        raise _give_up(job, result, waiting)
    _pack_if_last(job)
    return result


def _asks_to_forget(requests: dict[UUID, Request], message_id: str) -> bool:
    return UUID(message_id) in requests and not requests[UUID(message_id)].off_record


def _screen(job: Job, message_ids: list[UUID], requests: dict[UUID, Request]) -> None:
    """Before anything is learned from the messages: carry out their requests, and hide their echoes."""
    actor = Actor(job.actor_kind, job.actor_id)  # type: ignore[arg-type]
    # A key that is bound to an agent has nothing of other agents' forgotten.
    key = ApiKey.objects.filter(id=actor.id).first() if actor.kind == "key" else None
    bound = find_subject(key.subject_id) if key and key.subject_id else None
    try:
        spoken.honour(Caller(actor, bound=bound), message_ids, requests)
        arrivals.check(message_ids)
    except Conflict as conflict:
        raise JobFailed(conflict.code, conflict.detail, delay=0.2) from None


@contextmanager
def _embedding_afterwards(message_ids: Iterable[UUID]) -> Iterator[None]:
    yield
    embed_messages(message_ids)


def _extract(message_ids: Sequence[UUID]) -> None:
    try:
        extraction.extract_messages(WORKER, message_ids)
        arrivals.release_judged(message_ids)
    except ChatError as error:
        own_fault = error.code in _MESSAGE_FAULTS
        raise JobFailed(
            error.code, str(error), retry=error.retryable or own_fault, delay=0.2 if own_fault else None
        ) from None
    except TooMany as refusal:
        # Waiting for room would hold up all of this user's later jobs.
        raise JobFailed(refusal.code, f"{refusal.detail} Then retry the job.", retry=False) from None
    except (Refusal, OperationalError, InterfaceError):
        raise
    except Exception as error:
        logger.exception("Extraction failed")
        raise JobFailed("internal_error", f"Extraction met an unexpected {type(error).__name__}.", delay=0.2) from None


def _memory_ids(message_ids: Sequence[str]) -> list[str]:
    """The memories that these messages made or reinforced."""
    sources = Source.objects.filter(message__in=list(map(UUID, message_ids)), memory__isnull=False)
    sources = sources.exclude(memory__status=Status.DELETED)
    ordered = sources.order_by("message__position", "start").values_list("memory_id", flat=True)
    return list(dict.fromkeys(map(str, ordered)))


def _follow_up(message_ids: Sequence[str]) -> None:
    messages = Message.objects.filter(id__in=message_ids).order_by("position")
    if first := messages.values_list("session_id", "position").first():
        follow_ingest(*first)


def _pack_if_last(job: Job) -> None:
    """After a long history, this spares the user's first recalls from reading it row by row."""
    later = Job.objects.filter(UNFINISHED, tenant=job.tenant_id, serial=job.serial, kind=job.kind).exclude(id=job.id)
    if job.subject_id and (embedder := loaded_embedder()) and not later.exists():
        with suppress(OperationalError):  # a writer was in the way, so it is left for a recall to ask for
            pack(job.subject_id, Space(embedder.model_id, embedder.dimensions), if_due=True)


def _give_up(job: Job, result: dict[str, Any], waiting: Sequence[str]) -> JobFailed:
    """Leave the job so that its result names the failures, and a retry takes up only what is not done."""
    undone = [*(failure["message_id"] for failure in result["failures"]), *waiting]
    Job.objects.filter(id=job.id, lease=job.lease).update(cursor={"waiting": undone}, result=result)
    first = result["failures"][0]
    detail = f"{first['detail']} Messages stored but not yet extracted: {len(undone)}. Retry the job."
    return JobFailed(first["code"], detail, retry=False)
