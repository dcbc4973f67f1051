"""What the commands share: refusals as one plain sentence, and output for people or for programs."""

import json
from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.serializers.json import DjangoJSONEncoder

from tenants.errors import Refusal


class HubCommand(BaseCommand):
    requires_system_checks = []

    def execute(self, *args: Any, **options: Any) -> Any:
        self.as_json = options.get("json", False)
        try:
            return super().execute(*args, **options)
        except Refusal as refusal:
            raise CommandError(refusal.detail) from None

    def report(self, values: Mapping[str, Any], text: str) -> None:
        self.stdout.write(json.dumps(values, cls=DjangoJSONEncoder) if self.as_json else text)


class ReportCommand(HubCommand):
    """A command that takes `--json`, after its own arguments."""

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.add_argument("--json", action="store_true", help="print JSON")
        return parser


class ActionCommand(HubCommand):
    """A command such as `key create`, whose first word names the method to run."""

    def add_arguments(self, parser: ArgumentParser) -> None:
        self._actions = parser.add_subparsers(dest="action", required=True)

    def action(self, name: str, help: str) -> ArgumentParser:
        parser = self._actions.add_parser(name, help=help, description=help)
        parser.add_argument("--json", action="store_true", help="print JSON")
        return parser

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        getattr(self, f"do_{action.replace('-', '_')}")(**options)
