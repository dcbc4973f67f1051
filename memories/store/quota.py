"""The tenant's quota of stored memories."""

from memories.models import Memory, Status
from tenants.errors import TooMany
from tenants.limits import effective_limits
from tenants.scope import current_tenant

RETRY_SECONDS = 3600


class MemoryQuota:
    """The room that one write found. Writes for different owners take no common lock, so they may overshoot."""

    def __init__(self) -> None:
        self._limit = effective_limits(current_tenant()).get("max_memories")
        self._stored = Memory.objects.exclude(status=Status.DELETED).count() if self._limit else 0

    def take_one(self) -> None:
        if self._limit and self._stored >= self._limit:
            detail = f"This tenant may store {self._limit} memories. Delete some, or have the quota raised."
            raise TooMany(detail, "quota_exceeded", retry_after=RETRY_SECONDS)
        self._stored += 1
