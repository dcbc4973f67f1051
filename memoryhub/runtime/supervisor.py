"""Runs the web server and the worker as children, restarts what dies, and stops them all together."""

import logging
import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from memoryhub.runtime.processes import child_environment, module_command

logger = logging.getLogger(__name__)

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
TICK_SECONDS = 0.1
STOP_SECONDS = 6
STEADY_SECONDS = 5  # a child that lived this long is restarted at once
LONGEST_PAUSE = 5


class Child:
    """One role's process, and the process group in which it keeps its own children."""

    def __init__(self, role: str, listener: socket.socket | None = None, **variables: str) -> None:
        self.role = role
        self._descriptors = [listener.fileno()] if listener else []
        self._environment = child_environment(MEMORYHUB_ROLE=role, **variables)
        self._command = module_command(f"memoryhub.runtime.{role}", *map(str, self._descriptors))
        self._process: subprocess.Popen[bytes] | None = None
        self._started = self._start_at = self._pause = 0.0

    def keep_running(self) -> None:
        now = time.monotonic()
        if self._process and (code := self._process.poll()) is not None:
            self.kill()
            self._pause = 0 if now - self._started > STEADY_SECONDS else min(self._pause * 2 or 0.25, LONGEST_PAUSE)
            self._start_at = now + self._pause
            logger.warning("The %s process ended with code %s; starting it again.", self.role, code)
        if self._process is None and now >= self._start_at:
            # The child watches its end of the pipe, which closes if this process is killed.
            self._process = subprocess.Popen(
                self._command,
                env=self._environment,
                stdin=subprocess.PIPE,
                start_new_session=True,
                pass_fds=self._descriptors,
            )
            self._started = now

    def ask_to_stop(self) -> None:
        if self._process:
            self._process.terminate()

    def kill(self, grace: float = 0) -> None:
        """End the child and whatever it left behind, after giving it `grace` seconds to end by itself."""
        if self._process is None:
            return
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(grace)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.communicate()
        self._process = None


def on_stop_signal(handler: Callable[..., object]) -> None:
    for signum in STOP_SIGNALS:
        if signum != signal.SIGHUP or signal.getsignal(signum) != signal.SIG_IGN:  # as under nohup
            signal.signal(signum, handler)


def supervise(children: Sequence[Child], each_tick: Callable[[], None]) -> None:
    """Keep the children running until a signal says to stop."""
    received: list[int] = []
    on_stop_signal(lambda signum, _: received.append(signum))
    try:
        while not received:
            for child in children:
                child.keep_running()
            each_tick()
            time.sleep(TICK_SECONDS)
    finally:
        deadline = time.monotonic() + STOP_SECONDS
        for child in children:
            child.ask_to_stop()
        for child in children:
            child.kill(grace=max(deadline - time.monotonic(), 0))
