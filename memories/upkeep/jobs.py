"""Upkeep's background work."""

from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from audit.actor import WORKER, Actor
from audit.log import audited
from memories.conversations.sessions import model_lane
from memories.upkeep.rebuilding import orphaned_steps, rebuild, remake
from memories.upkeep.round import Round
from memories.upkeep.run import COUNTS, has_work, run_slice
from tenants.jobs import Continue, JobFailed, enqueue, handler
from tenants.models import Job

SLICE_SECONDS = 2
# The hourly run leaves the newest writes alone: they may still be waiting for their vectors, or for a correction.
SETTLING = timedelta(minutes=15)


def start_upkeep(actor: Actor, *, settled_only: bool = False) -> Job:
    with audited(actor) as log:
        args = {"settled_only": settled_only}
        job = enqueue("upkeep", args, actor=actor, lane=model_lane(), serial="upkeep", once=settled_only)
        log.add("upkeep.started", job.id)
    return job


@handler("schedule_upkeep", scope="admin", every=timedelta(hours=1), when=lambda: has_work(timezone.now() - SETTLING))
def schedule_upkeep(job: Job) -> dict[str, Any]:
    return {"job_id": start_upkeep(WORKER, settled_only=True).id}


@handler("upkeep", scope="admin")
def upkeep(job: Job) -> dict[str, Any] | Continue:
    round_ = Round(counts=Counter(job.cursor.get("counts", {})))
    cutoff = round_.now - SETTLING if job.args["settled_only"] else round_.now
    cutoff = datetime.fromisoformat(job.cursor.get("cutoff", cutoff.isoformat()))
    if run_slice(round_, cutoff, SLICE_SECONDS):
        return dict.fromkeys(COUNTS, 0) | round_.counts
    return Continue({"cutoff": cutoff.isoformat(), "counts": round_.counts})


@handler("rebuild_derived", scope="admin", attempts=8)
def rebuild_derived(job: Job) -> dict[str, Any]:
    """Rebuilds the memory that is named; with none, what went with an erased source."""
    if job.lane != model_lane() == "remote":
        return {"job_id": enqueue(job.kind, job.args, subject_id=job.subject_id, lane="remote").id}
    round_ = Round()
    if "memory_id" not in job.args:
        for step in orphaned_steps():
            remake(round_, step)
    elif not rebuild(round_, job.args["memory_id"]):
        raise JobFailed("sources_changing", "The memory's sources changed while it was being rebuilt.")
    return dict(round_.counts)
