"""What became of an import's rows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from memories.models.imports import Import, ImportFailure
from memories.transfer.reading import Entry
from tenants.encryption import encrypt, unsealed

FAILURES_IN_RESULT = 100
DOCUMENTS_IN_RESULT = 100
REPEAT = "already_imported"
ERASED, SESSION_ERASED = "user_erased", "session_erased"
# These are reported, but they hold no rows to count as skipped.
NO_ROWS, NO_TEXT = "sheet_without_header", "page_without_text"


@dataclass
class Tally:
    """One batch's counts: `imported` by kind, and `skipped` by reason."""

    imported: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    formats: Counter[str] = field(default_factory=Counter)
    masked: Counter[str] = field(default_factory=Counter)
    document_ids: list[str] = field(default_factory=list)
    superseded: int = 0
    failures: list[tuple[Entry, str]] = field(default_factory=list)

    def fail(self, entry: Entry, reason: str) -> None:
        self.failures.append((entry, reason))

    def add_to(self, upload: Import) -> None:
        """Saves the failures. The caller saves the import."""
        for name in ("imported", "skipped", "formats", "masked"):
            upload.tally[name] = dict(Counter(upload.tally.get(name, {})) + getattr(self, name))
        upload.tally["failed"] = upload.tally.get("failed", 0) + len(self.failures)
        upload.tally["superseded"] = upload.tally.get("superseded", 0) + self.superseded
        upload.tally["document_ids"] = [*upload.tally.get("document_ids", []), *self.document_ids][:DOCUMENTS_IN_RESULT]
        in_order = sorted(
            self.failures, key=lambda failure: (failure[0].end.part, failure[0].end.ended, failure[0].end.item)
        )
        ImportFailure.objects.bulk_create(
            ImportFailure(
                upload=upload,
                part=entry.end.part + 1 if entry.file else None,
                sealed_name=encrypt(entry.file) if entry.file else "",
                place=entry.place,
                reason=reason,
            )
            for entry, reason in in_order
        )


def counts_of(upload: Import) -> dict[str, Any]:
    imported, skipped = upload.tally.get("imported", {}), upload.tally.get("skipped", {})
    return {
        "import_id": str(upload.id),
        "dry_run": upload.dry_run,
        "formats": sorted(upload.tally.get("formats", {})),
        "imported": sum(imported.values()),
        "skipped": sum(count for reason, count in skipped.items() if reason not in (NO_ROWS, NO_TEXT)),
        "failed": upload.tally.get("failed", 0),
        "imported_by_kind": imported,
        "skipped_by_reason": skipped,
        "masked": sorted(upload.tally.get("masked", {})),
        "document_ids": upload.tally.get("document_ids", []),
        "superseded": upload.tally.get("superseded", 0),
    }


def result_of(upload: Import) -> dict[str, Any]:
    """The job's result. It outlives erasures, so it numbers an archive's files and does not name them."""
    first = upload.failures.order_by("id")[:FAILURES_IN_RESULT]
    return counts_of(upload) | {"failures": [show_failure(failure, named=False) for failure in first]}


def all_failures(upload: Import) -> Iterator[dict[str, Any]]:
    return map(show_failure, upload.failures.order_by("id").iterator())


def show_failure(failure: ImportFailure, *, named: bool = True) -> dict[str, Any]:
    name = unsealed(failure.sealed_name) if named else None
    return {"file": name or (failure.part and f"file {failure.part}"), "place": failure.place, "reason": failure.reason}
