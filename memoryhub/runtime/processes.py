"""Helpers for starting child processes that do not outlive their parent."""

import ctypes
import os
import signal
import sys
import threading
from pathlib import Path

PR_SET_PDEATHSIG = 1
CHECKOUT = Path(__file__).resolve().parents[2]  # or site-packages, if memoryhub is installed


def die_with_parent(signum: signal.Signals) -> None:
    """Have the kernel send this process `signum` when its parent dies. Only Linux can."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, int(signum))


def module_command(module: str, *arguments: str) -> list[str]:
    """The command that runs one of our modules. -P keeps the current folder's files from shadowing ours."""
    return [sys.executable, "-P", "-m", module, *arguments]


def child_environment(**extra: str) -> dict[str, str]:
    """This process's environment, in which a child imports the same copy of memoryhub."""
    if CHECKOUT.name != "site-packages":
        extra["PYTHONPATH"] = os.pathsep.join(filter(None, [str(CHECKOUT), os.environ.get("PYTHONPATH")]))
    return os.environ | extra


def end_with_supervisor() -> None:
    """Kill this process and its children when the supervisor's end of standard input closes."""

    def watch() -> None:
        os.read(0, 1)
        os.killpg(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, name="supervisor-watch", daemon=True).start()
