"""The log files in the home. Every process appends to them, and the supervisor keeps them from filling the disk."""

import shutil
from pathlib import Path

from memoryhub.runtime.home import home_subdir

MAX_BYTES = 20 * 1024 * 1024


def log_file() -> Path:
    return home_subdir("logs") / "memoryhub.log"


def rotate_logs() -> None:
    """Keep one earlier part of each. It is copied and cut, not renamed, since its writers keep it open."""
    for log in home_subdir("logs").glob("*.log"):
        if log.stat().st_size > MAX_BYTES:
            shutil.copyfile(log, f"{log}.1")
            log.write_bytes(b"")
