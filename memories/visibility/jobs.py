"""Tracing the withdrawals that no call has waited for, and renewing their clues."""

from datetime import timedelta
from typing import Any

from memories.visibility import tracing
from tenants.jobs import Continue, handler
from tenants.models import Job

SLICE = 20


@handler("trace_withdrawals", every=timedelta(minutes=1), when=lambda: tracing.untraced().exists())
def trace_withdrawals(job: Job) -> dict[str, Any] | Continue:
    tracing.trace(tracing.untraced().order_by("owner", "id")[:SLICE])
    return Continue() if tracing.untraced().exists() else {}


@handler("renew_clues", every=timedelta(hours=6), when=lambda: tracing.with_old_clues().exists())
def renew_clues(job: Job) -> dict[str, Any] | Continue:
    tracing.renew_clues(tracing.with_old_clues()[:SLICE])
    return Continue() if tracing.with_old_clues().exists() else {}
