"""`memoryhub web`"""

from argparse import ArgumentParser, ArgumentTypeError
from typing import Any

from memoryhub.management.base import HubCommand
from memoryhub.runtime.address import Address
from memoryhub.runtime.node import run_node


class Command(HubCommand):
    help = "Run only the web server, for an installation of several nodes."
    needs_database = False
    default_processes = 1

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
        add("--port", type=int, default=8000, help="the port to listen on (default: %(default)s)")
        add("--processes", type=_count, default=self.default_processes, help="web processes (default: %(default)s)")

    def handle(self, *, host: str, port: int, processes: int, **options: Any) -> None:
        run_node(Address(host, port), processes, worker=False)


def _count(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= 64:
        raise ArgumentTypeError("choose a number from 1 to 64")
    return int(text)
