"""`memoryhub grant ROLE`"""

from argparse import ArgumentParser
from typing import Any

from memoryhub.management.base import HubCommand
from memoryhub.runtime.roles import grant_use


class Command(HubCommand):
    help = "Let a database role serve without owning any table. Run it as the role that owns them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("role", help="an existing PostgreSQL role")

    def handle(self, *, role: str, **options: Any) -> None:
        grant_use(role)
        self.stdout.write(f"The role {role} may now serve every tenant, including those made later.")
