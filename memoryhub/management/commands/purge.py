"""`memoryhub purge`"""

from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management import CommandError

from audit.actor import COMMAND
from memories.models.privacy import Erasure
from memories.privacy.purge import purge
from memoryhub.management.base import HubCommand
from tenants.jobs.worker import run_here
from tenants.models import Job, Tenant
from tenants.models.job import UNFINISHED
from tenants.scope import tenant_scope


class Command(HubCommand):
    help = "Remove erased bytes from the database's files now. Each table is locked while it is rewritten."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print JSON")

    def handle(self, **options: Any) -> None:
        for job in Job.objects.filter(UNFINISHED, kind__in=["erase_person", "redact_everywhere", "apply_policy"]):
            run_here(job)
        tenants = list(Tenant.objects.all())
        erasing = [tenant.slug for tenant in tenants if _is_erasing(tenant)]
        purged = purge(COMMAND, tenants)
        for slug in erasing:
            purged.put_off(f"An erasure in tenant {slug} is still under way.")
        closing = purged.remaining or ["No erased text is left in the database's files."]
        self.report(asdict(purged), "\n".join([f"Rewrote {purged.tables} tables.", *closing]))
        if purged.retry:
            raise CommandError("The purge is not complete. Run it again.")


def _is_erasing(tenant: Tenant) -> bool:
    with tenant_scope(tenant):
        return Erasure.objects.filter(finished_at=None).exists()
