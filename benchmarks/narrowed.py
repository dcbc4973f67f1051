"""What a filtered or an `as_of` recall costs beside a plain one, for users with 600, 6,000 and 60,000 items."""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median_low
from typing import Any

from benchmarks.harness.client import Client
from benchmarks.harness.hub import running_hub
from benchmarks.harness.report import percentile, say, show, timed
from benchmarks.scale import settle, warm_up
from benchmarks.sets.public import read_locomo

TURN = 5


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub bench narrowed", description=__doc__)
    parser.add_argument("--locomo", type=Path, required=True, metavar="FILE", help="the source of texts and questions")
    parser.add_argument("--sizes", type=int, nargs="+", default=[600, 6000, 60_000], help="half are memories")
    parser.add_argument("--questions", type=int, default=50)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the loaded data here, for the next run")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    people = read_locomo(options.locomo)[:3]
    questions = list(dict.fromkeys(each.text for person in people for each in person.questions))
    questions = questions[:: max(len(questions) // options.questions, 1)][: options.questions]
    middle = median_low(turn.at for person in people for turn in person.turns).isoformat()
    cases = {
        "plain": {},
        "filter_keeps_all": {"filters": {"created_after": "2000-01-01T00:00:00Z"}},
        "filter_keeps_some": {"filters": {"created_after": middle}},
        "filter_keeps_a_session": {"filters": {"session_id": "s3"}},
        "as_of_keeps_all": {"as_of": "2100-01-01T00:00:00Z"},
        "as_of_keeps_some": {"as_of": middle},
    }
    with running_hub(options.keep) as hub:
        from benchmarks.harness.bulk import Filler

        say("Loading")
        filler = Filler(people)
        with hub.inside("narrowed"):
            for size in options.sizes:
                filler.add_messages(f"user-{size}", size // 2)
                filler.add_memories(f"user-{size}", size // 2)
        settle(hub, {"narrowed"})
        say("Asking")
        client = hub.client("narrowed")
        figures = {str(size): measure(client, f"user-{size}", cases, questions) for size in options.sizes}
    show(figures, options.json)


def measure(client: Client, user: str, cases: dict[str, Any], questions: list[str]) -> dict[str, float]:
    """A plain recall's p50, and each other case's as a multiple of it. The cases take turns."""
    for _ in range(10):  # the first recalls have the blocks packed
        warm_up(client, user)
    spent = defaultdict(list)
    for start in range(0, len(questions), TURN):
        for name, more in cases.items():
            for question in questions[start : start + TURN]:
                spent[name].append(timed(partial(client.recall, user, question, **more)))
    plain = percentile(spent.pop("plain"))
    return {"plain_p50_ms": plain} | {name: round(percentile(times) / plain, 2) for name, times in spent.items()}


if __name__ == "__main__":
    main()
