"""`memoryhub key`."""

from argparse import ArgumentParser
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from audit.actor import COMMAND
from memories.store.keys import issue_key
from memoryhub.management.base import ActionCommand
from tenants.keys import revoke_key, rotate_key
from tenants.provision import get_tenant
from tenants.scope import tenant_scope

LISTED = ("id", "name", "prefix", "scopes", "created_at", "expires_at", "revoked_at", "last_used_at", "usable")


def time(text: str) -> datetime:
    return datetime.fromisoformat(text)


def hours(text: str) -> timedelta:
    try:
        return timedelta(hours=float(text))
    except OverflowError:
        raise ValueError(text) from None


class Command(ActionCommand):
    help = "Create, list, rotate or revoke a tenant's API keys."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        create = self.action("create", "Create a key.")
        create.add_argument(
            "--scopes", default="read,write", help="any of read,write,erase,admin (default: read,write)"
        )
        create.add_argument("--name", default="")
        create.add_argument("--user-id", help="bind the key to this user")
        create.add_argument("--agent-id", help="bind the key to this agent")
        create.add_argument("--expires-at", type=time, help="an ISO 8601 date or time")
        revoke = self.action("revoke", "Stop a key from working, at once.")
        rotate = self.action("rotate", "Replace a key with one that has the same rights.")
        rotate.add_argument(
            "--overlap", type=hours, default="24", metavar="HOURS", help="how long the old key works on (default: 24)"
        )
        for action in (revoke, rotate):
            action.add_argument("key_id", type=UUID, help="as `key list` shows it")
        for action in (create, revoke, rotate, self.action("list", "List the keys, without their secrets.")):
            action.add_argument("--tenant", required=True, metavar="SLUG")

    def do_create(self, tenant: str, scopes: str, expires_at: datetime | None, **options: Any) -> None:
        found = get_tenant(tenant)
        if expires_at and not expires_at.tzinfo:
            expires_at = expires_at.replace(tzinfo=found.zone)
        labels = {name: options[name] for name in ("name", "user_id", "agent_id")}
        with tenant_scope(found):
            key, secret = issue_key(COMMAND, scopes.replace(",", " ").split(), expires_at=expires_at, **labels)
        self.report({"api_key": secret, "key_id": key.id}, f"Created key {key.id}. Shown only now:\n{secret}")

    def do_list(self, tenant: str, **_: Any) -> None:
        keys = get_tenant(tenant).keys.order_by("created_at")
        lines = [
            f"{key.id}\t{key.prefix}…\t{','.join(key.scopes)}\t{'active' if key.usable else 'ended'}\t{key.name}"
            for key in keys
        ]
        self.report({"items": [{name: getattr(key, name) for name in LISTED} for key in keys]}, "\n".join(lines))

    def do_rotate(self, tenant: str, key_id: UUID, overlap: timedelta, **_: Any) -> None:
        key, secret = rotate_key(COMMAND, get_tenant(tenant), key_id, overlap)
        text = f"Key {key.id} replaces {key_id}. Shown only now:\n{secret}"
        self.report({"api_key": secret, "key_id": key.id}, text)

    def do_revoke(self, tenant: str, key_id: UUID, **_: Any) -> None:
        revoke_key(COMMAND, get_tenant(tenant), key_id)
        self.report({"key_id": key_id, "revoked": True}, f"Revoked key {key_id}.")
