"""The first start: a tenant, its owner and a key, shown once with something to try."""

import json

from django.db import transaction

from audit.actor import COMMAND
from audit.log import audited
from audit.models import Event
from memoryhub.runtime.migrations import setup_lock
from tenants.keys import create_key
from tenants.models import Role, Tenant
from tenants.provision import create_tenant
from tenants.staff import create_staff

TENANT = "default"
OWNER = "owner@example.com"
MEMORIES = ("客户华东区项目预算为 100 万，决策人是张总。", "Prefers the weekly report on Friday afternoons")
QUESTIONS = ("谁拍板华东项目？", "when should I send the status update?")


def is_first_start() -> bool:
    """The platform's chain remembers, so that a default tenant that was deleted does not come back."""
    return not Event.objects.filter(action="installation.started").exists()


def create_first_tenant(url: str) -> str | None:
    """Gives the text to show. None if another node got there first, or a command has made a tenant of that name."""
    with setup_lock(), transaction.atomic():
        if not is_first_start():
            return None
        with audited(COMMAND) as log:
            log.add("installation.started")
        if Tenant.objects.filter(slug=TENANT).exists():
            return None
        tenant = create_tenant(COMMAND, TENANT)
        _, password = create_staff(COMMAND, tenant, OWNER, Role.OWNER, operator=True)
        _, api_key = create_key(COMMAND, tenant, name="First key")
    return _welcome_text(url, password, api_key)


def _welcome_text(url: str, password: str | None, api_key: str) -> str:
    writes = [_curl(f"{url}/v1/memories", api_key, content=content) for content in MEMORIES]
    recalls = [_curl(f"{url}/v1/memories/retrieve", api_key, query=query) for query in QUESTIONS]
    lines = [
        "Welcome to memoryhub. Save these now: they are shown only this once.",
        "",
        f"  Console:  {url}/console/",
        f"  Email:    {OWNER}",
        f"  Password: {password or '(the one that this account has already)'}",
        f"  Tenant:   {TENANT}",
        f"  API key:  {api_key}",
        "",
        "In another terminal, store two memories:",
        "",
        *writes,
        "",
        "Then ask for them in other words:",
        "",
        *recalls,
    ]
    return "\n".join(["", *lines, ""])


def _curl(url: str, api_key: str, **fields: str) -> str:
    body = json.dumps({"user_id": "demo", **fields}, ensure_ascii=False)
    headers = f"-H 'Authorization: Bearer {api_key}' -H 'Content-Type: application/json'"
    return f"curl -s {url} {headers} -d '{body}'"
