"""`memoryhub serve`"""

from argparse import ArgumentParser
from typing import Any

from memories.providers.cores import usable_cores
from memoryhub.management.base import HubCommand
from memoryhub.runtime.address import Address
from memoryhub.runtime.node import add_web_arguments, run_node


class Command(HubCommand):
    help = "Run the database, the web server and the worker. Ctrl-C or SIGTERM stops them all."
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        # One process cannot keep two cores busy. More than two are the operator's to ask for: each takes memory.
        add_web_arguments(parser, processes=min(usable_cores(), 2))

    def handle(self, *, host: str, port: int, processes: int, **options: Any) -> None:
        run_node(Address(host, port), processes, worker=True, welcome=True)
