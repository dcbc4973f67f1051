"""`memoryhub worker`"""

from typing import Any

from memoryhub.management.base import HubCommand
from memoryhub.runtime.node import run_node


class Command(HubCommand):
    help = "Run only the worker, for an installation of several nodes."
    needs_database = False

    def handle(self, **options: Any) -> None:
        run_node(None, worker=True)
