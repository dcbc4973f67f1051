"""`memoryhub upgrade`"""

from typing import Any

from django.core.management import BaseCommand

from memoryhub.runtime.migrations import migrate


class Command(BaseCommand):
    help = "Migrate every schema that is behind this version, and start nothing. Servers also do so when they start."
    needs_migrations = False

    def handle(self, **options: Any) -> None:
        migrate()
        self.stdout.write("The database is up to date.")
