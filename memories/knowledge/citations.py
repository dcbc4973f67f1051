"""Where in its document a passage stands. That is kept in its metadata, so that a recall can filter by it."""

from dataclasses import dataclass
from uuid import UUID

from memories.models import Memory


@dataclass(frozen=True)
class Citation:
    document_id: UUID
    name: str | None
    page: int | None
    heading: str | None

    def __str__(self) -> str:
        page = f"page {self.page}" if self.page else None
        return ", ".join(filter(None, [self.name or "a document", page, self.heading]))


def citation_of(memory: Memory) -> Citation | None:
    if memory.document_id is None:
        return None
    # An edit may have put anything in their place.
    name, page, headings = map(memory.metadata.get, ("document", "page", "headings"))
    return Citation(
        memory.document_id,
        name if isinstance(name, str) else None,
        page if isinstance(page, int) else None,
        " > ".join(map(str, headings)) if headings and isinstance(headings, list) else None,
    )
