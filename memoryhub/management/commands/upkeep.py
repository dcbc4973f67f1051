"""`memoryhub upkeep`: the scheduled expiry, archiving, consolidation and retention, now."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError

from audit.actor import COMMAND
from memories.privacy import apply_retention
from memories.upkeep.jobs import start_upkeep
from memoryhub.management.base import ReportCommand
from tenants.jobs.worker import run_here
from tenants.provision import get_tenant
from tenants.scope import for_each_tenant


class Command(ReportCommand):
    help = "Run the scheduled expiry, archiving, consolidation and retention now."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", metavar="SLUG", help="only this tenant")

    def handle(self, *args: Any, tenant: str | None, **options: Any) -> None:
        results = for_each_tenant(_tend, None if tenant is None else [get_tenant(tenant)])
        lines = [f"{slug}: {_worded(result)}" for slug, result in results.items()]
        self.report({"tenants": results}, "\n".join(lines) or "There are no tenants yet.")
        if failed := [slug for slug, result in results.items() if "error" in result]:
            raise CommandError(f"Upkeep failed for {', '.join(failed)}.")


def _tend() -> dict[str, Any]:
    job = run_here(start_upkeep(COMMAND))
    removed = {"rows_past_retention": sum(apply_retention().values())}
    return ({"error": job.error["detail"]} if job.error else job.result or {}) | removed


def _worded(result: dict[str, Any]) -> str:
    done = [f"{count} {name.replace('_', ' ')}" for name, count in result.items() if count]
    return result.get("error") or ", ".join(done) or "nothing to do"
