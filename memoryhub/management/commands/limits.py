"""`memoryhub limits`."""

from argparse import SUPPRESS, ArgumentParser
from typing import Any

from audit.actor import COMMAND
from memoryhub.management.base import ReportCommand
from tenants.limits import Limits, effective_limits, set_operator_limits
from tenants.provision import get_tenant


def limit(text: str) -> int | None:
    return None if text == "default" else int(text)


class Command(ReportCommand):
    help = "Show a tenant's limits, or set ones that it cannot raise. 0 lifts one; `default` is the installation's."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        for name, field in Limits.model_fields.items():
            option = f"--{name.replace('_', '-')}"
            parser.add_argument(option, type=limit, default=SUPPRESS, metavar="N", help=field.description)

    def handle(self, *, tenant: str, **options: Any) -> None:
        found = get_tenant(tenant)
        if changes := {name: options[name] for name in Limits.model_fields if name in options}:
            set_operator_limits(COMMAND, found, changes)
        limits = dict.fromkeys(Limits.model_fields) | effective_limits(found)
        self.report(limits, "\n".join(f"{name}: {value or 'no limit'}" for name, value in limits.items()))
