"""`memoryhub web`"""

from argparse import ArgumentParser
from typing import Any

from memoryhub.management.base import HubCommand
from memoryhub.runtime.address import Address
from memoryhub.runtime.node import add_web_arguments, run_node


class Command(HubCommand):
    help = "Run only the web server, for an installation of several nodes."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        add_web_arguments(parser)

    def handle(self, *, host: str, port: int, processes: int, **options: Any) -> None:
        run_node(Address(host, port), processes, worker=False)
