"""Lessons for the pair judge: labelled pairs, and pairs on different matters, which it will mostly meet."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from random import Random

from torch import Tensor

from memories.providers.judges.labels import RELATIONS, Relation
from memories.providers.judges.network import Floats
from memories.providers.judges.rows import pair_row
from memories.providers.judges.vocabulary import BREAK, Vocabulary
from training.examples import BOTH_HOLD, Pair, read_matters, read_slots
from training.fitting import Lesson
from training.matters import matter_pairs
from training.model import missed, pooled

SCORES = len(RELATIONS)
# To name each statement's matter as well teaches the judge that a Civic and "my new wheels" are about one thing.
MATTERS = sorted({matter.name for matter in read_matters()})
# Two old statements that are less alike than this are taken to be on different matters.
APART, NEARBY = 0.33, 80
FILLINGS = 10
# The share of the easier pairs that an epoch takes.
_TAKEN = {Relation.SAME: 0.6, Relation.ADDS: 0.6, Relation.UNRELATED: 0.6}


def pair_lessons(
    pairs: Sequence[Pair], vectors: Mapping[str, Floats], vocabulary: Vocabulary, random: Random
) -> list[Lesson]:
    """One epoch's. `vectors` are the embedder's, of the old statements and of those on each matter."""
    taken = [pair for pair in pairs if random.random() < _TAKEN.get(pair.relations[0], 1)]
    made = [*_crossed(pairs, vectors, random), *_filled(random), *matter_pairs(list(read_matters()), vectors, random)]
    return [pair_lesson(pair, vocabulary) for pair in [*taken, *made]]


def pair_lesson(pair: Pair, vocabulary: Vocabulary) -> Lesson:
    ids = pair_row(vocabulary, pair.old, pair.new)
    return Lesson(ids, partial(_loss, pair, ids.index(BREAK)))


def _crossed(pairs: Sequence[Pair], vectors: Mapping[str, Floats], random: Random) -> Iterator[Pair]:
    """A change to one matter leaves a memory of another standing, whatever words of change either holds."""
    changes = defaultdict(list)
    for pair in pairs:
        if pair.relations == (Relation.REPLACES,):
            changes[pair.language].append(pair)
    for own in changes.values():
        for place, pair in enumerate(own):
            # Neighbouring lines have one writer and one manner, so that manner cannot give the answer away.
            others = random.choices(own[max(place - NEARBY, 0) : place + NEARBY], k=4)
            likeness = {other: float(vectors[other.old] @ vectors[pair.old]) for other in others}
            if apart := [other for other in others if likeness[other] < APART]:
                other = max(apart, key=likeness.__getitem__)
                yield Pair(pair.language, BOTH_HOLD, other.new if random.random() < 0.3 else other.old, pair.new)


def _filled(random: Random) -> Iterator[Pair]:
    """Plain changes, denials and repeats. Words of change about another kind of thing leave the memory standing."""
    slots = list(read_slots())
    for slot in slots * FILLINGS:
        first, second = random.sample(slot.values, 2)
        old, again = (random.choice(slot.held) for _ in range(2))
        pair = partial(Pair, slot.language, old=old.format(first))
        if slot.changed:
            yield pair((Relation.REPLACES,), new=random.choice(slot.changed).format(second))
            other = random.choice([one for one in slots if one.language == slot.language and one.changed])
            # A new job may well mean a new employer or manager.
            if other is not slot and not slot.topic == other.topic == "work":
                yield pair(BOTH_HOLD, new=random.choice(other.changed).format(random.choice(other.values)))
        elif slot.denied:
            denial = random.choice(slot.denied).format(first)
            yield Pair(slot.language, (Relation.REPLACES,), *random.sample([old.format(first), denial], 2))
            yield pair(BOTH_HOLD, new=random.choice([again, *slot.denied]).format(second))
            yield pair((Relation.SAME,), new=again.format(first))


def _loss(pair: Pair, middle: int, tokens: Tensor) -> Tensor:
    """A judge that is being pruned no longer names the matters."""
    relations, sides = pair.relations, (tokens[1:middle], tokens[middle + 1 : -1])
    naming = sum(
        missed(side[:, : len(MATTERS)].mean(0), [MATTERS.index(name)])
        for side, name in zip(sides, pair.matters, strict=True)
        if name and tokens.shape[1] > len(MATTERS)
    )
    scores, group = (
        pooled(tokens[:, -SCORES - 1 :]),
        {*BOTH_HOLD, *relations} if relations[0] in BOTH_HOLD else relations,
    )
    exact, rough = (missed(scores, [RELATIONS.index(one) for one in right]) for right in (relations, group))
    return 0.4 * exact + rough + 0.15 * naming - 0.04 * scores.log_softmax(0).mean()
