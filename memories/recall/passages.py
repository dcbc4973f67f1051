"""Narrows a long message to the passage that the query is about."""

from dataclasses import replace

import numpy as np

from memories.models import Message
from memories.models.index import Chunk
from memories.recall.meaning import Meaning
from memories.recall.query import Item, RecallQuery
from memories.recall.question import abridge
from memories.store.entries import embedded_text
from memories.text.excerpts import densest_part, widened
from memories.text.sentences import Span
from memories.visibility.rule import blanked, hidden_spans, shown

# In characters: a message up to the first length is returned whole, and a passage is at most the second.
LONGEST_WHOLE, PASSAGE = 2_000, 1_000
# Where the query's terms must lie together, and the share of them that settles the matter without the vectors.
WINDOW, ENOUGH_TERMS = 400, 0.5


def with_passages(items: list[Item], query: RecallQuery, meaning: Meaning | None) -> list[Item]:
    """The items, each long message among them cut to its passage. Hidden text is neither searched nor shown."""
    long = {item.id: item.message for item in items if item.message and len(item.content) > LONGEST_WHOLE}
    hidden, narrowed = hidden_spans(long, query.as_of), []
    for item in items:
        if message := long.get(item.id):
            spans = hidden.get(item.id, ())
            start, end = passage = _find(message, blanked(message.text, spans), abridge(query.query), meaning)
            inside = [(max(first - start, 0), last - start) for first, last in spans if first < end and start < last]
            item = replace(item, content=shown(passage.of(message.text), inside), passage=passage)
        if item.content:
            narrowed.append(item)
    return narrowed


def _find(message: Message, visible: str, query: str, meaning: Meaning | None) -> Span:
    core, share = densest_part(visible, query, WINDOW)
    if share < ENOUGH_TERMS and meaning:
        core = _nearest_chunk(message, visible, meaning, core) or core
    if not core.of(visible).strip():
        start = len(visible) - len(visible.lstrip())
        core = Span(start, start + PASSAGE)
    return widened(visible, core, PASSAGE)


def _nearest_chunk(message: Message, visible: str, meaning: Meaning, by_terms: Span) -> Span | None:
    """Where the chunk nearest the query lies, by the stored vectors. None if they cannot better `by_terms`."""
    stored = Chunk.objects.filter(entry__message=message, model=meaning.model).order_by("id")
    vectors, text = list(stored.values_list("vector", flat=True)), embedded_text(message)
    chunks, named = meaning.embedder.split(text), len(f"{message.name}: ") if message.name else 0
    if len(chunks) != len(vectors) or by_terms.start >= len(text):
        return None
    spans, end = [], 0
    for chunk in chunks:
        start = text.find(chunk, end)
        end = start + len(chunk)
        spans.append(Span(max(start - named, 0), min(end - named, start - named + PASSAGE)))
    nearness = np.array(vectors, np.float32) @ meaning.topic
    ranked = (spans[number] for number in np.argsort(-nearness))
    best = next((span for span in ranked if span.of(visible).strip()), None)
    # A remote model's chunk can be longer than a passage, and then the terms say more.
    return None if best is None or (by_terms.end and best.end - best.start >= PASSAGE - named) else best
