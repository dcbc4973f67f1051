"""Erasing a document, with the passages of all its versions and what was derived from them."""

from collections import Counter
from uuid import UUID

from audit.log import Log, audited
from memories.knowledge.documents import get_document
from memories.models import Memory, Message, WriteEvent
from memories.models.document import Document
from memories.models.imports import Import
from memories.models.subject import EVERYONE
from memories.privacy import ledger
from memories.privacy.exports import withdraw_exports
from memories.privacy.inventory import delete_rows
from memories.privacy.items import TRACED_MEMORIES
from memories.privacy.lineage import erased_so_far, remove_memories
from memories.privacy.remnants import Remnants, are_current, hide_remnants, remnants_of
from memories.privacy.restrictions import lock_unheld
from memories.store.access import Caller
from tenants.models import Scope


def erase_document(caller: Caller, document_id: UUID) -> dict[str, int]:
    """Gives the rows removed, by kind."""
    caller.require(Scope.ERASE)
    document = get_document(caller, document_id, owned=True)
    if document.audience_id == EVERYONE and caller.bound != document.owner:
        caller.require(Scope.ADMIN)
    quoted = _quotations(document)
    with audited(caller.actor) as log:
        owners = {document.owner_id, *document.passages.values_list("owner", flat=True).distinct()}
        # Whoever sends a team's document locks the team.
        lock_unheld(owners | ({document.audience_id} - {EVERYONE}))
        for one in quoted if are_current(quoted) else _quotations(document):
            hide_remnants(log, one, watch=False)
        removed = remove_document(log, document.id)
        log.add("document.erased", document.id, document.owner_id, removed=removed)
        withdraw_exports(owners)
        ledger.record("document", document=document.id, erased=erased_so_far(log))
    return dict(removed)


def remove_document(log: Log, document_id: UUID) -> Counter[str]:
    passages = Memory.objects.filter(document=document_id)
    # Left behind, these would keep the passages out if the file were sent again.
    WriteEvent.objects.filter(memory__in=passages).delete()
    Import.objects.filter(tally__document_ids__contains=[str(document_id)]).update(sealed_name="")
    removed = remove_memories(log, list(passages.values_list("id", flat=True)))
    return removed + delete_rows(Document.objects.filter(id=document_id))


def _quotations(document: Document) -> list[Remnants]:
    """Where the assistant repeats the passages that were recalled most."""
    replies = Message.objects.filter(role="assistant")
    if not (replies.filter(owner=document.owner_id) if document.audience.kind == "user" else replies).exists():
        return []
    most = document.passages.order_by("-recalls", "id").values_list("id", flat=True)[:TRACED_MEMORIES]
    return [one.in_replies() for one in remnants_of(list(most))]
