"""Turns ranks into scores from 0 to 1 that mean the same from one query to the next.

Ranking always crowns a winner. A score also needs evidence that does not depend on the other entries: how much of a
topic the entry shares with the query, and how many of its terms, against what chance gives in a pool of this size.
"""

import json
import math
from pathlib import Path

import numpy as np

from memories.recall.pool import Rows
from memories.recall.ranking import Ranking
from memories.store.traits import Flag
from memories.store.vectors import Floats

RELEVANT = 0.3
"""The `min_score` that keeps an off-topic query's results out. `memoryhub bench quality` reports how well."""

# The log odds that each of `grounds` adds. `memoryhub bench fit` writes the file.
ODDS_FILE = Path(__file__).with_name("odds.json")
ODDS: dict[str, float] = json.loads(ODDS_FILE.read_text())
# The sets that it is fitted on have few long histories, where something always comes close by chance. Past `CROWD`
# entries the odds fall by this much more for each e-fold, up to a limit.
LONG_HISTORY, LONG_HISTORY_MOST = 0.8, 1.5
# A smaller pool than any that they were fitted on is given no better odds.
SMALLEST_FITTED = 14
# Among a few entries, that a query is personal would let every one of them in. So for all but the leader it counts
# for only this share, and every query's odds rise a little to make up for that.
LIFT_AMONG_FEW, AMONG_FEW = 0.25, 0.3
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
    previous = np.where(pool.previous[rows] < pool.size, pool.previous[rows], rows)
    evidence, of_previous = np.split(_direct(ranking, np.concatenate([rows, previous])), 2)
    answers = (pool.flags[previous] & int(Flag.ASKS) != 0) * of_previous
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
    crowd = _crowd(pool_size)
    closeness = FLOOR + (1 - FLOOR) * np.exp(behind / WITH_EVIDENCE)
    best_below = _best_from_here(evidence)
    backed = np.maximum(evidence, crowd * np.maximum(best_below, best_below[0] * np.exp(behind / WITHOUT_EVIDENCE)))
    backed[0] = best_below[0]
    scores = backed * closeness
    for tier in (scores >= RELEVANT, scores < RELEVANT):
        scores[tier] = _best_from_here(scores[tier])
    return scores


def _crowd(pool_size: int) -> float:
    return min(max(math.log(pool_size / FEW) / math.log(CROWD / FEW), 0), 1)


def _best_from_here(values: Floats) -> Floats:
    return np.maximum.accumulate(values[::-1])[::-1]


def grounds(ranking: Ranking, rows: Rows) -> dict[str, Floats | float]:
    """Why these rows may bear on the query. The last three tell whether it asks for something remembered at all."""
    meaning = ranking.meaning
    personal = meaning.personal if meaning else 0
    return {
        "topic": meaning.topical[rows] if meaning else 0,
        "typical": sum(matter.share * near[rows] for matter, near in meaning.of_matters()) if meaning else 0,
        "coverage": np.sqrt(ranking.match.coverage[rows]),
        "size": math.log(max(ranking.pool.size, SMALLEST_FITTED)),
        "about_self": ranking.question.about_self,
        "names_speaker": bool(ranking.speakers),
        # Bare keywords sound impersonal whatever they look for.
        "personal": max(personal, 0) if ranking.question.is_bare else personal,
    }


def _direct(ranking: Ranking, rows: Rows) -> Floats:
    found = grounds(ranking, rows)
    coverage = np.asarray(found["coverage"])
    odds = KEYWORDS_ALONE * coverage + KEYWORDS_OFFSET
    if meaning := ranking.meaning:
        both = ODDS["offset"] + sum(ODDS[name] * value for name, value in found.items())
        lift = sum(max(ODDS[name] * float(found[name]), 0) for name in ("names_speaker", "personal"))
        both += (AMONG_FEW - (1 - LIFT_AMONG_FEW) * lift * (rows != rows[0])) * (1 - _crowd(ranking.pool.size))
        both -= min(LONG_HISTORY * math.log(max(ranking.pool.size / CROWD, 1)), LONG_HISTORY_MOST)
        # Every term of the query, such as a code or a rare name, is evidence enough where the embedder sees nothing.
        if not ranking.question.is_small_talk:
            both = np.maximum(both, (coverage - 0.9) * 10)
        odds = np.where(meaning.embedded[rows], both, odds)
    return 1 / (1 + np.exp(-odds.clip(-30, 30)))
