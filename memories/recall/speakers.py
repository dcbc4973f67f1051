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


def terms_and_speakers(reach: Reach, pool: Pool, question: Question) -> tuple[Postings, set[int]]:
    """The postings of the question's terms, and the keys of the speakers that it names.

    A speaker is named by their messages' `name`, or by one that they have introduced themselves by. Their key is 0 if
    their messages have no `name`.
    """
    speaking = np.sort(pool.speaker)
    keys = np.array(list(question.speakers), speaking.dtype)
    named = keys[speaking.take(speaking.searchsorted(keys), mode="clip") == keys].tolist()
    found = {question.speakers[key]: key for key in named}
    others = [name for name in question.speakers.values() if name not in found and may_be_name(name)][:MAX_NAMES]
    both = load_postings(reach, pool, question.terms | dict.fromkeys(map(own_name_term, others), 1.0))
    postings, given = both.split(len(question.terms))
    found |= {others[term]: int(pool.speaker[row]) for term, row in zip(given.term, given.row, strict=True)}
    # In a dialogue a speaker's name is mostly said by the other one, so it is no keyword.
    dropped = {term for name, key in found.items() if key for term in terms(name)}
    return postings.only(np.array([term not in dropped for term in question.terms], bool)), set(found.values())
