"""The chance that a later statement replaces a memory: the pair judge's word, weighed with the signs around it."""

import math

from memories.conversations.extraction.known import Known
from memories.conversations.extraction.neighbours import READ_CHARACTERS
from memories.text.folding import fold
from memories.text.patterns import cue

# The terms of a logistic regression on the development chats. They are for the pair judge's log odds, for how far those
# fall short of the statement's likeliest target's, for the sentence judge's log odds of a change, for the likeness of
# the two, and for a word of addition.
BASE, BY_JUDGE, BY_RIVAL, BY_CHANGE, BY_LIKENESS, BY_ADDING = -0.98, 0.71, -0.69, 0.37, 1.57, -2.4
# Some embedders find any two texts alike.
MOST_LIKENESS = 0.65
# For each e-fold of memories past the usual number. The more there are, the more remarks look like a change by chance.
USUAL, BY_NUMBER, MOST_BY_NUMBER = 7, -0.36, -0.8
_ADDING = cue(r"""
    also|as well|too(?=[,.!?]|$)|on top of|alongside|in addition|on the side|aussi|auch|también|además
    (?<!再)也|又|还(?![没是清完了给])|另外|除了
""")


def weighed(judged: float, best: float, later: Known, likeness: float, among: int) -> float:
    """`judged` is the pair judge's chance for this memory, and `best` its highest for any that the statement met."""
    own = _log_odds(judged, 0.001)
    odds = BASE + BY_JUDGE * own + BY_RIVAL * (_log_odds(best, 0.001) - own)
    odds += BY_CHANGE * _log_odds(later.change, 0.05) + BY_LIKENESS * min(likeness, MOST_LIKENESS)
    odds += BY_ADDING * bool(_ADDING.search(fold(later.content[:READ_CHARACTERS])))
    odds += max(BY_NUMBER * math.log(max(among, 1) / USUAL), MOST_BY_NUMBER)
    return 1 / (1 + math.exp(-odds))


def _log_odds(chance: float, least: float) -> float:
    chance = min(max(chance, least), 1 - least)
    return math.log(chance / (1 - chance))
