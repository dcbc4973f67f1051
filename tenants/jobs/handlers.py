"""What a job's code looks like, and the registry of it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from tenants.models import Job


@dataclass(frozen=True)
class Continue:
    """A slice is done and more remains. The next slice finds `cursor` on the job, after `delay` seconds."""

    cursor: dict[str, Any] = field(default_factory=dict)
    progress: float | None = None
    delay: float = 0
    result: dict[str, Any] | None = None


class JobFailed(Exception):
    """A failure whose `detail` is shown to the tenant, so it holds no user's text."""

    def __init__(self, code: str, detail: str, *, retry: bool = True, delay: float | None = None) -> None:
        super().__init__(detail)
        self.code, self.detail, self.retry, self.delay = code, detail, retry, delay


Run = Callable[[Job], dict[str, Any] | Continue | None]


@dataclass(frozen=True)
class Handler:
    run: Run
    attempts: int
    scope: str
    every: timedelta | None
    when: Callable[[], bool] | None


HANDLERS: dict[str, Handler] = {}


def handler(
    kind: str,
    *,
    attempts: int = 5,
    scope: str = "read",
    every: timedelta | None = None,
    when: Callable[[], bool] | None = None,
) -> Callable[[Run], Run]:
    """Register a function that runs one slice of a job, inside the tenant's scope and outside any transaction.

    It returns the job's result, or `Continue`. A slice may run twice, so it must be harmless when repeated. `attempts`
    bounds the failures in a row; `scope` is what a key other than the one that started the job needs to see it.
    With `every`, the job is also started for each tenant at that interval, if `when` finds work for it.
    """

    def register(run: Run) -> Run:
        HANDLERS[kind] = Handler(run, attempts, scope, every, when)
        return run

    return register
