"""Turns ranks into scores from 0 to 1 that mean the same from one query to the next.

Ranking always crowns a winner. A score also needs evidence that does not depend on the other entries: the plain
cosine and the share of the query's terms, against what chance gives in a pool of this size.
"""

import numpy as np

from memories.recall.pool import Rows
from memories.recall.ranking import Ranking
from memories.store.vectors import Floats

RELEVANT = 0.3
"""The `min_score` that keeps an off-topic query's results out."""

COSINE, COVERAGE, LOG_SIZE, OFFSET = 10.0, 4.0, -0.3, -2.6
KEYWORDS_ALONE, KEYWORDS_OFFSET = 9.0, -2.4
# How fast a score falls with the distance from the leader: with no evidence of its own, and with.
WITHOUT_EVIDENCE, WITH_EVIDENCE = 1.5, 4.0


def find_evidence(ranking: Ranking, rows: Rows) -> Floats:
    coverage = ranking.match.coverage[rows]
    odds = KEYWORDS_ALONE * coverage + KEYWORDS_OFFSET
    if meaning := ranking.meaning:
        both = COSINE * meaning.cosine[rows] + COVERAGE * coverage + LOG_SIZE * np.log(ranking.pool.size) + OFFSET
        odds = np.where(meaning.embedded[rows], both, odds)
    return 1 / (1 + np.exp(-odds))


def calibrate(totals: Floats, evidence: Floats) -> Floats:
    """Scores for entries in order of rank. They never rise down the list."""
    behind = totals - totals[0]
    backed = np.maximum.accumulate(evidence[::-1])[::-1]
    backed = np.maximum(backed, backed[0] * np.exp(behind / WITHOUT_EVIDENCE))
    return backed * (0.4 + 0.6 * np.exp(behind / WITH_EVIDENCE))
