"""`memoryhub tenant`."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from audit.actor import COMMAND
from memories.privacy.tenants import erase_tenant
from memoryhub.management.base import ActionCommand
from tenants.keys import create_key
from tenants.models import Tenant
from tenants.provision import create_tenant, get_tenant, suspend_tenant


class Command(ActionCommand):
    help = "Create, list, suspend, resume or delete tenants."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        create = self.action("create", "Create a tenant, and a key with every scope.")
        create.add_argument("slug")
        create.add_argument("--name", default="")
        self.action("list", "List the tenants.")
        self.action("suspend", "Stop a tenant's keys from working, and keep its data.").add_argument("slug")
        self.action("resume", "End a suspension.").add_argument("slug")
        delete = self.action("delete", "Delete a tenant and all of its data.")
        delete.add_argument("slug")
        delete.add_argument("--yes", action="store_true", help="confirm that the data may go for good")

    def do_create(self, slug: str, name: str, **_: Any) -> None:
        _key, secret = create_key(COMMAND, create_tenant(COMMAND, slug, name), name="First key")
        self.report({"tenant": slug, "api_key": secret}, f"Created {slug}. Its API key, shown only now:\n{secret}")

    def do_list(self, **_: Any) -> None:
        rows = list(Tenant.objects.values("slug", "name", "suspended", "created_at"))
        lines = [f"{row['slug']}\t{row['name']}\t{'suspended' if row['suspended'] else 'active'}" for row in rows]
        self.report({"items": rows}, "\n".join(lines))

    def do_suspend(self, slug: str, **_: Any) -> None:
        suspend_tenant(COMMAND, get_tenant(slug))
        self.report({"tenant": slug, "suspended": True}, f"Suspended {slug}.")

    def do_resume(self, slug: str, **_: Any) -> None:
        suspend_tenant(COMMAND, get_tenant(slug), suspended=False)
        self.report({"tenant": slug, "suspended": False}, f"Resumed {slug}.")

    def do_delete(self, slug: str, yes: bool, **_: Any) -> None:
        tenant = get_tenant(slug)
        if not yes:
            raise CommandError(f"This deletes all of {slug}'s data for good. Add --yes to go on.")
        erase_tenant(COMMAND, tenant)
        self.report({"tenant": slug, "deleted": True}, f"Deleted {slug}.")
