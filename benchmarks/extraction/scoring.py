"""Scores the rules against the labelled files beside this one."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

from memories.conversations.extraction.claims import Claim
from memories.conversations.extraction.comparison import Bearing, compare
from memories.conversations.extraction.cues import is_chinese
from memories.conversations.extraction.rules import extract_candidates

SAID_AT = datetime(2024, 6, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Trial:
    text: str
    # Whether the label calls for action, whether the rules acted, and whether they did what the label calls for.
    wanted: bool
    acted: bool
    right: bool


def try_utterance(label: str, role: str, text: str, needed: str = "") -> Trial:
    """Right if something is kept, and it holds the words that matter."""
    kept = [one.content for one in extract_candidates(text, role=role, said_at=SAID_AT) if one.kept]
    right = label == "keep" and any(needed.lower() in content.lower() for content in kept)
    return Trial(text, label == "keep", bool(kept), right)


def try_pair(label: str, earlier: str, later: str) -> Trial:
    """Right if the later message, a minute on in the same session, supersedes a memory from the earlier one."""
    conflicts = [
        compare(old, new, timedelta(minutes=1), adjacent=True) for old in _claims(earlier) for new in _claims(later)
    ]
    replaced = any(conflict and conflict.bearing is Bearing.REPLACES for conflict in conflicts)
    return Trial(f"{earlier} / {later}", label == "replaces", replaced, replaced and label == "replaces")


def _claims(text: str) -> list[Claim]:
    return [Claim(one.content, one.span.of(text)) for one in extract_candidates(text, said_at=SAID_AT) if one.kept]


def report(*, misses: bool) -> None:
    sets: dict[str, Callable[..., Trial]] = {
        "development": try_utterance,
        "held_out": try_utterance,
        "development_pairs": try_pair,
        "held_out_pairs": try_pair,
    }
    print(f"{'set':<19}{'language':<10}{'items':>6}{'negative':>10}{'precision':>18}{'recall':>18}")
    for name, attempt in sets.items():
        lines = Path(__file__).with_name(f"{name}.tsv").read_text(encoding="utf-8").splitlines()
        trials = [attempt(*line.split("\t")) for line in lines if not line.startswith("#")]
        _print_row(name, "both", trials)
        _print_row("", "English", [trial for trial in trials if not is_chinese(trial.text)])
        _print_row("", "Chinese", [trial for trial in trials if is_chinese(trial.text)])
        for trial in trials if misses and name.startswith("development") else ():
            if (trial.wanted or trial.acted) and not trial.right:
                print(f"    {'missed' if trial.wanted else 'wrongly acted on'}: {trial.text}")


def _print_row(name: str, language: str, trials: Sequence[Trial]) -> None:
    right, acted, wanted = (sum(getattr(trial, field) for trial in trials) for field in ("right", "acted", "wanted"))
    shares = "".join(f"{f'{right / total:.2f} ({right}/{total})':>18}" for total in (acted, wanted))
    print(f"{name:<19}{language:<10}{len(trials):>6}{len(trials) - wanted:>10}{shares}")
