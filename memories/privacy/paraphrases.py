"""The memories that say, in other words, what a redaction cuts from a message. No replacement can mend those."""

from collections.abc import Sequence
from uuid import UUID

from memories.models import Memory, Message, Origin, Source
from memories.privacy.copies import Copy
from memories.privacy.spans import Hit
from memories.text.tokens import terms


def paraphrases(copies: Sequence[Copy]) -> set[UUID]:
    """Call it before the copies are rewritten. A memory that has the very words is redacted in place instead."""
    hits = {copy.row_id: copy.hits[0] for copy in copies if copy.model is Message and copy.field == "text"}
    literal = {copy.row_id for copy in copies if copy.model is Memory and copy.field == "content"}
    sources = Source.objects.filter(message__in=hits, memory__origin=Origin.EXTRACTED, corrected=False)
    rows = sources.values_list("memory", "memory__content", "message", "start", "end")
    return {
        memory_id
        for memory_id, content, message_id, start, end in rows
        if memory_id not in literal and _draws_on_cuts(content, hits[message_id], start, end)
    }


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
