"""Work that is done in a process of its own, which takes the memory that it needed away when it ends."""

import os
import subprocess
import sys
import threading
from collections.abc import Callable

NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}


def run_module(module: str, *arguments: str) -> str:
    """Run a module that calls `run_for_parent`, and wait for it. Gives the cause to tell, should it have failed."""
    command, pipe = [sys.executable, "-P", "-m", module, *arguments], subprocess.PIPE
    environment = os.environ | NO_TELEMETRY | {"PYTHONPATH": os.pathsep.join(sys.path)}
    with subprocess.Popen(command, env=environment, stdin=pipe, stdout=pipe, text=True) as child:
        cause = child.stdout.read().strip() if child.stdout else ""
        child.wait()
    return cause or f"preparing it ended with exit code {child.returncode}"


def run_for_parent(work: Callable[[], None]) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        work()
    except KeyboardInterrupt:
        sys.exit(1)
    except Exception as error:
        print(str(error).strip().partition("\n")[0] or type(error).__name__)
        sys.exit(1)


def _exit_with_parent() -> None:
    os.read(0, 1)  # the parent holds the other end open, and never writes
    os._exit(1)
