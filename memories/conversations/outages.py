"""How long a job waits for a chat model that is away, before it goes on without it."""

from memories.providers.chat import ChatError, ChatModel
from tenants.jobs import JobFailed
from tenants.models import Job

# With 2, 4, 8 and 16 seconds between them.
ATTEMPTS = 5
# All of a user's later messages wait too.
LONGEST_WAIT = 300


def wait_if_worthwhile(job: Job, model: ChatModel, error: ChatError) -> None:
    """Raises `JobFailed`, for the job to be tried again, unless it should give the model up."""
    if not error.retryable:
        return
    delay = max(error.retry_after or 0, 2**job.attempts)
    if job.attempts < ATTEMPTS and delay <= LONGEST_WAIT and not model.given_up:
        raise JobFailed(error.code, str(error), delay=delay) from None
    model.give_up()
