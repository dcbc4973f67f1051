"""Ranks a pool: keywords first, while the query is being embedded; then meaning; then a second hop."""

from collections import defaultdict
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memories.providers.embedder import Embedder, get_embedder
from memories.recall import signals as found
from memories.recall.drawn import Drawn
from memories.recall.hops import best_rows, entity_signals, hop_signals
from memories.recall.keywords import Match
from memories.recall.kinds import kind_signals
from memories.recall.meaning import Meaning
from memories.recall.pool import Pool, Rows
from memories.recall.query import RecallQuery
from memories.recall.query_vector import QueryVector, start_embedding
from memories.recall.question import Question, read_question
from memories.recall.reach import Reach
from memories.recall.signals import Signals, standardise
from memories.recall.speakers import terms_and_speakers
from memories.recall.stopwatch import Stopwatch
from memories.recall.weights import FITTED, Weights
from memories.store.blocks import Space
from memories.store.policy import screen
from memories.store.traits import local_day
from memories.store.vectors import Floats

# In a large pool, the best by estimate are measured exactly: about this many for each thousand entries, within bounds.
SHORTLIST_PER_THOUSAND, SHORTLIST_LEAST, SHORTLIST_MOST = 12, 150, 900
# The top quarter of those lean on the turns around them, and on those this near to their session's best.
NEAR_SESSION_BEST = 0.9
# An entry with no vector yet is taken to be about as near in meaning as its keywords suggest.
MEANING_FROM_KEYWORDS = 0.5
# These measure much the same as another signal, so only the sum of the two says anything to a reader.
PART_OF = {
    "topic": "meaning",
    "meaning_among_few": "meaning",
    "keywords_among_few": "keywords_against_best",
    "full": "long",
}


@dataclass(frozen=True)
class Ranking:
    pool: Pool
    question: Question
    speakers: set[int]
    """Those whom the query names."""
    signals: Signals
    total: Floats
    match: Match
    meaning: Meaning | None
    weights: Weights

    def explain(self, row: int) -> dict[str, float]:
        """What each signal added to the row's total. A memory has those of the message that it was drawn from."""
        ranked = self.pool.source[row] if self.pool.source[row] < self.pool.size else row
        is_turn = bool(self.pool.is_turn[ranked])
        parts = defaultdict[str, float](float)
        for name, values in self.signals.items():
            parts[PART_OF.get(name, name)] += self.weights.of(name, is_turn) * float(values[ranked])
        parts["overlap"] = float(self.total[row]) - sum(parts.values())
        return {name: round(part, 3) for name, part in parts.items() if abs(part) >= 0.0005}


@dataclass(frozen=True)
class Embedding:
    """A query's vector, on its way. `texts` are the query and the hint as the embedder got them."""

    embedder: Embedder
    texts: list[str]
    pending: Future[QueryVector]

    @property
    def space(self) -> Space:
        return Space(self.embedder.model_id, self.embedder.dimensions)


def begin_embedding(query: RecallQuery, begun: Embedding | None = None) -> Embedding | None:
    """The embedder may be another company's, so it gets the query only as the tenant's policy would store it.

    `begun` is kept if it is of that very text.
    """
    texts = screen([query.query, query.hint], reject=False).value
    if begun and begun.texts == texts:
        return begun
    embedder = get_embedder()
    return Embedding(embedder, texts, start_embedding(embedder, *texts)) if embedder else None


def rank(
    query: RecallQuery,
    reach: Reach,
    pool: Pool,
    embedding: Embedding | None,
    now: datetime,
    watch: Stopwatch,
    weights: Weights = FITTED,
) -> Ranking:
    """`now` is in the tenant's time zone."""
    question = read_question(query.query, query.hint, now)
    postings, speakers = terms_and_speakers(reach, pool, question)
    match = postings.match(pool.length)
    signals = found.keyword_signals(pool, postings, match) | found.wording_signals(pool, question, speakers - {0})
    signals |= found.date_signals(pool, question) | found.standing_signals(pool, local_day(now))
    signals |= entity_signals(query, reach, pool, question) | kind_signals(reach, pool, question, postings)
    base = weights.total(pool, signals)
    watch.lap("keywords")

    meaning = _compare(pool, embedding, watch)
    by_meaning = _meaning_signals(pool, meaning, signals)
    total = base + weights.total(pool, by_meaning)
    if meaning and not meaning.exact:
        meaning.measure(_shortlist(pool, total, by_meaning["meaning"], query.top_k))
        by_meaning = _meaning_signals(pool, meaning, signals)
        total = base + weights.total(pool, by_meaning)
    watch.lap("meaning")

    signals |= by_meaning
    drawn = Drawn(pool, signals)
    later = drawn.signals() | hop_signals(reach, pool, question, postings, drawn.hidden(total), signals["meaning"])
    total += weights.total(pool, later)
    watch.lap("hops")
    return Ranking(pool, question, speakers, signals | later, drawn.place(total), match, meaning, weights)


def _shortlist(pool: Pool, total: Floats, meaning: NDArray[Any], top_k: int) -> Rows:
    """The rows whose exact meaning could change the first `top_k`."""
    count = int(np.clip(pool.size * SHORTLIST_PER_THOUSAND // 1000, SHORTLIST_LEAST, SHORTLIST_MOST)) + top_k
    best, wanted = best_rows(total, count), np.zeros(pool.size + 1, bool)
    leaders = best[: count // 4]
    wanted[best] = wanted[pool.around(leaders)] = wanted[pool.source[best]] = True
    if pool.session[leaders].any():
        sessions = np.zeros(pool.session.max() + 1, bool)
        sessions[pool.session[leaders]], sessions[0] = True, False
        wanted[:-1] |= sessions[pool.session] & (meaning > pool.best_in_session(meaning) - NEAR_SESSION_BEST)
    # A memory's own meaning decides whether it or its message goes first.
    return np.flatnonzero(wanted[:-1] | wanted[pool.source] & (pool.source < pool.size))


def _compare(pool: Pool, embedding: Embedding | None, watch: Stopwatch) -> Meaning | None:
    if embedding is None or not pool.sketches:
        return None
    meaning = Meaning(pool, embedding.embedder)
    watch.lap("vectors")
    embedded = embedding.pending.result()
    watch.lap("embed_wait")
    watch.timings["embed"] = embedded.milliseconds
    if embedded.vector is None or embedded.topic is None:
        return None
    meaning.compare(embedded.vector, embedded.topic, embedded.personal, embedded.matters)
    return meaning


def _meaning_signals(pool: Pool, meaning: Meaning | None, signals: Signals) -> Signals:
    values = signals["keywords"] * np.float32(MEANING_FROM_KEYWORDS)
    if meaning:
        values[meaning.embedded] = standardise(meaning.similarity[meaning.embedded], found.USUAL_SIMILARITY_SPREAD)
    topic, typical = values.copy(), np.zeros(pool.size, np.float32)
    if meaning:
        rows = meaning.measured
        topic[rows] = found.standing_out(meaning.topical[rows], meaning.topical[meaning.fair])
        for matter, near in meaning.of_matters():
            typical[rows] += matter.share * found.standing_out(near[rows], near[meaning.fair])
    return found.meaning_signals(pool, values) | {"topic": topic, "typical_answer": typical}
