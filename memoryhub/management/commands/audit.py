"""`memoryhub audit`."""

from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.management.base import CommandError

from audit.chain import verify_chain
from memories.store.verification import verify_audit
from memoryhub.management.base import ActionCommand
from tenants.models import Tenant
from tenants.provision import get_tenant
from tenants.scope import tenant_scope


class Command(ActionCommand):
    help = "Verify the audit chains."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        verify = self.action("verify", "Check the platform's chain and every tenant's. Exits 1 if one is broken.")
        verify.add_argument("--tenant", metavar="SLUG", help="check only this tenant's")

    def do_verify(self, tenant: str | None, **_: Any) -> None:
        verdicts = {} if tenant else {"(platform)": verify_chain()}
        for each in [get_tenant(tenant)] if tenant else Tenant.objects.all():
            with tenant_scope(each):
                verdicts[each.slug] = verify_audit()
        valid = all(verdict.valid for verdict in verdicts.values())
        chains = {name: {"valid": verdict.valid, **asdict(verdict)} for name, verdict in verdicts.items()}
        lines = [f"{name}: {each.problem or f'valid, {each.events} events'}" for name, each in verdicts.items()]
        events = sum(verdict.events for verdict in verdicts.values())
        self.report({"valid": valid, "events": events, "chains": chains}, "\n".join(lines))
        if not valid:
            raise CommandError("An audit chain is broken.")
