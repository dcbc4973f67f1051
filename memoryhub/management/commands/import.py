"""`memoryhub import`."""

import json
import sys
from argparse import ArgumentParser, BooleanOptionalAction
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from rich.console import Console
from rich.progress import Progress

from audit.actor import COMMAND
from memories.models.imports import Import
from memories.providers.embedder import get_embedder
from memories.store.access import Caller
from memories.transfer.files.parts import SUPPORTED
from memories.transfer.importing.report import all_failures, counts_of
from memories.transfer.importing.request import ACCESS_SCOPES, DATE_ORDERS, ImportRequest
from memories.transfer.importing.slices import followers
from memories.transfer.importing.uploads import receive_upload, start_import
from memoryhub.management.base import ReportCommand
from tenants.jobs.worker import run_here
from tenants.models import Job
from tenants.provision import get_tenant
from tenants.scope import tenant_scope

OPTIONS = [
    field.name for field in fields(ImportRequest) if field.name not in ("name", "documents_only", "document_name")
]


class Command(ReportCommand):
    help = "Import memories, conversations, documents or an export. Run it again to go on after an interruption."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help=f"{SUPPORTED}, or a ZIP of them")
        parser.add_argument("--tenant", required=True, metavar="SLUG")
        parser.add_argument("--user-id", help="whose the rows are that name no user")
        parser.add_argument("--agent-id", help="the agent of the rows that name none")
        parser.add_argument("--team-id", help="share the documents and memories with this team")
        parser.add_argument("--namespace", help="the namespace of the rows that name none")
        parser.add_argument("--access-scope", choices=ACCESS_SCOPES, help="global shares the memories with every user")
        parser.add_argument("--dry-run", action="store_true", help="report what would happen, and store nothing")
        parser.add_argument("--extract", action=BooleanOptionalAction, default=True, help="learn from the messages")
        parser.add_argument("--date-order", choices=DATE_ORDERS, help="how to read 01/02/2024")
        parser.add_argument("--time-zone", help="for times with no offset (default: the tenant's)")
        parser.add_argument("--encoding", help="default: detected")

    def handle(self, *args: Any, file: Path, tenant: str, **options: Any) -> None:
        request = ImportRequest(file.name, **{name: options[name] for name in OPTIONS})
        with tenant_scope(get_tenant(tenant)):
            try:
                with file.open("rb") as opened:
                    upload = receive_upload(Caller(COMMAND), opened, request)
            except OSError as error:
                raise CommandError(f"{file}: {error.strerror or 'not a regular file'}.") from None
            job = _wait(start_import(COMMAND, upload), upload)
            upload.refresh_from_db()
            (self._print_json if self.as_json else self._print_text)(upload)
        if job.status == Job.Status.FAILED:
            raise CommandError((job.error or {}).get("detail", "The import failed."))

    def _print_json(self, upload: Import) -> None:
        """The failures are written as they are read, since there may be millions."""
        self.stdout.write(json.dumps(counts_of(upload)).removesuffix("}") + ', "failures": [', ending="")
        for number, failure in enumerate(all_failures(upload)):
            self.stdout.write((", " if number else "") + json.dumps(failure), ending="")
        self.stdout.write("]}")

    def _print_text(self, upload: Import) -> None:
        for failure in all_failures(upload):
            where = ", ".join(filter(None, (failure["file"], failure["place"])))
            self.stdout.write(f"Failed: {''.join(filter(str.isprintable, where))}: {failure['reason']}")
        counts = counts_of(upload)
        self.stdout.write(
            f"{'Would import' if upload.dry_run else 'Imported'} {counts['imported']:,}"
            f"{_detail(counts['imported_by_kind'])}, skipped {counts['skipped']:,}"
            f"{_detail(counts['skipped_by_reason'])}, failed {counts['failed']:,}."
        )
        if counts["superseded"]:
            self.stdout.write(f"Passages of earlier versions that no longer hold: {counts['superseded']:,}.")
        if counts["masked"]:
            self.stdout.write(f"Masked by the personal-data policy: {', '.join(counts['masked'])}.")


def _detail(counts: dict[str, int]) -> str:
    listed = ", ".join(f"{name.replace('_', ' ')}: {count:,}" for name, count in counts.items())
    return f" ({listed})" if listed else ""


def _wait(job: Job, upload: Import) -> Job:
    """Runs the import here, and the jobs that it starts, sharing them with any worker."""
    if not upload.dry_run:
        get_embedder(wait=True)
    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Importing", total=1)

        def step(running: Job) -> None:
            bar.update(task, completed=running.progress)
            for follower in followers(upload).order_by("created_at"):
                run_here(follower)

        return run_here(job, step)
