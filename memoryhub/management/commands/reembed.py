"""`memoryhub reembed`."""

from argparse import ArgumentParser
from typing import Any

from django.core.management.base import CommandError
from rich.console import Console
from rich.progress import Progress

from memories.providers.embedder import EmbedderUnavailable, embedder_status, get_embedder
from memories.recall.jobs import embed_in_batches, outdated
from memoryhub.management.base import ReportCommand
from tenants.models import Tenant
from tenants.provision import get_tenant
from tenants.scope import tenant_scope


class Command(ReportCommand):
    help = "Embed with the present model whatever another model embedded, or none. It can be stopped and run again."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--tenant", metavar="SLUG", help="only this tenant")

    def handle(self, *args: Any, tenant: str | None, **options: Any) -> None:
        tenants = [get_tenant(tenant)] if tenant else list(Tenant.objects.order_by("slug"))
        embedder = get_embedder(wait=True)
        if embedder is None:
            raise CommandError(f"The embedder is not available ({embedder_status().detail or 'it is turned off'}).")
        with Progress(console=Console(stderr=True), transient=True) as progress:
            results = {each.slug: _reembed(each, embedder.model_id, progress) for each in tenants}
        embedded, waiting = (sum(result[name] for result in results.values()) for name in ("embedded", "waiting"))
        text = f"Embedded {embedded:,} texts with {embedder.model_id}."
        left = f" {waiting:,} are still waiting: run this again." if waiting else ""
        self.report({"model": embedder.model_id, "embedded": embedded, "waiting": waiting}, text + left)


def _reembed(tenant: Tenant, model: str, progress: Progress) -> dict[str, int]:
    """Not as a job: a worker that is running may still have the old model."""
    with tenant_scope(tenant):
        entries, embedded = outdated(model), 0
        bar = progress.add_task(tenant.slug, total=entries.count())
        try:
            for _, count in embed_in_batches(entries):
                embedded += count
                progress.advance(bar, count)
        except EmbedderUnavailable as error:
            raise CommandError(f"The embedder failed ({error}). Nothing is lost: run this again.") from None
        return {"embedded": embedded, "waiting": entries.count()}
