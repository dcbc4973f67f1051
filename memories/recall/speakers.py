"""Which of a pool's speakers a query names."""

import numpy as np

from memories.recall.keywords import Postings, load_postings
from memories.recall.pool import Pool
from memories.recall.question import Question
from memories.recall.reach import Reach
from memories.store.traits import own_name_term
from memories.text.own_names import may_be_name
from memories.text.tokens import terms

MAX_NAMES = 100


def named_speakers(reach: Reach, pool: Pool, question: Question) -> dict[str, int]:
    """Each name is their messages' `name`, or one that they have introduced themselves by.

    It comes with the speaker's key, which is 0 if their messages have no `name`.
    """
    speaking = set(np.unique(pool.speaker).tolist())
    found = {name: key for key, name in question.speakers.items() if key in speaking}
    others = [name for name in question.speakers.values() if name not in found and may_be_name(name)][:MAX_NAMES]
    if not others:
        return found
    given = load_postings(reach, pool, dict.fromkeys(map(own_name_term, others), 1.0))
    return found | {others[term]: int(pool.speaker[row]) for term, row in zip(given.term, given.row, strict=True)}


def without_names(postings: Postings, question: Question, names: dict[str, int]) -> Postings:
    """In a dialogue a speaker's name is mostly said by the other one, so it is no keyword."""
    dropped = {term for name, key in names.items() if key for term in terms(name)}
    return postings.only(np.array([term not in dropped for term in question.terms], bool)) if dropped else postings
