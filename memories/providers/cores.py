"""How many cores this process can keep busy."""

import math
import os
from contextlib import suppress
from pathlib import Path

# A container's share of the processor, as microseconds of work and the period that they are allowed in.
QUOTA = Path("/sys/fs/cgroup/cpu.max")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # there is no such file, or it says "max"
        work, period = map(int, QUOTA.read_text().split())
        cores = min(cores, math.ceil(work / period))
    return cores
