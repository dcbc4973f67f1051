"""`bench NAME ...` runs the module `benchmarks.NAME` of a checkout."""

import argparse
import ast
import os
from typing import Any

from django.core.management.base import CommandError

from memoryhub.management.base import HubCommand
from memoryhub.runtime.processes import CHECKOUT, child_environment, module_command


class Command(HubCommand):
    help = "Run a benchmark. Each uses a throw-away installation on loopback and never touches yours."
    needs_database = False

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", help="leave it out to list them")
        parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the benchmark's own; try --help")

    def handle(self, *args: Any, name: str | None, arguments: list[str], **options: Any) -> None:
        known = _benchmarks()
        if not known:
            raise CommandError("The benchmarks need a checkout: run `./run bench` in one.")
        if name is None:
            self.stdout.write("\n".join(f"{each:<15}{summary}" for each, summary in sorted(known.items())))
        elif name.replace("-", "_") not in known:
            raise CommandError(f"There is no benchmark {name!r}. There are: {', '.join(sorted(known))}.")
        else:
            command = module_command(f"benchmarks.{name.replace('-', '_')}", *arguments)
            os.execve(command[0], command, child_environment())


def _benchmarks() -> dict[str, str]:
    """The runnable modules, each with the first line of its docstring."""
    folder = CHECKOUT / "benchmarks"
    sources = {path.stem: path.read_text(encoding="utf-8") for path in folder.glob("*.py")}
    runnable = {name: source for name, source in sources.items() if '__name__ == "__main__"' in source}
    runnable |= {path.parent.name: path.read_text(encoding="utf-8") for path in folder.glob("*/__main__.py")}
    return {name: (ast.get_docstring(ast.parse(source)) or "").partition("\n")[0] for name, source in runnable.items()}
