"""What else the judge of requests is taught: which statements a topic such as "my salary" means."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from memories.providers.judges.asking import MEANT_SCORE
from memories.providers.judges.rows import pair_row
from memories.providers.judges.vocabulary import Vocabulary
from memories.text.key_words import spans_of_words
from memories.text.topics import is_chinese
from training.examples import Topic, read_sentences, read_topics
from training.fitting import Lesson
from training.model import pooled

# A name comes with statements on its topic, with some of the `NEAREST` on others, and with any one at all.
RIGHT, NEAR, NEAREST = 2, 2, 25
# So many statements in an epoch are named by their own words.
QUOTED = 250
LONGEST = 60

Example = tuple[str, str, bool]


def topic_epochs(
    embed: Callable[[Sequence[str]], np.ndarray], vocabulary: Vocabulary, random: Random, count: int
) -> list[list[Lesson]]:
    topics = list(read_topics())
    plain = [one.text for one in read_sentences() if one.lasting and len(one.text) <= LONGEST]
    texts = list(dict.fromkeys(text for topic in topics for text in (*topic.names, *topic.statements)))
    vectors = dict(zip(texts, embed(texts), strict=True))
    return [
        [
            Lesson(pair_row(vocabulary, name, statement), partial(_loss, meant))
            for name, statement, meant in (*_named(topics, vectors, plain, random), *_quoted(plain, random))
        ]
        for _ in range(count)
    ]


def _named(
    topics: Sequence[Topic], vectors: dict[str, np.ndarray], plain: Sequence[str], random: Random
) -> Iterator[Example]:
    for topic in topics:
        others = [text for other in topics if other.group != topic.group for text in other.statements]
        for name in topic.names:
            own, wrong, anything = (_in_language_of(name, texts) for texts in (topic.statements, others, plain))
            nearest = sorted(wrong, key=lambda text: -vectors[text] @ vectors[name])[:NEAREST]
            for text in random.choices(own, k=RIGHT) if own else ():
                yield _owned(name, random), text, True
            for text in (*random.sample(nearest, NEAR), random.choice(anything)):
                yield _owned(name, random), text, False


def _quoted(plain: Sequence[str], random: Random) -> Iterator[Example]:
    for text in random.sample(plain, QUOTED):
        if words := spans_of_words(text, bool):
            first = random.randrange(len(words))
            name = text[words[first].start : words[first : first + 3][-1].end]
            yield name, text, True
            yield name, random.choice(_in_language_of(name, plain)), False


def _in_language_of(name: str, texts: Sequence[str]) -> Sequence[str]:
    return [text for text in texts if is_chinese(text) == is_chinese(name)] or texts


def _owned(name: str, random: Random) -> str:
    return random.choice(["", "我", "我的"] if is_chinese(name) else ["", "my ", "the "]) + name.lower()


def _loss(meant: bool, scores: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(pooled(scores)[MEANT_SCORE], torch.tensor(float(meant)))
