"""`memoryhub staff`."""

from argparse import ArgumentParser
from typing import Any

from audit.actor import COMMAND
from memoryhub.management.base import ActionCommand
from tenants.models import Role
from tenants.provision import get_tenant
from tenants.staff import create_staff, get_account, remove_member, reset_password


class Command(ActionCommand):
    help = "Add, list or remove a tenant's staff, or reset a password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        create = self.action("create", "Give an e-mail address a role, making its account if need be.")
        create.add_argument("--role", required=True, choices=Role.values)
        create.add_argument("--operator", action="store_true", help="may also create, suspend and delete tenants")
        remove = self.action("remove", "Take an account's role in a tenant away.")
        for action in (create, remove, self.action("reset-password", "Set a new random password.")):
            action.add_argument("email")
        for action in (create, remove, self.action("list", "List a tenant's staff.")):
            action.add_argument("--tenant", required=True, metavar="SLUG")

    def do_create(self, email: str, tenant: str, role: str, operator: bool, **_: Any) -> None:
        user, password = create_staff(COMMAND, get_tenant(tenant), email, role, operator=operator)
        sign_in = f"The password, shown only now:\n{password}" if password else "The account keeps its password."
        self.report({"email": user.email, "password": password}, f"{user.email} is now {role} of {tenant}. {sign_in}")

    def do_list(self, tenant: str, **_: Any) -> None:
        rows = get_tenant(tenant).memberships.order_by("user__email").values_list("user__email", "role")
        self.report(
            {"items": [{"email": email, "role": role} for email, role in rows]}, "\n".join(map("\t".join, rows))
        )

    def do_remove(self, email: str, tenant: str, **_: Any) -> None:
        remove_member(COMMAND, get_tenant(tenant), get_account(email))
        self.report({"email": email, "removed": True}, f"Removed {email} from {tenant}.")

    def do_reset_password(self, email: str, **_: Any) -> None:
        password = reset_password(COMMAND, get_account(email))
        self.report({"email": email, "password": password}, f"The new password, shown only now:\n{password}")
