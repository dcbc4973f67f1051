"""The background jobs of conversations."""

from contextlib import suppress
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from audit.actor import WORKER
from audit.log import audited
from memories.conversations import compaction, ingest, merge, outages, state
from memories.conversations.sessions import lock_session
from memories.conversations.summary.final import remember_summary
from memories.conversations.summary.storage import start_compaction
from memories.models import Session
from memories.providers.chat import try_chat_model
from tenants.errors import Conflict
from tenants.jobs import Continue, handler, retry_job
from tenants.models import Job

SLICE = 50
RESUMED = 1000

handler("ingest", attempts=outages.ATTEMPTS + 1)(ingest.ingest_slice)
handler("embed_messages")(ingest.embed_slice)
handler("compact", attempts=outages.ATTEMPTS + 1)(compaction.compact_slice)
handler("merge_users")(merge.merge_slice)


def _with_stale_summaries() -> QuerySet[Session]:
    return Session.objects.filter(summary_memory__stale=True)


@handler("rebuild_summary", every=timedelta(days=1), when=lambda: _with_stale_summaries().exists())
def rebuild_summary(job: Job) -> dict[str, Any] | Continue:
    """Rewrite the summaries' memories that repeat a memory which has changed."""
    stale = _with_stale_summaries().filter(id__gt=job.cursor.get("after", UUID(int=0)))
    session_ids = list(stale.order_by("id").values_list("id", flat=True)[:SLICE])
    for session_id in session_ids:
        remember_summary(WORKER, session_id)
    return Continue({"after": session_ids[-1]}) if len(session_ids) == SLICE else {}


@handler("summarise_again")
def summarise_again(job: Job) -> dict[str, Any]:
    """Have the chat model write a summary anew, after something that it saw was withdrawn."""
    with audited(WORKER):
        if (session := lock_session(job.args["session_id"])) and (through := session.summarised_through):
            Session.objects.filter(id=session.id).update(summarised_through=0)
            start_compaction(WORKER, session, through)
    return {}


@handler("resume_for_model", every=timedelta(minutes=5), when=lambda: ingest.jobs_waiting_for_model().exists())
def resume_for_model(job: Job) -> dict[str, Any]:
    """Retry the jobs whose messages only the chat model may read, once it answers again."""
    waiting, trial = ingest.jobs_waiting_for_model().order_by("created_at"), try_chat_model()
    job_ids = list(waiting.values_list("id", flat=True)[:RESUMED]) if trial.code in ("ok", "no_model") else []
    for job_id in job_ids:
        with suppress(Conflict):  # Someone has retried it meanwhile.
            retry_job(WORKER, job_id)
    return {"model": trial.code, "jobs": len(job_ids)}


def _has_sessions_to_close() -> bool:
    return compaction.idle_sessions().exists() or state.sessions_with_expired_state().exists()


@handler("close_sessions", every=timedelta(minutes=1), when=_has_sessions_to_close)
def close_sessions(job: Job) -> dict[str, Any] | Continue:
    """End idle sessions, and remove working state that has expired."""
    counts = compaction.end_idle_sessions(WORKER, SLICE), state.clear_expired_states(WORKER, SLICE)
    return Continue() if SLICE in counts else {}
