"""The `memoryhub` command: Django's management commands, run with the database up and migrated.

A command class may set `needs_migrations = False` to find the database as it is, or `needs_database = False` to see to
the database itself.
"""

import difflib
import os
import sys
from importlib import metadata, util
from pathlib import Path

import django
import psycopg
from django.core.exceptions import ImproperlyConfigured
from django.core.management import (
    BaseCommand,
    CommandError,
    execute_from_command_line,
    get_commands,
    load_command_class,
)
from django.db import OperationalError

from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.external import unreachable
from memoryhub.runtime.postgres import running_database
from memoryhub.runtime.processes import CHECKOUT, child_environment, module_command
from tenants.errors import Refusal

PROGRAM = "memoryhub"
# The tests put the slowest files first. Those hold one test each, and xdist's own order would leave them to the end.
IN_PARALLEL = ("--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile", "--no-loadscope-reorder")
DJANGO_COMMANDS_WITHOUT_DATABASE = ("check", "collectstatic", "compilemessages", "diffsettings", "makemessages")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # requests run side by side, and idle helper threads spin
    try:
        _dispatch(*sys.argv[1:])
    except (StartupError, Refusal, ImproperlyConfigured) as error:
        sys.exit(f"{PROGRAM}: {error}")
    except (OperationalError, psycopg.OperationalError) as error:
        sys.exit(f"{PROGRAM}: {unreachable(error)}")
    except KeyboardInterrupt:
        sys.exit(130)


def _dispatch(name: str = "help", *arguments: str) -> None:
    if name in ("version", "--version"):
        print(_version())
        return
    if name == "test":
        _run_tests(arguments)
    if name == "train":
        _run_training(arguments)
    django.setup()
    if name in ("help", "--help", "-h"):
        if arguments or Path(sys.argv[0]).name == "manage.py":
            execute_from_command_line([PROGRAM, "help", *arguments])
        else:
            print(_overview())
        return
    command, argv = _load(name), [PROGRAM, name, *arguments]
    if get_commands()[name] == PROGRAM:
        _run_own(command, argv)
    elif name in DJANGO_COMMANDS_WITHOUT_DATABASE or {"--help", "-h"} & set(arguments):
        command.run_from_argv(argv)
    else:
        with running_database():
            command.run_from_argv(argv)


def _load(name: str) -> BaseCommand:
    commands = get_commands()
    if name not in commands:
        close = difflib.get_close_matches(name, commands, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"`{PROGRAM} help` lists them."
        raise StartupError(f"There is no command {name!r}: {hint}")
    return load_command_class(commands[name], name)


def _run_own(command: BaseCommand, argv: list[str]) -> None:
    from memoryhub.runtime.migrations import prepare_database

    # Help and mistakes in the arguments come before anything is installed or started.
    parser = command.create_parser(*argv[:2])
    try:
        parser.parse_args(argv[2:])
    except CommandError as error:
        parser.exit(2, f"{parser.format_usage()}{parser.prog}: {error}\n")
    if not getattr(command, "needs_database", True):
        command.run_from_argv(argv)
        return
    with running_database():
        if getattr(command, "needs_migrations", True):
            prepare_database()
        command.run_from_argv(argv)


def _run_tests(arguments: tuple[str, ...]) -> None:
    if not (CHECKOUT / "pyproject.toml").exists() or not util.find_spec("pytest"):
        raise StartupError("The tests need a checkout and its test packages: run `./run test` in one.")
    os.chdir(CHECKOUT)
    os.execv(sys.executable, [sys.executable, "-m", "pytest", *(arguments or IN_PARALLEL)])


def _run_training(arguments: tuple[str, ...]) -> None:
    if not (CHECKOUT / "training").is_dir() or not util.find_spec("torch"):
        raise StartupError("Training needs a checkout and torch: run `./run train` in one.")
    os.execve(sys.executable, module_command("training", *arguments), child_environment())


def _overview() -> str:
    summaries = {name: _load(name).help.partition(". ")[0] for name, app in get_commands().items() if app == PROGRAM}
    summaries["test"] = "Run the tests, with pytest's arguments"
    summaries["train"] = "Train the judges again, from the labelled text in a checkout"
    lines = [f"  {name:<12}{summary.rstrip('.')}" for name, summary in sorted(summaries.items())]
    closing = f"`{PROGRAM} COMMAND --help` says more. Django's own commands, such as `check`, work too."
    return "\n".join([f"usage: {PROGRAM} COMMAND [ARGUMENTS]", "", *lines, "", closing])


def _version() -> str:
    try:
        return metadata.version(PROGRAM)
    except metadata.PackageNotFoundError:
        return "unknown: not installed"
