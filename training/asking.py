"""Fits the models of how a request to forget is worded, and an answer to one. It takes seconds, and needs no torch."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from random import Random

import numpy as np
from safetensors.numpy import save_file

from memories.providers.judges import Label
from memories.providers.judges.asking import BUCKETS, features, scale
from memories.providers.judges.network import softmax
from memories.text.sentences import split_clauses, split_sentences
from training.examples import DATA, read_pairs, read_sentences
from training.references import all_scoped, read_chats
from training.scopes import read_breadths

CLASSES = {"N": 0, "F": 1, "O": 2, Label.FORGET: 1, Label.OFF_RECORD: 2}
EPOCHS, RATE, DROPOUT = 5, 0.7, 0.4
# Requests are few among the examples, so each counts for this many.
REQUEST_WEIGHT = 3


def read_asking() -> list[tuple[int, str]]:
    lines = (line for path in sorted(DATA.glob("asking*.tsv")) for line in path.read_text("utf-8").splitlines())
    return [(CLASSES[line[0]], line[2:]) for line in lines if not line.startswith("#")]


def train_asking(target: Path, random: Random, ordinary: Iterable[str] = ()) -> None:
    """`ordinary` are more sentences that ask for neither."""
    examples = [(CLASSES.get(one.labels[0], 0), one.text) for one in read_sentences()]
    plain = [*dict.fromkeys(text for pair in read_pairs() for text in (pair.old, pair.new)), *ordinary]
    examples += ((0, text) for text in plain)
    # What is asked about must not matter, so each hard example also comes beside an unrelated statement.
    examples += [(label, ", ".join(random.sample([text, random.choice(plain)], 2))) for label, text in read_asking()]
    scoped = [*all_scoped(), *read_breadths()]
    answers = [(one.label, one.answer) for one in scoped if one.answer] + [(0, text) for text in plain[::3]]
    for chat in read_chats():
        answers += ((0, reply.text) for reply in chat.replies)
        answers += ((1, one.answer) for one in chat.requests if one.answer and chat.replies)
        # Which sentence of a longer request asks is not marked.
        examples += ((1, one.text) for one in chat.requests if one.answer and len(split_sentences(one.text)) == 1)
        examples += ((0, turn.text) for turn in chat.said)
    for one in scoped:
        examples += ((one.label, span.of(one.text)) for span in one.asking)
        examples += ((one.label * span.overlaps(one.asking), span.of(one.text)) for span in split_sentences(one.text))
    # Clauses are judged alone too, so those that ask nothing must be seen alone.
    whole = [*(text for label, text in examples if not label), *_beside_requests()]
    examples += ((0, text) for text in sorted({span.of(text) for text in whole for span in split_clauses(text)}))
    save_file({"weights": _fitted(examples, random), "answers": _fitted(answers, random)}, target)
    target.chmod(0o644)


def _beside_requests() -> Iterator[str]:
    for one in all_scoped():
        yield from (span.of(one.text) for span in split_clauses(one.text) if not span.overlaps(one.asking))


def _fitted(examples: Iterable[tuple[int, str]], random: Random) -> np.ndarray:
    rows = [(label, features(text)) for label, text in examples]
    weights, squares = np.zeros((BUCKETS, 3), np.float32), np.full((BUCKETS, 3), 1, np.float32)
    dice = np.random.default_rng(random.getrandbits(32))
    for _ in range(EPOCHS):
        random.shuffle(rows)
        for label, found in rows:
            kept, size = found[dice.random(len(found)) > DROPOUT], scale(len(found)) / (1 - DROPOUT)
            error = softmax(weights[kept].sum(axis=0) * size)
            error[label] -= 1
            error *= REQUEST_WEIGHT if label else 1
            squares[kept] += (error * size) ** 2
            weights[kept] -= RATE * error * size / np.sqrt(squares[kept])
    return weights.astype(np.float16)
