"""`memoryhub worker`"""

from typing import Any

from django.core.management import BaseCommand

from memoryhub.runtime.node import run_node


class Command(BaseCommand):
    help = "Run only the worker, for an installation of several nodes."
    requires_system_checks = []
    needs_database = False

    def handle(self, **options: Any) -> None:
        run_node(None, worker=True)
