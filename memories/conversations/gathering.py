"""Has a chat model read a session's turns together: most of a call's tokens are the same however few turns it holds."""

from collections.abc import Sequence
from datetime import timedelta
from itertools import takewhile

from django.utils import timezone

from memories.models import Message
from tenants.models import Job

# A steady talker's first turn waits at most this many times as long as a lone one.
LONGEST_WAITS = 6


def later_jobs(job: Job, most: int) -> list[Job]:
    """This user's next jobs, for as long as they hold the same sender's messages to the same session and agent."""
    queued = Job.objects.filter(tenant=job.tenant_id, serial=job.serial, status=Job.Status.QUEUED)
    following = list(queued.filter(created_at__gt=job.created_at).order_by("created_at")[:most])
    firsts = {one.id: first for one in [job, *following] for first in one.args.get("message_ids", [])[:1]}
    places = Message.objects.filter(id__in=firsts.values()).values_list("id", "session", "agent")
    sessions = {str(key): place for key, *place in places}

    def origin(one: Job) -> tuple[object, ...]:
        return one.kind, one.actor_kind, one.actor_id, sessions.get(firsts.get(one.id, ""))

    return list(takewhile(lambda one: origin(one) == origin(job), following))


def message_ids_of(jobs: Sequence[Job]) -> list[str]:
    return [message_id for job in jobs for message_id in job.args["message_ids"]]


def seconds_to_wait(jobs: Sequence[Job], quiet: float, most: int) -> float:
    """Until the session has been quiet for a moment. A full batch does not wait, nor one that other work waits for."""
    first, last, moment = jobs[0], jobs[-1], timedelta(seconds=quiet)
    left = (min(last.created_at + moment, first.created_at + moment * LONGEST_WAITS) - timezone.now()).total_seconds()
    if left <= 0 or len(message_ids_of(jobs)) >= most:
        return 0
    behind = Job.objects.filter(tenant=first.tenant_id, serial=first.serial, created_at__gt=last.created_at)
    return 0 if behind.exists() else left
