"""The memories that say, in other words, what a redaction cuts from a message. No replacement can mend those."""

from collections.abc import Sequence
from uuid import UUID

from django.db.models import F

from memories.models import Memory, Message, Origin, Source, Version
from memories.privacy.copies import Copy
from memories.privacy.spans import REDACTED, Cut, Hit
from memories.text.tokens import terms


def paraphrases(copies: Sequence[Copy]) -> set[UUID]:
    """Call it before the copies are rewritten. A memory that has the very words is redacted in place instead."""
    hits = _message_hits(copies)
    literal = {copy.row_id for copy in copies if copy.model is Memory and copy.field == "content"}
    sources = Source.objects.filter(message__in=hits, memory__origin=Origin.EXTRACTED, corrected=False)
    rows = sources.values_list("memory", "memory__content", "message", "start", "end")
    return {
        memory_id
        for memory_id, content, message_id, start, end in rows
        if memory_id not in literal and _draws_on_cuts(content, hits[message_id], start, end)
    }


def former_paraphrases(copies: Sequence[Copy]) -> dict[UUID, list[Copy]]:
    """By memory, the old versions that were such paraphrases, emptied. The memory has been corrected, and stays."""
    hits = _message_hits(copies)
    literal = {copy.row_id for copy in copies if copy.model is Version and copy.field == "content"}
    sources = Source.objects.filter(
        message__in=hits, memory__origin=Origin.EXTRACTED, corrected=True, memory__versions__number=F("version")
    )
    rows = sources.values_list("memory", "owner", "memory__versions__content", "message", "start", "end")
    found: dict[UUID, list[Copy]] = {}
    for memory_id, owner_id, content, message_id, start, end in rows:
        if content != REDACTED and _draws_on_cuts(content, hits[message_id], start, end):
            same = Version.objects.filter(memory=memory_id, content=content).exclude(id__in=literal)
            whole = [Hit(0, content, [Cut(0, len(content))])]
            for version_id in same.values_list("id", flat=True):
                found.setdefault(memory_id, []).append(Copy(Version, version_id, owner_id, "content", REDACTED, whole))
    return found


def _message_hits(copies: Sequence[Copy]) -> dict[UUID, Hit]:
    return {copy.row_id: copy.hits[0] for copy in copies if copy.model is Message and copy.field == "text"}


def _draws_on_cuts(content: str, hit: Hit, start: int, end: int) -> bool:
    """Most of its passage is being cut, or it has a word that the passage has only inside a cut.

    Overlap alone is not enough: a model may cite a whole message for each of the facts in it.
    """
    cut, kept, position = [], [], start
    for one in hit.cuts:
        if one.start < end and start < one.end:
            kept.append(hit.text[position : max(one.start, position)])
            position = min(one.end, end)
            cut.append(hit.text[max(one.start, start) : position])
    kept.append(hit.text[position:end])
    only_cut = set(terms(" ".join(cut))) - set(terms(" ".join(kept)))
    return 2 * sum(map(len, cut)) > end - start or not only_cut.isdisjoint(terms(content))
