"""The jobs that judge memories which did not come from messages."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from audit.actor import Actor
from memories.conversations.extraction.labelling import label_batch, unlabelled
from memories.conversations.extraction.written import reconcile_memories
from tenants.jobs import Continue, handler
from tenants.models import Job

SLICE = 20


@handler("label_memories", every=timedelta(minutes=1), when=lambda: unlabelled().exists())
def label_backlog(job: Job) -> dict[str, Any] | Continue:
    labelled = job.cursor.get("labelled", 0) + (count := label_batch())
    return Continue({"labelled": labelled}) if count and unlabelled().exists() else {"labelled": labelled}


@handler("reconcile_memories")
def reconcile_written(job: Job) -> dict[str, Any] | Continue:
    waiting = reconcile_some(job, job.cursor.get("waiting", job.args["memory_ids"]))
    return Continue({"waiting": waiting}) if waiting else {"memories": len(job.args["memory_ids"])}


def reconcile_some(job: Job, waiting: list[str]) -> list[str]:
    """Reconcile a slice of these memories, which are in the order of their dates. Gives those that are left."""
    memory_ids, actor = list(map(UUID, waiting)), Actor(job.actor_kind, job.actor_id)  # type: ignore[arg-type]
    reconcile_memories(actor, memory_ids[:SLICE], memory_ids[SLICE:])
    return waiting[SLICE:]
