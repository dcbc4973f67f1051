"""Plain BM25, with the usual constants, over the same terms as memoryhub's: what keywords alone find."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

from benchmarks.sets import Fact, Turn
from memories.text.tokens import terms

K1, B = 1.2, 0.75


class Bm25:
    def __init__(self, items: Sequence[Turn | Fact]) -> None:
        self.labels = [(item.label,) if isinstance(item, Turn) else item.labels for item in items]
        counts = [Counter(terms(item.spoken)) for item in items]
        usual = max(sum(each.total() for each in counts) / len(counts), 1)
        self.postings: defaultdict[str, dict[int, float]] = defaultdict(dict)
        for row, each in enumerate(counts):
            norm = K1 * (1 - B + B * each.total() / usual)
            for term, count in each.items():
                self.postings[term][row] = count * (K1 + 1) / (count + norm)

    def search(self, query: str, top_k: int) -> list[str]:
        """The labels found, best first."""
        scores: defaultdict[int, float] = defaultdict(float)
        for found in (self.postings[term] for term in dict.fromkeys(terms(query))):
            rarity = math.log1p((len(self.labels) - len(found) + 0.5) / (len(found) + 0.5))
            for row, worth in found.items():
                scores[row] += rarity * worth
        return [label for row in sorted(scores, key=scores.get, reverse=True)[:top_k] for label in self.labels[row]]
