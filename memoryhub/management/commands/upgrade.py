"""`memoryhub upgrade`"""

from typing import Any

from memoryhub.management.base import HubCommand
from memoryhub.runtime.migrations import prepare_database


class Command(HubCommand):
    help = "Migrate every schema that is behind this version, and start nothing. Servers also do so when they start."
    needs_migrations = False

    def handle(self, **options: Any) -> None:
        prepare_database()
        self.stdout.write("The database is up to date.")
