"""How long a year of Chinese notes takes to ingest, and whether its last month costs more than its first."""

import argparse
import time
from collections import defaultdict
from datetime import datetime
from pathlib import Path
from typing import Any

from benchmarks.harness.hub import running_hub
from benchmarks.harness.report import say, show
from benchmarks.sets import Turn
from training.public import read_lines


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub bench diary", description=__doc__)
    parser.add_argument("--lifebench", type=Path, required=True, metavar="FILE", help="a person's messages a line")
    parser.add_argument("--people", type=int, default=2, help="how many of the file's to load (%(default)s)")
    parser.add_argument("--months", type=int, default=12, help="how many to send (%(default)s)")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    months = _by_month(read_lines(options.lifebench)[: options.people])[: options.months]
    seconds, costs = [], []
    with running_hub() as hub:
        client = hub.client("diary")
        client.wait_for(client.send_turns("warm-up", next(iter(months[0].values()))[:3])[1])
        for number, month in enumerate(months, 1):
            started = time.perf_counter()
            client.wait_for([job for user, turns in month.items() for job in client.send_turns(user, turns)[1]])
            seconds.append(time.perf_counter() - started)
            costs.append(1000 * seconds[-1] / sum(len(turn.text) for turns in month.values() for turn in turns))
            say(f"Month {number}: {seconds[-1]:.0f} s, {costs[-1]:.2f} ms a character")
    messages = sum(len(turns) for month in months for turns in month.values())
    figures = {"messages": messages, "minutes": round(sum(seconds) / 60, 1)}
    show(figures | {"last_month_to_first": round(costs[-1] / costs[0], 2)}, options.json)


def _by_month(people: list[Any]) -> list[dict[str, list[Turn]]]:
    months: dict[str, dict[str, list[Turn]]] = defaultdict(lambda: defaultdict(list))
    for number, person in enumerate(people):
        for one in person["messages"]:
            turn = Turn("", one["session"], one["role"], one["content"], datetime.fromisoformat(one["created_at"]))
            months[f"{turn.at:%Y-%m}"][f"person-{number}"].append(turn)
    return [months[month] for month in sorted(months)]


if __name__ == "__main__":
    main()
