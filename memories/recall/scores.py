"""Turns ranks into scores from 0 to 1 that mean the same from one query to the next.

Ranking always crowns a winner. A score also needs evidence that does not depend on the other entries: how much of a
topic the entry shares with the query, and how many of its terms, against what chance gives in a pool of this size.
"""

import numpy as np

from memories.recall.pool import Rows
from memories.recall.ranking import Ranking
from memories.store.traits import Flag
from memories.store.vectors import Floats

RELEVANT = 0.3
"""The `min_score` that keeps an off-topic query's results out. `memoryhub bench quality` reports how well."""

# Log odds. Someone who speaks of themselves is more likely to be asking for something remembered.
TOPIC, COVERAGE, LOG_SIZE, ABOUT_SELF, OFFSET = 12.0, 1.8, -0.22, 0.8, -3.6
KEYWORDS_ALONE, KEYWORDS_OFFSET = 6.0, -3.4
# The share of its evidence that a question passes to its answer, and a first result to what it leads to.
PASSED_ON = 0.7
# Close behind the leader is itself evidence, but only in a crowd: none up to the first size, and in full at the second.
FEW, CROWD = 30, 300
# How fast a score falls with the distance from the leader: with no evidence of its own, and with.
WITHOUT_EVIDENCE, WITH_EVIDENCE = 3.0, 4.0
FLOOR = 0.7


def find_evidence(ranking: Ranking, rows: Rows) -> Floats:
    """For rows in order of rank, the chance that each bears on the query."""
    pool = ranking.pool
    evidence = _direct(ranking, rows)
    previous = np.where(pool.previous[rows] < pool.size, pool.previous[rows], rows)
    answers = (pool.flags[previous] & int(Flag.ASKS) != 0) * _direct(ranking, previous)
    linked = ranking.signals["bridges"][rows] > 0.1
    if "entities" in ranking.signals:
        linked |= ranking.signals["entities"][rows] > 0.6
    return np.maximum(evidence, PASSED_ON * np.maximum(answers, linked * evidence[:1]))


def calibrate(totals: Floats, evidence: Floats, pool_size: int) -> Floats:
    """Scores for entries in order of rank.

    In a crowd they never rise down the list. Among a few, small talk can rank above what matters without being
    lifted by it: so scores keep to the order of rank among those that reach `RELEVANT`, and among the rest.
    """
    behind = totals - totals[0]
    crowd = np.clip(np.log(pool_size / FEW) / np.log(CROWD / FEW), 0, 1)
    closeness = FLOOR + (1 - FLOOR) * np.exp(behind / WITH_EVIDENCE)
    best_below = _best_from_here(evidence)
    backed = np.maximum(evidence, crowd * np.maximum(best_below, best_below[0] * np.exp(behind / WITHOUT_EVIDENCE)))
    backed[0] = best_below[0]
    scores = backed * closeness
    for tier in (scores >= RELEVANT, scores < RELEVANT):
        scores[tier] = _best_from_here(scores[tier])
    return scores


def _best_from_here(values: Floats) -> Floats:
    return np.maximum.accumulate(values[::-1])[::-1]


def _direct(ranking: Ranking, rows: Rows) -> Floats:
    coverage = np.sqrt(ranking.match.coverage[rows])
    odds = KEYWORDS_ALONE * coverage + KEYWORDS_OFFSET
    if meaning := ranking.meaning:
        prior = LOG_SIZE * np.log(ranking.pool.size) + ABOUT_SELF * ranking.question.about_self + OFFSET
        both = TOPIC * meaning.topical[rows] + COVERAGE * coverage + prior
        # Every term of the query, such as a code or a rare name, is evidence enough where the embedder sees nothing.
        odds = np.where(meaning.embedded[rows], np.maximum(both, (coverage - 0.9) * 10), odds)
    return 1 / (1 + np.exp(-odds.clip(-30, 30)))
