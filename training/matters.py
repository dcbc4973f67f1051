"""Statements grouped by matter. Any change to a matter ends any statement of it, so few give many pairs."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

from memories.providers.judges.labels import Label, Relation
from memories.providers.judges.network import Floats
from training.examples import BOTH_HOLD, PASSING, Matter, Pair, Sentence

ASIDE = " | "
# A statement on another matter is the likest of so many, since those are the ones that the judge is shown.
DRAWN = 6


def matter_pairs(matters: Sequence[Matter], vectors: Mapping[str, Floats], random: Random) -> Iterator[Pair]:
    """One epoch's. `vectors` are the embedder's, of every statement."""
    for matter in matters:
        others = [
            (other.name, text)
            for other in matters
            if other.language == matter.language and other.field != matter.field
            for text in [*other.held, *other.held, *other.changed]
        ]
        for news, relations, name in (
            (matter.changed * 2, (Relation.REPLACES,), matter.name),
            (matter.beside + random.sample(matter.beside, len(matter.beside) // 2), BOTH_HOLD, ""),
        ):
            for new in news:
                old = _as_kept(random.choice(matter.held), random)
                yield Pair(matter.language, relations, old, _whole(new), (name, matter.name))
        for new in [*matter.changed, *random.sample(matter.held, len(matter.held) // 2)]:
            name, old = max(random.sample(others, DRAWN), key=lambda other: float(vectors[other[1]] @ vectors[new]))
            yield Pair(matter.language, BOTH_HOLD, _as_kept(old, random), _whole(new), (matter.name, name))


def matter_messages(matters: Sequence[Matter]) -> Iterator[list[Sentence]]:
    for matter in matters:
        for text in [*matter.held, *matter.changed]:
            said, _, aside = text.partition(ASIDE)
            is_change = text in matter.changed
            labels = _labels_of_change(matter.label) if is_change else (matter.label,)
            stated = Sentence(matter.language, labels, _closed(said) if aside else said, matter.topic, change=is_change)
            yield [stated, Sentence(matter.language, PASSING, aside)] if aside else [stated]


def _labels_of_change(label: Label) -> tuple[Label, ...]:
    """A new home or job belongs in the profile, though it is told as an event."""
    if label in (Label.IDENTITY, Label.INSTRUCTION):
        return (label,)
    return (Label.EVENT,) if label is Label.TASK else (label, Label.EVENT)


def _as_kept(text: str, random: Random) -> str:
    """Most memories are cut from their question, and begin with a capital."""
    kept = text.partition(ASIDE)[0].rstrip("，、,") if random.random() < 0.7 else _whole(text)
    return kept[0].upper() + kept[1:]


def _whole(text: str) -> str:
    said, _, aside = text.partition(ASIDE)
    return _closed(said) + " " * (said[-1] < "\u3000") + aside if aside else said


def _closed(said: str) -> str:
    return said + "," * said[-1].isalnum()
