"""`memoryhub serve`"""

from typing import Any

from memories.providers.cores import usable_cores
from memoryhub.management.commands import web
from memoryhub.runtime.address import Address
from memoryhub.runtime.node import run_node


class Command(web.Command):
    help = "Run the database, the web server and the worker. Ctrl-C or SIGTERM stops them all."
    # One process cannot keep two cores busy. More than two are the operator's to ask for: each takes memory.
    default_processes = min(usable_cores(), 2)

    def handle(self, *, host: str, port: int, processes: int, **options: Any) -> None:
        run_node(Address(host, port), processes, worker=True, welcome=True)
