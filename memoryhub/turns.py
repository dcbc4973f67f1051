"""A queue of work that is bound by the processor. Many at once would only fight for the interpreter's lock."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from functools import partial
from typing import Any, Generic, TypeVar

T = TypeVar("T")
# In seconds. If no turn comes up for this long, the threads are waiting for something else, and spare ones step in.
LONGEST_TURN = 0.1


class Turns(Generic[T]):
    def __init__(self, own: Executor, spare: Executor) -> None:
        self._own, self._spare = own, spare
        self._waiting: deque[tuple[Callable[[], T], asyncio.Future[T]]] = deque()
        self._last_turn = 0.0
        self._watch: asyncio.TimerHandle | None = None

    def join(self, work: Callable[[], T]) -> tuple[asyncio.Future[T], Callable[[], Any]]:
        """On the event loop. Gives the result to await, and a function to call, from any thread, to set it going."""
        result = asyncio.get_running_loop().create_future()
        self._waiting.append((work, result))
        if len(self._waiting) == 1:
            self._last_turn = time.monotonic()
        self._keep_watch()
        return result, partial(self._own.submit, self._take_turn)

    def _keep_watch(self) -> None:
        if self._waiting and self._watch is None:
            self._watch = asyncio.get_running_loop().call_later(LONGEST_TURN, self._look)

    def _look(self) -> None:
        self._watch = None
        if time.monotonic() - self._last_turn >= LONGEST_TURN:
            while turn := self._next():
                self._spare.submit(partial(_run, *turn))
        self._keep_watch()

    def _take_turn(self) -> None:
        self._last_turn = time.monotonic()
        if turn := self._next():
            _run(*turn)

    def _next(self) -> tuple[Callable[[], T], asyncio.Future[T]] | None:
        try:
            return self._waiting.popleft()
        except IndexError:
            return None


def _run(work: Callable[[], T], result: asyncio.Future[T]) -> None:
    try:
        settle = partial(result.set_result, work())
    except BaseException as error:
        settle = partial(result.set_exception, error)
    result.get_loop().call_soon_threadsafe(lambda: result.cancelled() or settle())
