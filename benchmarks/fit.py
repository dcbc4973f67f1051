"""Fits the query adapter, the ranking's weights and the scores, on data whose licences let them be shipped.

LoCoMo, REALTALK and MemoryBank cannot be given to it. The signals are read from the real ranking, with no server.
"""

import argparse
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import django
import numpy as np

from benchmarks.harness.report import say, show
from benchmarks.harness.softmax import Example, fit_softmax
from benchmarks.sets import Person
from benchmarks.sets.cloze import cloze_questions
from benchmarks.sets.memora import add_memora
from benchmarks.sets.public import LIFEBENCH_FITTED, read_histories
from benchmarks.sets.written import read_chats, read_statements, with_facts

CANDIDATES = 120
# This many of the chats between friends are mixed with Memora's sessions.
WITH_MEMORA = 4
# Other signals are made from this one. It grows with the pool, so a weight that suits one size would not suit another.
UNWEIGHTED = {"keywords": 0.0}


def read_sets(lifebench: Path, memora: Path) -> list[tuple[float, list[Person]]]:
    """Each set with how much its questions count. A person's turns and facts are all in their pool."""
    friends, chats = read_chats("friends")[:WITH_MEMORA], read_chats("friends")[:WITH_MEMORA]
    add_memora(memora, chats)
    relatives, everyday = read_statements("relatives", "train"), read_statements("everyday", "train", answered=True)
    both = [with_facts(friends[number % len(friends)], each) for number, each in enumerate(everyday + relatives[:1])]
    return [
        (1, chats),
        (0.5, read_chats("friends")[WITH_MEMORA:]),
        (0.7, read_chats("assisted")),
        (2, [replace(each, questions=cloze_questions(each, 50)) for each in chats]),
        (0.5, both),
        (1, [read_histories(lifebench, "lifebench")[LIFEBENCH_FITTED]]),
        (2, [replace(each, facts=[]) for each in relatives]),
        (0.7, [replace(each, facts=[]) for each in everyday] + [replace(each, turns=[]) for each in everyday]),
    ]


def examples(person: Person, held: Any, weights: Any, worth: float) -> Iterator[Example]:
    from memories.recall.hops import best_rows

    for question in person.questions:
        ranking = held.rank(question.text, weights)
        rows = best_rows(ranking.total, CANDIDATES)
        right = np.array([not question.evidence.isdisjoint(held.labels[row]) for row in rows])
        if right.any():
            signals = {name: values[rows].astype(np.float32) for name, values in ranking.signals.items()}
            # A question with several pieces of evidence has more to teach.
            yield Example(signals, held.pool.is_turn[rows], right, worth * float(right.sum()) ** 0.5)


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub bench fit", description=__doc__)
    parser.add_argument("--lifebench", type=Path, required=True, metavar="FILE")
    parser.add_argument("--memora", type=Path, required=True, metavar="FILE")
    parser.add_argument("--keep", type=Path, metavar="FILE.npz", help="keep the vectors here, for the next run")
    options = parser.parse_args()
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "memoryhub.settings")
    django.setup()
    from benchmarks.harness.offline import Remembering
    from memories.providers.embedder import DEFAULT_MODEL
    from memories.providers.embedder.local import LocalEmbedder
    from memoryhub.runtime.home import cache_dir

    embedder = Remembering(LocalEmbedder(DEFAULT_MODEL, cache_dir()), options.keep)
    fitted = fit(embedder, read_sets(options.lifebench, options.memora))
    embedder.save()
    show(fitted, True)


def fit(embedder: Any, sets: list[tuple[float, list[Person]]]) -> dict[str, Any]:
    """Replace the files that recall reads. Hops start from the present weights: after a large change, fit twice."""
    from benchmarks.harness.adapter import write_adapter
    from benchmarks.harness.calibration import fit_odds
    from benchmarks.harness.offline import Held
    from memories.recall.scores import ODDS_FILE
    from memories.recall.weights import FITTED, FITTED_FILE, SET_BY_DESIGN, Weights

    say("Embedding")
    pools = [(worth, each, Held(embedder, [*each.turns, *each.facts])) for worth, people in sets for each in people]
    asked = (question for _, person, _ in pools for question in person.questions if question.category != "cloze")
    write_adapter(embedder, list(dict.fromkeys(question.text for question in asked)))
    say("Fitting")
    found = [example for worth, person, held in pools for example in examples(person, held, FITTED, worth)]
    weights = Weights(*fit_softmax(found, SET_BY_DESIGN | UNWEIGHTED))
    odds = fit_odds([(person, held) for _, person, held in pools], weights)
    for path, values in ((FITTED_FILE, asdict(weights)), (ODDS_FILE, odds)):
        path.write_text(json.dumps(values, indent=2) + "\n")
    return asdict(weights) | {"odds": odds}


if __name__ == "__main__":
    main()
