"""A question names a kind of thing, and its answers name instances: "Which sports?" is answered by "padel"."""

import math
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

from memories.recall.keywords import Postings, load_postings
from memories.recall.pool import Pool
from memories.recall.question import Question
from memories.recall.reach import Reach
from memories.recall.signals import LONG, Signals
from memories.text.tokens import is_unspaced, terms

KINDS_FILE = Path(__file__).with_name("kinds.txt")
# A query that is less than this much about kinds has better words to go by, and its instances are not looked up.
LEAST_SHARE = 0.15
MAX_INSTANCES = 400


def kind_signals(reach: Reach, pool: Pool, question: Question, postings: Postings) -> Signals:
    """`postings` are those of the question's own terms. An instance counts for more the rarer it is."""
    known = _instances()
    is_kind = np.array([term in known for term in question.terms], bool)
    if not is_kind.any():
        return {}
    found_in = np.bincount(postings.term, minlength=len(is_kind))
    worth = np.log1p(pool.size / (found_in + 0.5)) * np.where(is_kind, 1, (found_in > 0) * postings.weights)
    if (share := float(worth[is_kind].sum() / worth.sum())) < LEAST_SHARE:
        return {}
    wanted = [one for term in question.terms for one in known.get(term, ()) if one not in question.terms]
    found = load_postings(reach, pool, dict.fromkeys(wanted[:MAX_INSTANCES], 1.0))
    rarity = np.log((pool.size + 1) / np.bincount(found.term)[found.term]) / math.log(pool.size + 1)
    # A long text has a few instances of any kind.
    held = np.bincount(found.row, rarity, pool.size) / np.maximum(pool.length / LONG, 1)
    return {"of_kind": (share * np.sqrt(held)).astype(np.float32)}


@cache
def _instances() -> dict[str, list[str]]:
    """By each term that asks for a kind, its instances in the same script."""
    known = defaultdict[str, list[str]](list)
    for line in KINDS_FILE.read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            asking, instances = (list(filter(None, map(_term, half.split()))) for half in line.split(" => "))
            for term in asking:
                known[term] += (one for one in instances if is_unspaced(one) == is_unspaced(term))
    return {term: list(dict.fromkeys(instances)) for term, instances in known.items()}


def _term(word: str) -> str:
    return max(terms(word), key=len, default="")
