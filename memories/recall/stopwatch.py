"""Where a request's time goes, by stage."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_collected: ContextVar[dict[str, float] | None] = ContextVar("timings", default=None)


class Stopwatch:
    def __init__(self) -> None:
        self.timings: dict[str, float] = {}
        self._started = self._last = time.perf_counter()

    def lap(self, stage: str) -> None:
        """Give the time since the last lap to `stage`."""
        now = time.perf_counter()
        self.timings[stage] = self.timings.get(stage, 0) + (now - self._last) * 1000
        self._last = now

    def stop(self) -> float:
        """The whole time in milliseconds, which is also handed to whoever is collecting."""
        self.timings["recall"] = (time.perf_counter() - self._started) * 1000
        if (collected := _collected.get()) is not None:
            for stage, spent in self.timings.items():
                collected[stage] = collected.get(stage, 0) + spent
        return self.timings["recall"]


@contextmanager
def collect_timings() -> Iterator[dict[str, float]]:
    """Sum the stages of every recall made inside the block."""
    collected: dict[str, float] = {}
    token = _collected.set(collected)
    try:
        yield collected
    finally:
        _collected.reset(token)
