"""How much the current tenant stores and spends. Counts only, since the operator sees them."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Max

from memories.models import Memory, Message, Session, Status, Subject
from memories.models.imports import Import
from memories.models.know_how import Skill
from memories.providers.chat.usage import tokens_used_this_month, tokens_used_today
from tenants.limits import effective_limits
from tenants.scope import current_tenant
from tenants.sql import run_sql

_BYTES = """
    SELECT sum(pg_total_relation_size(objid))::bigint FROM pg_depend
    WHERE classid = 'pg_class'::regclass AND refclassid = 'pg_namespace'::regclass
        AND refobjid = current_schema()::regnamespace
"""


@dataclass(frozen=True)
class Usage:
    users: int
    memories: int
    sessions: int
    messages: int
    storage_bytes: int
    tokens_today: int
    tokens_this_month: int
    last_used_at: datetime | None
    limits: dict[str, int]


def tenant_usage() -> Usage:
    return Usage(
        users=Subject.objects.filter(kind=Subject.Kind.USER, erased_at=None).count(),
        memories=Memory.objects.exclude(status=Status.DELETED).count(),
        sessions=Session.objects.count(),
        messages=Message.objects.count(),
        storage_bytes=run_sql(_BYTES)[0][0],
        tokens_today=tokens_used_today(),
        tokens_this_month=tokens_used_this_month(),
        last_used_at=current_tenant().keys.aggregate(last=Max("last_used_at"))["last"],
        limits=effective_limits(current_tenant()),
    )


def holds_data() -> bool:
    return any(model.objects.exists() for model in (Memory, Session, Skill, Import))
