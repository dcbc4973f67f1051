"""Fits the ranking's weights on the labelled sets, and reports leave-one-conversation-out recall.

The data goes through the real server, extraction included. The signals are then read from the real ranking, in this
process, and fitted by listwise softmax.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from benchmarks.harness.hub import Hub, running_hub
from benchmarks.harness.report import say, show
from benchmarks.harness.softmax import Example, fit_softmax
from benchmarks.harness.trials import Trial, add_set_arguments, load_trial, read_trials
from benchmarks.sets import Person, Question

FOLDS = 5
CANDIDATES = 150
# Generated sets repeat their patterns, so their questions teach less; the technical chats have very few.
SET_WEIGHTS = {"locomo": 2, "locomo-both": 0.5, "chinese-said": 0.4, "chinese-facts": 0.4, "technical-chats": 1.5}
# Signals that only a dialogue has.
TURN_ONLY = ("nearby_", "question_", "session_keywords", "session_meaning", "own_previous")


@dataclass(frozen=True)
class Asked:
    trial: Trial
    person: Person
    question: Question

    @property
    def fold(self) -> int:
        """A conversation is in the same fold in every set that has it."""
        return [person.name for person in self.trial.people].index(self.person.name) % FOLDS


class Ranker:
    """Ranks questions with any weights. Each is embedded once."""

    def __init__(self, hub: Hub, trials: list[Trial]) -> None:
        from memories.models.index import Entry
        from memories.providers.embedder import get_embedder

        self.hub, self.embedder, self.vectors = hub, get_embedder(wait=True), {}
        self.labels = {trial.name: load_trial(hub, trial) for trial in trials}
        self.entry_labels = {}
        for name, labels in self.labels.items():
            with hub.inside(name):
                entries = Entry.objects.values_list("id", "memory_id", "message_id")
                self.entry_labels[name] = {
                    id: labels.get(str(memory or message), ()) for id, memory, message in entries
                }

    def rank(self, asked: Asked, weights: Any) -> Any:
        """Call it inside the trial's tenant."""
        from django.utils import timezone

        from memories.recall.pool import load_pool
        from memories.recall.query import RecallQuery
        from memories.recall.query_vector import start_embedding
        from memories.recall.ranking import Embedding, rank
        from memories.recall.reach import find_reach
        from memories.recall.selection import Selection
        from memories.recall.stopwatch import Stopwatch
        from memories.store.access import SYSTEM

        text, now = asked.question.text, timezone.localtime()
        if text not in self.vectors:
            self.vectors[text] = start_embedding(self.embedder, text)
        query = RecallQuery(text, asked.person.name, top_k=asked.trial.k)
        reach = find_reach(SYSTEM, query)
        embedding = Embedding(self.embedder, self.vectors[text])
        pool = load_pool(reach, now, embedding.space)
        return Selection(query, reach, rank(query, reach, pool, embedding, now, Stopwatch(), weights), now)

    def examples(self, trial: Trial, weights: Any) -> Iterator[Example]:
        labels = self.entry_labels[trial.name]
        with self.hub.inside(trial.name):
            for asked in (Asked(trial, person, each) for person in trial.people for each in person.questions):
                ranking = self.rank(asked, weights).ranking
                pool, evidence = ranking.pool, asked.question.evidence
                right = np.array([not evidence.isdisjoint(labels.get(id, ())) for id in pool.ids.tolist()])
                # A drawn memory is ranked through its message.
                total, rows = ranking.total.copy(), np.flatnonzero(pool.source == pool.size)
                np.maximum.at(total, pool.source[pool.source < pool.size], ranking.total[pool.source < pool.size])
                rows = rows[np.argsort(-(total + 1000 * right)[rows])[:CANDIDATES]]
                if right[rows].any():
                    signals = {name: values[rows].astype(np.float32) for name, values in ranking.signals.items()}
                    # A question with several pieces of evidence has more to teach.
                    weight = SET_WEIGHTS.get(trial.name, 1) * float(right[rows].sum()) ** 0.5
                    yield Example(signals, pool.is_turn[rows], right[rows], weight, asked.fold)

    def score(self, trial: Trial, weights_by_fold: list[Any]) -> dict[str, float]:
        def find(person: Person, question: Question) -> list[str]:
            asked = Asked(trial, person, question)
            items = self.rank(asked, weights_by_fold[asked.fold]).choose(trial.k)
            ids = [str(each) for item in items for each in [item.id, *item.source_message_ids]]
            return [label for each in ids for label in self.labels[trial.name].get(each, ())]

        with self.hub.inside(trial.name):
            return trial.score(find)


def fit(examples: list[Example]) -> Any:
    from memories.recall.weights import SET_BY_DESIGN, Weights

    return Weights(*fit_softmax(examples, SET_BY_DESIGN, TURN_ONLY))


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub bench fit", description=__doc__)
    add_set_arguments(parser)
    parser.set_defaults(seed=1)
    parser.add_argument("--write", action="store_true", help="replace the weights that recall uses")
    options = parser.parse_args()
    trials = read_trials(options)
    with running_hub(options.keep) as hub:
        from memories.recall.weights import FITTED, FITTED_FILE

        ranker = Ranker(hub, trials)
        say("Fitting")
        # The second hop starts from what the present weights rank first. After a large change, fit twice.
        examples = [example for trial in trials for example in ranker.examples(trial, FITTED)]
        held_out = [fit([each for each in examples if each.fold != fold]) for fold in range(FOLDS)]
        show({trial.name: ranker.score(trial, held_out) for trial in trials}, options.json)
        if options.write:
            FITTED_FILE.write_text(json.dumps(vars(fit(examples)), indent=2) + "\n")


if __name__ == "__main__":
    main()
