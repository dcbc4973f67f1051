"""The work that follows new messages: extraction and embedding, a few messages at a time."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from itertools import takewhile
from typing import Any
from uuid import UUID

from django.db import InterfaceError, OperationalError
from django.db.models import QuerySet

from audit.actor import WORKER, Actor
from memories.conversations import extraction, gathering
from memories.conversations.compaction import follow_ingest
from memories.conversations.extraction.candidates import Reason
from memories.conversations.extraction.pipeline import BATCH_MESSAGES, JUDGES_BATCH
from memories.conversations.forgetting import spoken
from memories.conversations.forgetting.requests import Request
from memories.conversations.outages import wait_if_worthwhile
from memories.conversations.progress import MAX_FAILED_MESSAGES, Progress
from memories.models import Message, Source, Status
from memories.models.decisions import Decision
from memories.models.withdrawal import HiddenPassage
from memories.providers.chat import ChatError, ChatModel, get_chat_model
from memories.providers.chat.errors import PROMPT_FAULTS
from memories.providers.embedder import loaded_embedder
from memories.providers.judges import reading_once
from memories.store.access import Caller
from memories.store.blocks import Space, pack
from memories.store.index import embed_messages, embedding_meanwhile
from memories.store.subjects import find_subject
from memories.visibility import arrivals
from memories.visibility.rule import HELD
from tenants.errors import Conflict, Refusal, TooMany
from tenants.jobs import Continue, JobFailed
from tenants.models import ApiKey, Job
from tenants.models.job import UNFINISHED
from tenants.scope import current_tenant

logger = logging.getLogger(__name__)

EMBEDDING_BATCH = 50
# For one message that meets an unexpected fault.
ATTEMPTS = 3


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
    """One batch. A batch that fails is halved, until it fits or the message at fault is found."""
    message_ids = job.args["message_ids"]
    model = get_chat_model(Message.objects.filter(id__in=message_ids))
    progress = Progress(**{"waiting": message_ids, **job.cursor})
    gathered: list[str] = []
    if model and progress == Progress(message_ids, paused_for=progress.paused_for):
        jobs = [job, *gathering.later_jobs(job, BATCH_MESSAGES)]
        gathered = gathering.message_ids_of(jobs[1:])
        pause = gathering.seconds_to_wait(jobs, model.gather_seconds, BATCH_MESSAGES)
        if pause and progress.paused_for != str(jobs[-1].id) and not _any_held([*message_ids, *gathered]):
            return Continue({"paused_for": str(jobs[-1].id)}, delay=pause)
    _take_batch(job, progress, model, gathered)
    if progress.waiting and progress.in_a_row < MAX_FAILED_MESSAGES:
        return Continue(asdict(progress), 1 - len(progress.waiting) / len(message_ids))
    result = _result(message_ids, progress)
    _follow_up(message_ids)
    if progress.failures or (model and model.irreplaceable and progress.without_model):
        raise _give_up(job, result, progress, model)
    _pack_if_last(job)
    return result


def jobs_waiting_for_model() -> QuerySet[Job]:
    return Job.objects.filter(
        tenant=current_tenant(), kind="ingest", status=Job.Status.FAILED, result__waits_for_model=True
    )


def _take_batch(job: Job, progress: Progress, model: ChatModel | None, gathered: list[str]) -> None:
    by_judges = model is None or bool(progress.model_away)
    size = progress.size or (JUDGES_BATCH if by_judges else BATCH_MESSAGES)
    batch = [*progress.waiting, *gathered][:size]
    # With a chat model, another job is embedding these messages already.
    with (_embedding_at_end if model else embedding_meanwhile)(map(UUID, batch)), reading_once():
        requests = spoken.requests_in(list(map(UUID, batch)))
        if by_judges:
            # What came before is learned first, so that it can be restored from the trash. No chat model is shown it.
            batch = [*batch[:1], *takewhile(lambda one: UUID(one) not in requests, batch[1:])]
        _screen(job, list(map(UUID, batch)), requests)
        if _learn(job, progress, model, batch):
            progress.waiting = progress.waiting[len(batch) :]


def _learn(job: Job, progress: Progress, model: ChatModel | None, batch: list[str]) -> bool:
    """Whether the batch is done with. If not, `progress` says how to try it next."""
    try:
        if model and progress.model_away:
            _without(model, progress, progress.model_away, batch)
        else:
            _extract(batch)
        progress.size, progress.in_a_row = None if progress.in_a_row else progress.size, 0
    except ChatError as error:
        assert model
        cause = {"code": error.code, "detail": str(error)}
        if not error.of_prompt:
            wait_if_worthwhile(job, model, error)
            progress.model_away, progress.size = cause, None
            return False
        if _halved(progress, batch):
            return False
        _without(model, progress, cause, batch)
        if progress.in_a_row == MAX_FAILED_MESSAGES:
            progress.model_away, progress.size, progress.in_a_row = cause, None, 0
    except JobFailed as failure:
        if failure.code != "internal_error" or (len(batch) == 1 and job.attempts < ATTEMPTS):
            raise
        if _halved(progress, batch):
            return False
        progress.failures.append({"message_id": batch[0], "code": failure.code, "detail": failure.detail})
    return True


def _halved(progress: Progress, batch: list[str]) -> bool:
    """False for a batch of one, whose message is then the one at fault."""
    progress.size = len(batch) // 2 or 1
    progress.in_a_row += len(batch) == 1
    return len(batch) > 1


def _without(model: ChatModel, progress: Progress, cause: dict[str, str], batch: list[str]) -> None:
    """The judges stand in for the model, unless the tenant's instructions rule that out."""
    if not model.irreplaceable:
        _extract(batch, without_model=True)
    progress.note_without_model(cause, batch)


def _any_held(message_ids: list[str]) -> bool:
    """An agent waits for such a job, to confirm what was forgotten or to be shown what is held back."""
    held = HiddenPassage.objects.filter(kind__in=[*HELD, HiddenPassage.Kind.REQUEST])
    return held.filter(message__in=list(map(UUID, message_ids))).exists()


def _result(message_ids: list[str], progress: Progress) -> dict[str, Any]:
    ids = list(map(UUID, message_ids))
    rejected = Decision.objects.filter(message__in=ids, reason__in=[Reason.MALFORMED, Reason.UNGROUNDED])
    return {
        "messages": len(message_ids),
        "memory_ids": _memory_ids(message_ids),
        "forgotten": spoken.forgotten_by(ids),
        "failures": progress.failures,
        "without_model": progress.without_model,
        "rejected": [{"message_id": str(key), "reason": why} for key, why in rejected.values_list("message", "reason")],
    }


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
def _embedding_at_end(message_ids: Iterable[UUID]) -> Iterator[None]:
    yield
    embed_messages(message_ids)


def _extract(batch: Sequence[str], *, without_model: bool = False) -> None:
    message_ids = list(map(UUID, batch))
    try:
        extraction.extract_messages(WORKER, message_ids, without_model=without_model)
        arrivals.release_judged(message_ids)
    except TooMany as refusal:
        # Waiting for room would hold up all of this user's later jobs.
        raise JobFailed(refusal.code, f"{refusal.detail} Then retry the job.", retry=False) from None
    except (ChatError, Refusal, OperationalError, InterfaceError):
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


def _give_up(job: Job, result: dict[str, Any], progress: Progress, model: ChatModel | None) -> JobFailed:
    """Leave the job so that its result names the failures, and a retry takes up only what is not done."""
    unread = progress.unread() if model and model.irreplaceable else []
    left = {*(failure["message_id"] for failure in progress.failures), *unread, *progress.waiting}
    undone = [message_id for message_id in job.args["message_ids"] if message_id in left]
    first = progress.model_away if unread and progress.model_away else [*progress.failures, *progress.without_model][0]
    result["waits_for_model"] = waits = bool(unread) and first["code"] not in (*PROMPT_FAULTS, "internal_error")
    Job.objects.filter(id=job.id, lease=job.lease).update(cursor={"waiting": undone}, result=result)
    remedy = "They are read when the model is back." if waits else "Retry the job."
    detail = f"{first['detail']} Messages stored but not yet extracted: {len(undone)}. {remedy}"
    return JobFailed(first["code"], detail, retry=False)
