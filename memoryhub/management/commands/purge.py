"""`memoryhub purge`"""

from dataclasses import asdict
from typing import Any

from django.core.management import CommandError

from audit.actor import COMMAND
from memories.models.privacy import Erasure
from memories.privacy.purge import purge
from memoryhub.management.base import ReportCommand
from tenants.jobs.worker import run_here
from tenants.models import Job, Tenant
from tenants.models.job import UNFINISHED
from tenants.scope import for_each_tenant


class Command(ReportCommand):
    help = "Remove erased bytes from the database's files now. Each table is locked while it is rewritten."

    def handle(self, **options: Any) -> None:
        for job in Job.objects.filter(UNFINISHED, kind__in=["erase_person", "redact_everywhere", "apply_policy"]):
            run_here(job)
        tenants = list(Tenant.objects.all())
        erasing = for_each_tenant(lambda: Erasure.objects.filter(finished_at=None).exists(), tenants)
        purged = purge(COMMAND, tenants)
        for slug, unfinished in erasing.items():
            if unfinished:
                purged.put_off(f"An erasure in tenant {slug} is still under way.")
        closing = purged.remaining or ["No erased text is left in the database's files."]
        self.report(asdict(purged), "\n".join([f"Rewrote {purged.tables} tables.", *closing]))
        if purged.retry:
            raise CommandError("The purge is not complete. Run it again.")
