"""Bringing a restored database in line with the ledger: what was erased, redacted or withdrawn since is so again."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from audit.actor import COMMAND
from audit.log import Log, audited
from memories.models import Memory, Message, Session, Subject, Version
from memories.models.privacy import Erasure, Removal
from memories.privacy import ledger
from memories.privacy.copies import find_copies, searched_part
from memories.privacy.documents import remove_document
from memories.privacy.exports import sweep_export_files
from memories.privacy.inventory import Table, personal_tables
from memories.privacy.items import cut_passages, remove_messages, remove_session
from memories.privacy.lineage import remove_memories, remove_summaries
from memories.privacy.person import continue_erasure, hide
from memories.privacy.redaction import policy_finder, replace_copies, subject_pages, version_fields
from memories.privacy.removals import replay_removals, replaying
from memories.privacy.spans import REDACTED, Finder, finder_of, leaves
from tenants.provision import delete_tenant
from tenants.scope import current_tenant

Details = dict[str, Any]


def replay_ledger() -> int:
    """Replay the current tenant's missed entries and count them. A crash part-way loses nothing: run it again.

    A legal hold in the backup stops nothing here, since it had been lifted when the entry was written.
    """
    entries = list(ledger.missed_entries())
    if any(entry.kind == "tenant" for entry in entries):
        delete_tenant(COMMAND, current_tenant())
    else:
        replay_entries(entries)
    return len(entries)


def replay_entries(entries: Sequence[ledger.Entry], *, shared_tables: bool = True) -> None:
    """Without `shared_tables`, only the tenant's own schema has gone back in time."""
    redacted: set[tuple[str, str]] = set()
    for entry in entries:
        with replaying(), audited(COMMAND) as log:
            _repeat(log, entry, redacted, shared_tables)
            _remaining(log, list(map(UUID, entry.details.get("erased", []))))
            Removal.objects.create(id=entry.id, entry=entry.kept())
    for erasure in Erasure.objects.filter(finished_at=None):
        while not continue_erasure(erasure.id).receipt:
            pass
    sweep_export_files()


def _repeat(log: Log, entry: ledger.Entry, redacted: set[tuple[str, str]], shared_tables: bool) -> None:
    details = entry.details
    match entry.kind:
        case "person":
            for subject in Subject.objects.filter(id__in=details["subjects"], erased_at=None):
                erasure = Erasure(retry_key=details["retry_key"])
                hide(subject, erasure)
                erasure.save()
                log.add("erasure.replayed", erasure.id, subject.id)
        case "memories":
            remove_memories(log, list(map(UUID, details["memories"])))
            cut_passages(log, [(UUID(message_id), start, end) for message_id, start, end in details["passages"]])
        case "message":
            remove_messages(log, Message.objects.filter(id=details["message"]))
        case "session":
            for session_id in (details["session"], *details.get("merged", [])):
                remove_session(log, UUID(session_id))
        case "document":
            remove_document(log, UUID(details["document"]))
        case "policy":
            _redact(log, details["subjects"], policy_finder(details["kinds"]))
        case "redaction":
            _redaction(log, details, redacted)
        case "withdrawals":
            replay_removals(log, details, shared_tables)
        case unknown:
            raise KeyError(unknown)


def _remaining(log: Log, memory_ids: list[UUID]) -> None:
    """The memories that went with a request, and that repeating it did not reach: a merge had linked them since."""
    remove_summaries(log, list(Session.objects.filter(summary_memory__in=memory_ids).values_list("id", flat=True)))
    remove_memories(log, memory_ids)


def _redaction(log: Log, details: Details, done: set[tuple[str, str]]) -> None:
    """The ledger does not hold the text, but a row that has not changed since the backup gives it at the offsets.

    It is then sought afresh, which also finds the copies that had gone by the time of the redaction. If no row can be
    trusted to give it, the fields that may hold it are emptied.
    """
    tables = {model.inventory.kind: model for model in personal_tables()}
    places = [(tables[place["table"]], place) for place in details["places"] if place["table"] in tables]
    texts = {text for model, place in places if (text := _text_at(model, place))}
    request = details.get("request")
    for text in sorted(texts, key=len, reverse=True):
        if request is None:
            _redact(log, details["subjects"], finder_of(text))
        elif (request, text) not in done:
            done.add((request, text))
            for subject_ids in subject_pages():
                _redact(log, subject_ids, finder_of(text))
    if not texts and all(request != earlier for earlier, _ in done):
        for model, place in places:
            _empty(log, model, place)


def _text_at(model: Table, place: Details) -> str | None:
    row = model._base_manager.filter(pk=place["row"]).values_list(place["field"], *version_fields(model)).first()
    if row is None or list(map(str, row[1:])) != place["version"]:
        return None
    strings = leaves(searched_part(model, place["field"], row[0]))
    if place["leaf"] >= len(strings) or len(strings[place["leaf"]]) != place["length"]:
        return None
    text = strings[place["leaf"]][place["start"] : place["end"]]
    return text if text.strip() and text != REDACTED else None


def _empty(log: Log, model: Table, place: Details) -> None:
    # A memory repeats its newest version, and versions and messages never change, so they have been judged already.
    if model in (Memory, Version, Message):
        return
    row_ids = [place["row"], *place.get("merged", [])]
    if model is Session and place["field"] == "summary":
        remove_summaries(log, list(map(UUID, row_ids)))
        return
    rows = model._base_manager.filter(pk__in=row_ids)
    for value in rows.values_list(place["field"], flat=True):
        rows.update(**{place["field"]: REDACTED if isinstance(value, str) else type(value)()})


def _redact(log: Log, subject_ids: list[Any], find: Finder) -> None:
    if copies := list(find_copies(subject_ids, find)):
        replace_copies(log, copies, find)
