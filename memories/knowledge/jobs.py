"""Background work on know-how."""

from typing import Any

from memories.knowledge.outcomes import word_lesson
from tenants.jobs import handler
from tenants.models import Job


@handler("word_lesson", attempts=3)
def run_word_lesson(job: Job) -> dict[str, Any]:
    return {"advised": word_lesson(job.args["outcome_id"])}
