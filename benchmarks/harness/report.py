"""Timing and printing."""

import json
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np


def timed(call: Callable[..., Any], *arguments: Any) -> float:
    """Milliseconds."""
    started = time.perf_counter()
    call(*arguments)
    return (time.perf_counter() - started) * 1000


def percentile(values: Sequence[float], share: float = 50) -> float:
    return round(float(np.percentile(values, share)), 2)


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def show(figures: Mapping[str, Any], as_json: bool) -> None:
    print(json.dumps(figures, indent=2, ensure_ascii=False) if as_json else "\n".join(_lines(figures, "")))


def _lines(figures: Mapping[str, Any], indent: str) -> list[str]:
    lines = []
    for name, value in figures.items():
        if isinstance(value, Mapping):
            lines += [f"{indent}{name}", *_lines(value, indent + "  ")]
        else:
            lines.append(f"{indent + name:<34} {value}")
    return lines
