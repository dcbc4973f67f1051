"""The signals by which entries are ranked. Each gives every row of the pool a number; docs/recall.md lists them."""

import math

import numpy as np
from numpy.typing import NDArray

from memories.recall.keywords import Match, Postings, match_sessions, nearby_coverage
from memories.recall.pool import Pool
from memories.recall.question import Question
from memories.store.traits import Flag
from memories.store.vectors import Floats

Signals = dict[str, NDArray[np.float32] | NDArray[np.bool_]]

# A few items always crown a winner, so their spread is mixed with a usual one that counts as this many items.
PRIOR_ITEMS = 8
USUAL_SIMILARITY_SPREAD = 0.12
DAYS_BEFORE, DAYS_AFTER = 2, 7
RECENT_DAYS = 90
# Among few entries a shared word is mostly chance, since rarity cannot be told: fully so up to the first size.
FEW, MANY = 30, 100
# In terms: too little to say anything, and where a text starts to be about several things.
SHORT, LONG = 2, 40
# What a named speaker says of the listener counts for less than what they say of themselves.
OF_OTHERS = 0.8


def standardise(values: Floats, usual_spread: float) -> Floats:
    """Z-scores, shrunk toward a mean of 0 and the usual spread when there are few values."""
    count = len(values) + PRIOR_ITEMS
    mean = float(values.sum()) / count
    variance = (float(values @ values) + PRIOR_ITEMS * usual_spread**2) / count - mean**2
    return (values - mean) * variance**-0.5


def standing_out(similarities: Floats, sample: Floats) -> Floats:
    """Z-scores against a sample of the pool, whose spread is mixed with the usual one."""
    if not len(sample):
        return similarities
    mean = sample.mean()
    squares = np.square(sample - mean).sum() + PRIOR_ITEMS * USUAL_SIMILARITY_SPREAD**2
    return (similarities - mean) * (squares / (len(sample) + PRIOR_ITEMS)) ** -0.5


def keyword_signals(pool: Pool, postings: Postings, match: Match) -> Signals:
    keywords = standardise(match.bm25, 1)
    against_best = match.bm25 / max(float(match.bm25.max()), 1.0)
    signals: Signals = {"keywords": keywords, "keywords_against_best": against_best, "keyword_coverage": match.coverage}
    if few := fewness(pool):
        signals["keywords_among_few"] = against_best * few
    if pool.session.any():
        by_session = match_sessions(postings, pool)
        signals["session_keywords"] = _of_sessions(pool, by_session)
    if pool.is_turn.any():
        nearby = nearby_coverage(postings, pool)
        signals |= {
            "nearby_coverage": nearby / max(float(nearby.max()), 0.3),
            "question_keywords": pool.before(against_best * pool.has(Flag.ASKS)),
        }
    return signals


def meaning_signals(pool: Pool, meaning: Floats) -> Signals:
    signals: Signals = {"meaning": meaning}
    if few := fewness(pool):
        signals["meaning_among_few"] = meaning * few
    if pool.session.any():
        by_session = np.zeros(pool.session.max() + 1, np.float32)
        by_session[pool.session] = pool.best_in_session(meaning)
        signals["session_meaning"] = _of_sessions(pool, by_session)
        signals |= {"previous_meaning": pool.before(meaning), "next_meaning": pool.after(meaning)}
    if pool.is_turn.any():
        signals["question_meaning"] = pool.before(meaning * pool.has(Flag.ASKS))
    return signals


def fewness(pool: Pool) -> float:
    return min(max(math.log(MANY / pool.size) / math.log(MANY / FEW), 0), 1)


def _of_sessions(pool: Pool, values: Floats) -> Floats:
    """For each message, how its session stands out from the others. A memory, in session 0, gets nothing."""
    standing = np.zeros(len(values), np.float32)
    standing[1:] = standardise(values[1:] - values[1:].mean(), 1)
    return standing[pool.session]


def wording_signals(pool: Pool, question: Question, speakers: set[int]) -> Signals:
    """What kind of thing each entry is, and whether that is the kind asked for."""
    signals: Signals = {
        "short": pool.length <= SHORT,
        "long": np.log(np.clip(pool.length / LONG, 1, 10)),
        "full": np.log(np.clip(pool.length / LONG, 1, 3)),
        "ends_asking": pool.has(Flag.ENDS_ASKING),
        "first_person": pool.has(Flag.FIRST_PERSON),
        "names_something": pool.has(Flag.NAMES),
        "tells_time": pool.has(Flag.TIME),
        "states_change": pool.has(Flag.CHANGE),
        "stands_alone": ~pool.is_turn,
        "kept": pool.has(Flag.MEMORY),
    }
    if not question.addresses_assistant:
        signals["unnamed_assistant"] = pool.has(Flag.ASSISTANT | Flag.TOOL) & (pool.speaker == 0)
        # A person who writes at length has something to tell, but an assistant always does.
        signals["full"] = np.where(signals["unnamed_assistant"], 0, signals["full"])
    if question.asks_when:
        signals["tells_when"] = pool.has(Flag.TIME)
    if question.asks_amount:
        signals["tells_amount"] = pool.has(Flag.NUMBER)
    if len(speakers) == 1:
        theirs = (pool.speaker == next(iter(speakers))).astype(np.float32)
        signals["speaker"] = np.where(pool.has(Flag.ADDRESSES), theirs * OF_OTHERS, theirs)
    return signals


def date_signals(pool: Pool, question: Question) -> Signals:
    """Nearness to the dates in the query, of when each entry was said and of the time that it speaks of."""
    if not question.periods:
        return {}
    day = np.floor(pool.day).astype(np.float32)
    first, days = pool.traits["event_day"].astype(np.float32), pool.traits["event_days"].astype(np.float32)
    distance, overlap = np.full(pool.size, np.inf, np.float32), np.zeros(pool.size, np.float32)
    for start, end in question.periods:
        distance = np.minimum(distance, np.maximum((start - day) / DAYS_BEFORE, (day - end + 1) / DAYS_AFTER))
        overlap = np.maximum(overlap, np.minimum(end, first + days) - np.maximum(start, first))
    return {
        "said_then": distance <= 0,
        "said_near_then": np.exp(-distance.clip(0, 20)),
        "happened_then": np.sqrt(overlap / np.maximum(days, 1)),
    }


def standing_signals(pool: Pool, today: float) -> Signals:
    """What an entry is worth whatever the query. No labelled set shows this, so these weights are set, not fitted."""
    return {
        "importance": (pool.traits["importance"].astype(np.float32) - 50) / 100,
        "trust": np.log((pool.traits["trust"].astype(np.float32) + 10) / 110),
        "summary": pool.has(Flag.SUMMARY),
        "recency": (RECENT_DAYS / (RECENT_DAYS + np.abs(today - pool.day))).astype(np.float32),
    }
