"""Lessons for the sentence judge: labelled sentences, put together afresh in each epoch as messages would hold them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from memories.providers.judges.labels import (
    ALONE_SCORE,
    CHANGE_SCORE,
    LABEL_SCORES,
    LABELS,
    LASTING,
    TOPIC_SCORES,
    Label,
    Relation,
)
from memories.providers.judges.rows import Utterance, utterance_rows
from memories.providers.judges.vocabulary import Vocabulary
from memories.text.topics import TOPICS
from training.examples import ASSISTANT, NO_REQUEST, PASSING, Pair, Sentence, read_prompts, read_slots
from training.fitting import Lesson
from training.model import missed, pooled

SCORES = ALONE_SCORE + 1
# What is done with a sentence depends on its group, so a wrong group costs more than a wrong label within one.
_GROUPS = (LASTING, (*PASSING, Label.ROLEPLAY, Label.PASTED), (Label.FORGET,), (Label.OFF_RECORD,), NO_REQUEST)
# These change the meaning of the sentences around them.
_FRAMING = {Label.ROLEPLAY, Label.PASTED, Label.HYPOTHETICAL, Label.OFF_RECORD, Label.FORGET}
_UNSPACED, _CLOSED = ("zh", "ja"), tuple('.!?。！？:："”」…')
_AND = {"en": "and", "fr": "et", "de": "und", "es": "y"}
_PAUSE = re.compile(r"[,，、;.。?？!！]| and ")
# The share of the pairs' statements that an epoch takes in as well, by relation.
_BORROWED = {Relation.REPLACES: 0.3, Relation.ADDS: 0.08}


class Target(NamedTuple):
    """A sentence's tokens in a row, clause by clause, and whether it stands alone there, if that is known."""

    clauses: list[slice]
    sentence: Sentence
    alone: bool | None


def sentence_lessons(
    sentences: Sequence[Sentence],
    messages: Sequence[list[Sentence]],
    pairs: Sequence[Pair],
    vocabulary: Vocabulary,
    random: Random,
) -> list[Lesson]:
    by_language, prompts, sentences = defaultdict(list), read_prompts(), [*sentences, *_filled(random)]
    for sentence in [*sentences, *_from_pairs(pairs, random)]:
        by_language[sentence.language].append(sentence)
    # The user's own last message is as often on some other matter.
    for language, own in by_language.items():
        others = [one.text for one in own if not one.previous and one.labels[0] not in _FRAMING]
        prompts[language] = prompts[language] * (len(others) // len(prompts[language])) + others
    made = [(message, False) for own in by_language.values() for message in _messages(own, random)]
    return [
        lesson
        for message, whole in [
            *made,
            *((message, True) for message in [*messages, *messages, *_compounds(sentences, random)]),
        ]
        for lesson in _lessons(message, whole, prompts[message[0].language], vocabulary, random)
    ]


def _lessons(
    message: list[Sentence], whole: bool, prompts: list[str], vocabulary: Vocabulary, random: Random
) -> Iterator[Lesson]:
    """A `whole` message was written as one, and needs nothing between its parts."""
    previous, text, starts = message[0].previous, "", []
    if previous and not previous.startswith(ASSISTANT) and random.random() < 0.7:
        previous, text = "", previous
    elif not previous and random.random() < 0.2:
        previous = random.choice(prompts)
    for one in message:
        if text:
            text += " " * (one.language not in _UNSPACED) if whole else _joint(text, one.language, random)
        starts.append(len(text))
        text += one.text if whole else _roughened(one.text, random)
    for row in utterance_rows(vocabulary, Utterance(text, previous.removeprefix(ASSISTANT).strip())):
        targets = [
            Target(clauses, one, _is_alone(one, before, bool(previous)))
            for one, before, start, end in zip(
                message, [None, *message], starts, [*starts[1:], len(text)], strict=False
            )
            if (clauses := [part for clause, part in row.clauses if start < clause.end <= end])
        ]
        if targets:
            yield Lesson(row.ids, partial(_loss, targets))


def _is_alone(sentence: Sentence, before: Sentence | None, follows: bool) -> bool | None:
    if not sentence.lasting:
        return None
    if sentence.previous:
        return False
    return True if (before.lasting if before else follows) else None


def _from_pairs(pairs: Sequence[Pair], random: Random) -> Iterator[Sentence]:
    """What replaces a memory, or adds to one, is worth keeping too."""
    for pair in pairs:
        if random.random() < _BORROWED.get(pair.relations[0], 0) and len(pair.relations) == 1:
            yield Sentence(pair.language, LASTING, pair.new, change=pair.relations[0] is Relation.REPLACES or None)
    for language, old in dict.fromkeys((pair.language, pair.old) for pair in pairs):
        if random.random() < 0.3:
            yield Sentence(language, LASTING, old, change=False)


def _filled(random: Random) -> Iterator[Sentence]:
    """Plain facts. Writers of hard cases leave them out, and the judge would come to doubt them."""
    for slot in list(read_slots()) * 2:
        for form in [*slot.held, *slot.held, *slot.denied, *slot.changed]:
            is_change = form in slot.changed and form not in slot.held
            labels = (slot.label, Label.EVENT) if is_change else (slot.label,)
            text = form.format(random.choice(slot.values))
            yield Sentence(slot.language, labels, text, slot.topic, change=is_change)


def _compounds(sentences: Sequence[Sentence], random: Random) -> Iterator[list[Sentence]]:
    """Two short facts in one sentence, which are to be told apart."""
    by_language = defaultdict(list)
    for one in sentences:
        if one.lasting and not one.previous and len(one.text) < 45 and not _PAUSE.search(one.text.rstrip(".。")):
            by_language[one.language].append(replace(one, text=one.text.rstrip(".。")))
    for language, own in by_language.items():
        for _ in range(len(own) // 4):
            first, second = random.sample(own, 2)
            if language in _AND and random.random() < 0.65:
                text = second.text.removeprefix("I ") if first.text.startswith("I ") else second.text
                text = text if text.startswith(("I ", "I'")) else text[0].lower() + text[1:]
                yield [first, replace(second, text=f"{_AND[language]} {text}")]
            else:
                comma = "，" if language in _UNSPACED else ","
                yield [replace(first, text=first.text + comma), replace(second, text=second.text.removeprefix("我"))]


def _messages(sentences: list[Sentence], random: Random) -> Iterator[list[Sentence]]:
    """Each sentence once, alone or beside others that have no bearing on it."""
    shuffled = random.sample(sentences, len(sentences))
    free = [one for one in shuffled if not one.previous and one.labels[0] not in _FRAMING]
    facts = [one for one in free if one.lasting]
    for one in (one for one in shuffled if one.previous or one.labels[0] in _FRAMING):
        if one.labels == (Label.PASTED,) and one.previous.endswith((":", "：")) and facts and random.random() < 0.6:
            yield [one, Sentence(one.language, one.labels, random.choice(facts).text)]
        elif not one.previous and free and random.random() < 0.3:
            yield [free.pop(), one]
        elif one.labels[0] not in _FRAMING and free and random.random() < 0.2:
            yield [one, free.pop()]
        else:
            yield [one]
    while free:
        yield [free.pop() for _ in range(min(len(free), random.choice((1, 1, 1, 2, 2, 3))))]


def _joint(before: str, language: str, random: Random) -> str:
    stop, comma, space = ("。", "，", "") if language in _UNSPACED else (". ", ", ", " ")
    if random.random() < 0.1:
        return "\n"
    return space if before.endswith(_CLOSED) else comma if random.random() < 0.3 else stop


def _roughened(text: str, random: Random) -> str:
    """So that neither a capital nor a full stop can stand for a label."""
    chance = random.random()
    if chance < 0.15:
        return text.lower().rstrip(".。?？") or text
    if chance < 0.4 and text[-1].isalpha():
        return text[0].upper() + text[1:] + ("。" if text[-1] > "\u3000" else ".")
    return text


def _loss(targets: list[Target], tokens: Tensor) -> Tensor:
    losses = []
    for clauses, sentence, alone in targets:
        scores = pooled(tokens[clauses[0].start : clauses[-1].stop])
        labels, group = scores[LABEL_SCORES], next(group for group in _GROUPS if set(sentence.labels) <= set(group))
        losses += [missed(labels, [LABELS.index(label) for label in right]) for right in (sentence.labels, group)]
        losses.append(-0.04 * labels.log_softmax(0).mean())  # keeps it from growing surer than it has reason to be
        if sentence.topic in TOPICS:
            losses.append(0.4 * missed(scores[TOPIC_SCORES], [TOPICS.index(sentence.topic)]))
        # Few of the sentences that are not marked tell of a change, and few hold a second statement.
        losses.append((0.15 if sentence.change is None else 0.6) * _doubt(scores[CHANGE_SCORE], bool(sentence.change)))
        if alone is not None:
            losses.append(_doubt(tokens[clauses[0], ALONE_SCORE].mean(), alone))
        if sentence.lasting:
            losses += [0.3 * _doubt(tokens[clause, ALONE_SCORE].mean(), False) for clause in clauses[1:]]
    return torch.stack(losses).sum()


def _doubt(score: Tensor, truth: bool) -> Tensor:
    return functional.softplus(-score if truth else score)
