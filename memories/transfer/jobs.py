"""The background jobs of import and export."""

import tempfile
from datetime import timedelta
from typing import Any

from memories.models.imports import Import
from memories.privacy.exports import store_export
from memories.transfer.importing.slices import import_slice
from memories.transfer.importing.uploads import sweep_uploads
from memories.transfer.tenant.exporting import write_tenant_export
from tenants.jobs import handler
from tenants.jobs.progress import progress_of
from tenants.models import Job, Scope

handler("import", scope=Scope.ADMIN)(import_slice)


@handler("export_tenant", scope=Scope.ADMIN)
def export_tenant(job: Job) -> dict[str, Any]:
    """One slice, since all tables must be read at one moment. After a crash it starts again."""
    with tempfile.TemporaryFile() as file, progress_of(job) as report:
        rows = write_tenant_export(file, report)
        return store_export(job.args["export_id"], file) | {"rows": rows}


@handler("sweep_uploads", scope=Scope.ADMIN, every=timedelta(hours=1), when=lambda: Import.objects.exists())
def sweep(job: Job) -> None:
    sweep_uploads()
