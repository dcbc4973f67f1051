"""`memoryhub key`."""

from argparse import ArgumentParser
from datetime import UTC, datetime, timedelta
from typing import Any
from uuid import UUID

from django.core.management import CommandError

from audit.actor import COMMAND
from memories.store.keys import issue_key
from memoryhub.management.base import ActionCommand
from tenants.keys import revoke_key, rotate_key
from tenants.models import OperatorKey
from tenants.models.key import Key
from tenants.operator_keys import create_operator_key, revoke_operator_key
from tenants.provision import get_tenant
from tenants.scope import tenant_scope

LISTED = ("id", "name", "prefix", "created_at", "expires_at", "revoked_at", "last_used_at", "usable")


def time(text: str) -> datetime:
    return datetime.fromisoformat(text)


def hours(text: str) -> timedelta:
    try:
        return timedelta(hours=float(text))
    except OverflowError:
        raise ValueError(text) from None


class Command(ActionCommand):
    help = "Create, list, rotate or revoke a tenant's API keys, or the operator's."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        create = self.action("create", "Create a key.")
        create.add_argument("--scopes", help="any of read,write,erase,admin (default: read,write)")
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
        rotate.add_argument("--tenant", required=True, metavar="SLUG")
        for action in (create, revoke, self.action("list", "List the keys, without their secrets.")):
            holder = action.add_mutually_exclusive_group(required=True)
            holder.add_argument("--tenant", metavar="SLUG")
            holder.add_argument("--operator", action="store_true", help="a key that manages tenants and reads no data")

    def do_create(self, tenant: str | None, scopes: str | None, expires_at: datetime | None, **options: Any) -> None:
        found = None if tenant is None else get_tenant(tenant)
        if expires_at and not expires_at.tzinfo:
            expires_at = expires_at.replace(tzinfo=found.zone if found else UTC)
        name, binding = options["name"], {field: options[field] for field in ("user_id", "agent_id")}
        key: Key
        if found:
            wanted = ["read", "write"] if scopes is None else scopes.replace(",", " ").split()
            with tenant_scope(found):
                key, secret = issue_key(COMMAND, wanted, name=name, expires_at=expires_at, **binding)
        elif scopes or any(binding.values()):
            raise CommandError("An operator key has no scopes, and can't be bound to a user or an agent.")
        else:
            key, secret = create_operator_key(COMMAND, name, expires_at)
        self.report({"api_key": secret, "key_id": key.id}, f"Created key {key.id}. Shown only now:\n{secret}")

    def do_list(self, tenant: str | None, **_: Any) -> None:
        keys = OperatorKey.objects.all() if tenant is None else get_tenant(tenant).keys.all()
        items, lines = [], []
        for key in keys.order_by("created_at"):
            scopes, state = getattr(key, "scopes", ["operator"]), "active" if key.usable else "ended"
            items.append({name: getattr(key, name) for name in LISTED} | {"scopes": scopes})
            lines.append(f"{key.id}\t{key.prefix}…\t{','.join(scopes)}\t{state}\t{key.name}")
        self.report({"items": items}, "\n".join(lines))

    def do_rotate(self, tenant: str, key_id: UUID, overlap: timedelta, **_: Any) -> None:
        key, secret = rotate_key(COMMAND, get_tenant(tenant), key_id, overlap)
        text = f"Key {key.id} replaces {key_id}. Shown only now:\n{secret}"
        self.report({"api_key": secret, "key_id": key.id}, text)

    def do_revoke(self, tenant: str | None, key_id: UUID, **_: Any) -> None:
        if tenant is None:
            revoke_operator_key(COMMAND, key_id)
        else:
            revoke_key(COMMAND, get_tenant(tenant), key_id)
        self.report({"key_id": key_id, "revoked": True}, f"Revoked key {key_id}.")
