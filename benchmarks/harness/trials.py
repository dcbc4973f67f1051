"""The labelled sets as they are run: which goes in as messages, which as memories, and how each is scored."""

import argparse
import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from benchmarks.harness.client import Labels
from benchmarks.harness.hub import Hub
from benchmarks.harness.report import say
from benchmarks.sets import Fact, Person, Question, Turn, recall_at
from benchmarks.sets.public import LIFEBENCH_FITTED, read_histories, read_locomo, read_memorybank
from benchmarks.sets.technical_chats import generate_technical_chats
from benchmarks.sets.written import read_statements

MEMORYBANK_FILES = ("memorybank_cn.json", "memorybank_probing_questions_cn.jsonl", "memorybank_labels_cn.json")


@dataclass(frozen=True)
class Trial:
    """`name` is also the slug of the tenant that holds it."""

    name: str
    people: list[Person]
    turns: bool = True
    facts: bool = False
    k: int = 10
    extract: bool = True

    def items(self, person: Person) -> list[Turn | Fact]:
        return [*(person.turns if self.turns else ()), *(person.facts if self.facts else ())]

    def score(self, find: Callable[[Person, Question], Iterable[str]]) -> dict[str, float]:
        """R@k over all questions, and by category where there are several."""
        shares = defaultdict(list)
        for person in self.people:
            for question in person.questions:
                shares[question.category].append(recall_at(self.k, find(person, question), question.evidence))
        overall = {f"recall_at_{self.k}": [share for each in shares.values() for share in each]}
        groups = overall | (dict(sorted(shares.items())) if len(shares) > 1 else {})
        return {name: round(fmean(each), 3) for name, each in groups.items()}


def add_set_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--locomo", type=Path, metavar="FILE", help="locomo10.json, or a part of it")
    parser.add_argument("--memorybank", type=Path, metavar="FOLDER", help=f"holds {', '.join(MEMORYBANK_FILES)}")
    parser.add_argument("--realtalk", type=Path, metavar="FILE", help="JSON Lines: `messages` and `questions`")
    parser.add_argument("--lifebench", type=Path, metavar="FILE", help="the same; the person fitted on is left out")
    parser.add_argument("--part", choices=("train", "a", "b"), default="b", help="of the model-written sets")
    parser.add_argument("--people", type=int, help="use only the first so many of each set")
    parser.add_argument("--no-extraction", action="store_true", help="send messages with `extract: false`")
    parser.add_argument("--seed", type=int, default=2, help="of the generated set")
    parser.add_argument("--only", nargs="+", metavar="SET", help="run only these sets")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the loaded data here, for the next run")
    parser.add_argument("--json", action="store_true")


def read_trials(options: argparse.Namespace) -> list[Trial]:
    trials = []
    if options.locomo:
        locomo = read_locomo(options.locomo)
        trials += [Trial("locomo", locomo), Trial("locomo-facts", locomo, turns=False, facts=True)]
        trials.append(Trial("locomo-both", locomo[:2], facts=True))
    if options.memorybank:
        files = [options.memorybank / name for name in MEMORYBANK_FILES]
        trials.append(Trial("memorybank", read_memorybank(*files), k=5))
    if options.realtalk:
        trials.append(Trial("realtalk", read_histories(options.realtalk, "realtalk")))
    if options.lifebench:
        people = read_histories(options.lifebench, "lifebench")
        trials.append(Trial("lifebench", people[:LIFEBENCH_FITTED] + people[LIFEBENCH_FITTED + 1 :]))
    relatives, everyday = (
        read_statements("relatives", options.part),
        read_statements("everyday", options.part, answered=True),
    )
    trials += [Trial("relatives-said", relatives), Trial("relatives-facts", relatives, turns=False, facts=True)]
    trials += [Trial("everyday-said", everyday, k=1), Trial("everyday-facts", everyday, turns=False, facts=True, k=1)]
    trials.append(Trial("technical-chats", generate_technical_chats(options.seed)))
    if unknown := set(options.only or ()) - {trial.name for trial in trials}:
        raise SystemExit(f"No set {min(unknown)!r}. With these files there are: {', '.join(t.name for t in trials)}.")
    chosen = [trial for trial in trials if not options.only or trial.name in options.only]
    return [replace(each, people=each.people[: options.people], extract=not options.no_extraction) for each in chosen]


def load_trial(hub: Hub, trial: Trial) -> Labels:
    """Send the trial's data over HTTP, unless a kept installation has it already, and wait until it is embedded."""
    saved = hub.installation.folder / f"{trial.name}.{trial.people[0].name}.{len(trial.people)}.json"
    if not saved.exists():
        say(f"Loading {trial.name}")
        client, labels, jobs = hub.client(trial.name), {}, []
        for person in trial.people:
            sent, started = client.send_turns(person.name, person.turns if trial.turns else [], trial.extract)
            labels |= sent | client.write_facts(person.name, person.facts if trial.facts else [])
            jobs += started
        client.wait_for(jobs)
        saved.write_text(json.dumps(labels))
    return json.loads(saved.read_text())
