"""Recall's own ranking on pools that are held in memory, so that a fit needs no server and embeds each text once."""

from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from benchmarks.sets import Fact, Turn
from memories.providers.embedder import Embedder
from memories.recall.loaded import Chunks, Terms
from memories.recall.pool import Pool
from memories.recall.query import RecallQuery
from memories.recall.query_vector import start_embedding
from memories.recall.ranking import Embedding, Ranking, rank
from memories.recall.reach import Reach
from memories.recall.stopwatch import Stopwatch
from memories.recall.weights import Weights
from memories.store.blocks import FIELD, PLACE_SHIFT, WHOLE_ENTRIES, sketch_bytes, term_keys, vector_record
from memories.store.entries import RECALLED_ROLES, own_name_terms
from memories.store.traits import TRAITS, Flag, hash64, pack_traits, place_of
from memories.store.vectors import Floats
from memories.text.tokens import terms

NOW = datetime(2026, 7, 1, tzinfo=UTC)


class Remembering(Embedder):
    """An embedder that keeps its vectors, and with a `path` keeps them for the next run."""

    def __init__(self, model: Embedder, path: Path | None) -> None:
        self.model, self.path = model, path
        self.model_id, self.dimensions, self.max_tokens = model.model_id, model.dimensions, model.max_tokens
        self.known: dict[int, Floats] = {}
        if path and path.exists():
            with np.load(path) as saved:
                self.known = dict(zip(saved["keys"].tolist(), saved["rows"], strict=True))

    def count_tokens(self, text: str) -> int:
        return self.model.count_tokens(text)

    def save(self) -> None:
        if self.path:
            np.savez(self.path, keys=list(self.known), rows=list(self.known.values()))

    def _vectors(self, texts: Sequence[str], query: bool) -> Floats:
        """The default model reads a query as it does any text."""
        new = [text for text in dict.fromkeys(texts) if hash64(text) not in self.known]
        self.known |= zip(map(hash64, new), self.model.embed(new), strict=True)
        return np.array([self.known[hash64(text)] for text in texts])


class Held:
    """One user's items, indexed as the server would. An item's row is its place in `items`."""

    def __init__(self, embedder: Embedder, items: Sequence[Turn | Fact]) -> None:
        if len(items) > WHOLE_ENTRIES:
            raise SystemExit(f"A history to fit on can have up to {WHOLE_ENTRIES:,} items.")
        self.embedder = embedder
        self.labels = [(item.label,) if isinstance(item, Turn) else item.labels for item in items]
        counts = [Counter(terms(item.text)) for item in items]
        traits = b"".join(_traits(item, row, counts[row].total()) for row, item in enumerate(items))
        for item, own in zip(items, counts, strict=True):
            own.update(own_name_terms(item.role, item.text) if isinstance(item, Turn) else ())
        chunks = [(row + 1, part) for row, item in enumerate(items) for part in embedder.split(item.spoken)]
        vectors = embedder.embed([part for _, part in chunks])
        records = np.empty(len(chunks), vector_record(embedder.dimensions))
        records["entry"], records["scale"] = [entry for entry, _ in chunks], np.abs(vectors).max(axis=1) / 127
        records["values"] = np.rint(vectors / records["scale"][:, None])
        # Every vector is measured, so a sketch need only say that its entry has one.
        sketches = np.zeros((len(chunks), sketch_bytes(embedder.dimensions) // 8), "<u8")
        sketches[:, 0] = records["entry"]
        self.pool = Pool(np.arange(1, len(items) + 1), np.frombuffer(traits, TRAITS), sketches.tobytes())
        self.pool.chunks = Chunks(records)
        self.pool.terms = Terms([(np.arange(len(items)), _words(counts))], len(items))

    def rank(self, text: str, weights: Weights) -> Ranking:
        embedding = Embedding(self.embedder, [text, ""], start_embedding(self.embedder, text))
        return rank(RecallQuery(text), Reach(None, None), self.pool, embedding, NOW, Stopwatch(), weights)


def _traits(item: Turn | Fact, row: int, length: int) -> bytes:
    if isinstance(item, Fact):
        return pack_traits(item.text, length, item.at, Flag.MEMORY)
    place = place_of(item.session, row + 1)
    return pack_traits(item.text, length, item.at, RECALLED_ROLES[item.role], place=place, speaker=item.name)


def _words(counts: Sequence[Counter[str]]) -> bytes:
    hashes = {term: hash64(term) for term in set().union(*counts)}
    keys = term_keys(np.array([hashes[term] for each in counts for term in each], np.int64))
    lower = [row << PLACE_SHIFT | min(count, FIELD) for row, each in enumerate(counts) for count in each.values()]
    return np.sort(keys | np.array(lower, np.uint64)).astype("<u8").tobytes()
