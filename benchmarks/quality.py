"""Recall of labelled evidence over HTTP with default settings, beside mem0's and plain BM25's on the same data."""

import argparse
from contextlib import closing
from statistics import fmean
from typing import Any

from benchmarks.harness.bm25 import Bm25
from benchmarks.harness.client import Client, labels_found
from benchmarks.harness.hub import Hub, running_hub
from benchmarks.harness.peer import Mem0, require_mem0
from benchmarks.harness.report import say, show
from benchmarks.harness.trials import Trial, add_set_arguments, load_trial, read_trials
from benchmarks.sets import Person, Question
from benchmarks.sets.written import off_topic_questions


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub bench quality", description=__doc__)
    add_set_arguments(parser)
    parser.add_argument("--alone", action="store_true", help="leave mem0 out")
    parser.add_argument("--rerank", action="store_true", help="ask with `rerank`")
    options = parser.parse_args()
    trials = read_trials(options)
    if not options.alone:
        require_mem0()
    figures: dict[str, Any] = {}
    with running_hub(options.keep) as hub:
        for trial in trials:
            figures[trial.name] = {"memoryhub": measure_hub(hub, trial, options.rerank), "bm25": measure_bm25(trial)}
            if not options.alone:
                figures[trial.name]["mem0"] = measure_mem0(hub, trial)
    show(figures, options.json)


def measure_hub(hub: Hub, trial: Trial, rerank: bool) -> dict[str, float]:
    from memories.recall import RELEVANT

    labels, client = load_trial(hub, trial), hub.client(trial.name)
    say(f"Asking {trial.name}")
    if rerank:
        client.wait_for_reranker(trial.people[0].name)
    found = {
        (person.name, question.text): client.recall(person.name, question.text, trial.k, rerank=rerank)
        for person in trial.people
        for question in person.questions
    }

    def score(least: float) -> dict[str, float]:
        def find(person: Person, question: Question) -> list[str]:
            return labels_found((item for item in found[person.name, question.text] if item["score"] >= least), labels)

        return trial.score(find)

    above = score(RELEVANT)[f"recall_at_{trial.k}"]
    people = trial.people[:8]
    general = [(each, text) for each in people for text in off_topic_questions(each, "measuring", 100 // len(people))]
    figures = {"with_min_score": above, "off_topic_left_empty": quiet_share(client, general, RELEVANT)}
    if own := [(each, text) for each in people for text in each.off_topic]:
        figures["own_off_topic_left_empty"] = quiet_share(client, own, RELEVANT)
    return score(0) | figures


def quiet_share(client: Client, asked: list[tuple[Person, str]], least: float) -> float:
    """The share of these queries for which nothing reaches this score."""
    return round(fmean(not client.recall(person.name, text, min_score=least) for person, text in asked), 3)


def measure_bm25(trial: Trial) -> dict[str, float]:
    indexes = {person.name: Bm25(trial.items(person)) for person in trial.people}
    return trial.score(lambda person, question: indexes[person.name].search(question.text, trial.k))


def measure_mem0(hub: Hub, trial: Trial) -> dict[str, Any]:
    say(f"Running {trial.name} on mem0")
    with closing(Mem0(hub.installation.folder, trial.name)) as peer:
        for person in trial.people:
            for item in trial.items(person):
                peer.add(person.name, item)
        scores = trial.score(lambda person, question: peer.search(person.name, question.text, trial.k))
    return {**scores, "set_up": peer.description}


if __name__ == "__main__":
    main()
