"""Counts each request against its key's minute and its tenant's day."""

import math
from datetime import datetime, time, timedelta
from typing import Any
from uuid import UUID

from django.db import connection
from django.utils import timezone

from tenants.errors import TooMany
from tenants.limits.policy import effective_limits
from tenants.models import ApiKey, Tenant

# A count that is lost in a crash does no harm, so the request does not wait for it to reach the disk.
COUNT = """
    INSERT INTO public.tenants_allowance AS old (id, tenant_id, used, ends_at)
    VALUES (%(id)s, %(tenant)s, 1, now() + %(window)s)
    ON CONFLICT (id) DO UPDATE SET
        used = CASE WHEN old.ends_at <= now() THEN 1 ELSE old.used + 1 END,
        ends_at = CASE WHEN old.ends_at <= now() THEN excluded.ends_at ELSE old.ends_at END
    RETURNING used, ends_at - now(), set_config('synchronous_commit', 'off', true)
"""


def count_request(key: ApiKey) -> None:
    """Raise TooMany if the request is over a limit. Call it outside any transaction. With no limits it is free."""
    tenant, limits = key.tenant, effective_limits(key.tenant)
    if (limit := limits.get("requests_per_minute")) and (wait := _count(key.id, tenant, limit, timedelta(minutes=1))):
        raise TooMany(f"This key may make {limit} requests a minute.", retry_after=wait)
    if (limit := limits.get("requests_per_day")) and (wait := _count(tenant.id, tenant, limit, _rest_of_day(tenant))):
        raise TooMany(f"This tenant may make {limit} requests a day.", "quota_exceeded", retry_after=wait)


def _count(counter: UUID, tenant: Tenant, limit: int, window: timedelta) -> int:
    """The seconds to wait, or 0 for a request within the limit."""
    values: dict[str, Any] = {"id": counter, "tenant": tenant.id, "window": window}
    with connection.cursor() as cursor:
        cursor.execute(COUNT, values)
        used, left, _ = cursor.fetchone()
    return 0 if used <= limit else max(math.ceil(left.total_seconds()), 1)


def _rest_of_day(tenant: Tenant) -> timedelta:
    now = timezone.now()
    return datetime.combine(now.astimezone(tenant.zone).date() + timedelta(days=1), time(), tenant.zone) - now
