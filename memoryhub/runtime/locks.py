"""File locks between the processes of one machine. The kernel frees them when their holder dies, even by kill -9."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def file_lock(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[bool]:
    """Hold a lock on `path`. Yields whether it was had, which is always so with `wait`."""
    with path.open("a") as file:
        try:
            fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
            acquired = True
        except BlockingIOError:
            acquired = False
        yield acquired


def is_locked(path: Path) -> bool:
    with file_lock(path, wait=False) as acquired:
        return not acquired
