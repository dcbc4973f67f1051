"""Recall of labelled evidence, and its latency, before and after a run of upkeep."""

import argparse
from typing import Any

from benchmarks.harness.client import Client, Labels, labels_found
from benchmarks.harness.hub import running_hub
from benchmarks.harness.report import percentile, say, show
from benchmarks.harness.trials import Trial, add_set_arguments, load_trial, read_trials
from benchmarks.sets import Person, Question


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub bench after-upkeep", description=__doc__)
    add_set_arguments(parser)
    options = parser.parse_args()
    trials = read_trials(options)
    figures: dict[str, Any] = {}
    with running_hub(options.keep) as hub:
        for trial in trials:
            client = hub.client(trial.name)
            # The hourly run must not come before the first measurement.
            client.call("PATCH", "/v1/settings", {"upkeep": {"merge": False, "distil": False, "reflect": False}})
            labels = load_trial(hub, trial)
            say(f"Asking {trial.name}")
            before = _measure(client, trial, labels)
            client.call("PATCH", "/v1/settings", {"upkeep": None})
            job_id = client.call("POST", "/v1/memories/archive")["job_id"]
            client.wait_for([job_id])
            done = client.call("GET", f"/v1/jobs/{job_id}")["result"]
            figures[trial.name] = {"before": before, "upkeep": done, "after": _measure(client, trial, labels)}
    show(figures, options.json)


def _measure(client: Client, trial: Trial, labels: Labels) -> dict[str, float]:
    took = []

    def find(person: Person, question: Question) -> list[str]:
        items = client.recall(person.name, question.text, trial.k)
        took.append(client.stages["total"])
        return labels_found(items, labels)

    name = f"recall_at_{trial.k}"
    return {name: trial.score(find)[name], "p50_ms": percentile(took)}


if __name__ == "__main__":
    main()
