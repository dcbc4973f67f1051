"""`memoryhub audit`."""

from argparse import ArgumentParser
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError

from audit.checkpoints import BrokenChain, verify_with_checkpoints, write_checkpoint
from audit.export import export_lines, verify_export
from audit.signing import public_key
from memories.store.versions import verify_audit
from memoryhub.management.base import ActionCommand
from memoryhub.runtime.migrations import migrate
from memoryhub.runtime.postgres import running_database
from tenants.models import Tenant
from tenants.provision import get_tenant
from tenants.scope import for_each_tenant, public_scope, tenant_scope


class Command(ActionCommand):
    help = "Verify the audit chains, sign checkpoints of them, or export one."
    # Checking an export needs no database, so each action that does need one sees to it.
    needs_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        verify = self.action("verify", "Check the platform's chain and every tenant's. Exits 1 if one is broken.")
        verify.add_argument("--tenant", metavar="SLUG", help="check only this tenant's")
        self.action("checkpoint", "Sign the head of every chain now, and keep the note outside the database.")
        export = self.action("export", "Write a chain, with its signed head, as JSON Lines.")
        export.add_argument("file", type=Path)
        export.add_argument("--tenant", metavar="SLUG", help="without it, the platform's chain")
        offline = self.action("verify-export", "Check an exported chain, with no database. Exits 1 if it is broken.")
        offline.add_argument("file", type=Path)
        offline.add_argument("--public-key", metavar="HEX", help="the signer's key; by default this installation's")

    def handle(self, *args: Any, action: str, **options: Any) -> None:
        with ExitStack() as stack:
            if action != "verify-export":
                stack.enter_context(running_database())
                migrate()
            try:
                super().handle(*args, action=action, **options)
            except OSError as error:
                raise CommandError(f"Cannot use {error.filename}: {error.strerror}.") from None

    def do_verify(self, tenant: str | None, **_: Any) -> None:
        verdicts = {} if tenant else {"(platform)": verify_with_checkpoints()}
        verdicts |= for_each_tenant(verify_audit, [get_tenant(tenant)] if tenant else None)
        valid = all(verdict.valid for verdict in verdicts.values())
        chains = {name: {"valid": verdict.valid, **asdict(verdict)} for name, verdict in verdicts.items()}
        lines = [f"{name}: {each.problem or f'valid, {each.events} events'}" for name, each in verdicts.items()]
        events = sum(verdict.events for verdict in verdicts.values())
        self.report({"valid": valid, "events": events, "chains": chains}, "\n".join(lines))
        if not valid:
            raise CommandError("An audit chain is broken.")

    def do_checkpoint(self, **_: Any) -> None:
        signed, broken = {}, []
        scopes = {"(platform)": public_scope()} | {each.slug: tenant_scope(each) for each in Tenant.objects.all()}
        for name, scope in scopes.items():
            try:
                with scope:
                    signed[name] = write_checkpoint()
            except BrokenChain as error:
                broken.append(f"{name}: {error.problem}")
        self.report(signed, "\n".join(f"{name}: signed at event {each['seq']}" for name, each in signed.items()))
        if broken:
            raise CommandError("\n".join(broken))

    def do_export(self, file: Path, tenant: str | None, **_: Any) -> None:
        with tenant_scope(get_tenant(tenant)) if tenant else public_scope(), file.open("wb") as opened:
            opened.writelines(export_lines())
        self.report(
            {"file": str(file), "public_key": public_key()}, f"Wrote {file}, signed with the key {public_key()}."
        )

    def do_verify_export(self, file: Path, **options: Any) -> None:
        with file.open("rb") as opened:
            verdict = verify_export(opened, options["public_key"] or public_key())
        self.report({"valid": verdict.valid, **asdict(verdict)}, verdict.problem or f"valid, {verdict.events} events")
        if not verdict.valid:
            raise CommandError("The export does not verify.")
