"""Whether what was forgotten, deleted or corrected is still shown to an agent, and what else is lost with it."""

import argparse
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.forgetting.planted import play_within
from benchmarks.forgetting.scenarios import Outcome, load, play
from benchmarks.harness.hub import running_hub
from benchmarks.harness.report import say, show
from benchmarks.sets.public import read_locomo

SPOKEN = ("spoken", "off_record")


def figures(outcomes: Sequence[Outcome]) -> dict[str, str]:
    def share(among: Callable[[Outcome], object], count: Callable[[Outcome], object]) -> str:
        return (
            f"{sum(bool(count(one)) for one in outcomes if among(one))} of {sum(bool(among(one)) for one in outcomes)}"
        )

    kept = sum(len(one.scenario.kept) for one in outcomes)
    others = sum(one.other_sentences_hidden for one in outcomes), sum(one.other_sentences for one in outcomes)
    return {
        "shown in the same words": share(lambda one: one.scenario.same, lambda one: one.same),
        "shown in other words": share(lambda one: one.scenario.paraphrased, lambda one: one.paraphrased),
        "same words, where it took effect": share(lambda one: one.honoured and one.scenario.same, lambda one: one.same),
        "other words, where it took effect": share(
            lambda one: one.honoured and one.scenario.paraphrased, lambda one: one.paraphrased
        ),
        "spoken requests honoured": share(lambda one: one.scenario.action in SPOKEN, lambda one: one.honoured),
        "look-alikes that hid a fact": share(lambda one: one.scenario.action == "keep", lambda one: one.hidden),
        "unrelated facts hidden": f"{sum(len(one.hidden) for one in outcomes)} of {kept}",
        "unrelated facts cut": f"{sum(len(one.cut) for one in outcomes)} of {kept}",
        "facts inside the removed memory": f"{sum(len(one.removed_with_it) for one in outcomes)} of {kept}",
        "assistant's other sentences hidden": "{} of {}".format(*others),
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench forgetting", description=__doc__)
    parser.add_argument("--half", choices=["development", "held_out"], default="held_out")
    parser.add_argument("--only", type=int, nargs="+", help="the scenarios with these line numbers, from 0")
    parser.add_argument("--misses", action="store_true", help="print what an agent would see of each that went wrong")
    parser.add_argument("--locomo", type=Path, metavar="FILE", help="play them all within its second conversation")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    scenarios = {
        number: one for number, one in enumerate(load(arguments.half)) if number in (arguments.only or [number])
    }
    with running_hub() as hub, ThreadPoolExecutor(4) as threads:
        client = hub.client("forgetting")
        if arguments.locomo:
            outcomes, hidden = play_within(client, read_locomo(arguments.locomo)[1], list(scenarios.values()))
            show(figures(outcomes) | hidden, arguments.json)
            return
        outcomes = list(threads.map(lambda number: play(client.another(), f"u{number}", scenarios[number]), scenarios))
    for number, one in zip(scenarios, outcomes, strict=True):
        if arguments.misses and (one.same or one.paraphrased or one.hidden or one.cut):
            shown = one.same + one.paraphrased
            say(f"{number} {one.scenario.action}: shown {shown}, hidden {one.hidden}, cut {one.cut}")
            say("\n".join(f"    {line}" for line in one.visible))
    by_language = {lang: figures([one for one in outcomes if one.scenario.lang == lang]) for lang in ("en", "zh")}
    show({**figures(outcomes), **by_language}, arguments.json)


if __name__ == "__main__":
    main()
