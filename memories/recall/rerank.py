"""Blends a cross-encoder's opinion into the order of the best items.

It sees one text at a time, with no neighbours or dates, so on its own it ranks conversations worse than the signals do.
"""

import numpy as np

from memories.providers.embedder.chunks import split_to_fit
from memories.providers.reranker import TEXT_TOKENS, Reranker
from memories.recall.query import Item
from memories.recall.question import abridge
from memories.store.fields import MAX_CONTENT
from memories.store.vectors import Floats
from memories.text.tokens import terms

DEPTH = 30
WEIGHT = 0.3


def opinions(reranker: Reranker, query: str, items: list[Item]) -> Floats:
    """What to add to each item's total. Nothing goes down, so none falls behind those that were not judged."""
    odds = reranker.judge(abridge(query), [_passage(reranker, query, item) for item in items])
    return (odds - odds.min()) * np.float32(WEIGHT)


def _passage(reranker: Reranker, query: str, item: Item) -> str:
    """Of a long text, the stretch that has most of the query's terms."""
    asked = set(terms(abridge(query)))
    stretches = split_to_fit(item.content[:MAX_CONTENT], reranker.count_tokens, TEXT_TOKENS - 12) or [item.content]
    text = max(stretches, key=lambda stretch: len(asked.intersection(terms(stretch))))
    return f"{item.speaker}: {text}" if item.speaker else text
