"""The installation's database: the one that DATABASE_URL names, or else an embedded PostgreSQL in the home."""

import hashlib
import os
import re
import stat
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import psycopg

from memoryhub.runtime.cluster import NAME, PORT, SOCKET, Cluster
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.home import home_dir
from memoryhub.runtime.locks import file_lock, is_locked
from memoryhub.runtime.processes import child_environment, module_command

MAX_SOCKET_PATH = 103  # bytes: macOS's limit, which is a little under Linux's
START_SECONDS = 30
RECOVERY_SECONDS = 600


def is_embedded() -> bool:
    return not os.environ.get("DATABASE_URL")


def database_url() -> str:
    """A libpq URL, whether or not the server is running."""
    return os.environ.get("DATABASE_URL") or f"postgresql://{NAME}@/{NAME}?host={quote(str(_socket_dir()))}&port={PORT}"


@contextmanager
def running_database(*, durable: bool = True) -> Iterator[str]:
    """Keep the database up for the block, and yield its URL.

    The embedded one is installed, made and started as needed, and stops when the last process that uses it is done.
    `durable=False` starts it with fsync off, for data that may be lost. An external one is left as it is.
    """
    if not is_embedded():
        yield database_url()
        return
    cluster = Cluster()
    try:
        with file_lock(cluster.users_lock, shared=True):
            ensure_keeper(durable=durable)
            _wait_until_ready(cluster, durable=durable)
            yield database_url()
    finally:
        _wait_for_stop(cluster)


def ensure_keeper(*, durable: bool = True) -> None:
    """Start the embedded database's keeper unless it is running. Call it inside `running_database`."""
    cluster = Cluster()
    _socket_dir()  # a cleaner of temporary files may have removed the link
    with file_lock(cluster.start_lock):
        if is_locked(cluster.keeper_lock):
            return
        cluster.create(durable=durable)
        with cluster.log.open("a") as log:
            keeper = subprocess.Popen(
                module_command("memoryhub.runtime.keeper", *([] if durable else ["--no-fsync"])),
                env=child_environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C must not stop the database before those who use it
            )
        threading.Thread(target=keeper.wait, daemon=True).start()
        while keeper.returncode is None and not is_locked(cluster.keeper_lock):
            time.sleep(0.01)
        if keeper.returncode is not None:
            raise _start_failure(cluster)


def client_program(name: str) -> Path:
    """The path of `pg_dump`, `pg_restore` or `psql` of the embedded PostgreSQL's version, installed if missing."""
    return Cluster().programs() / name


def _wait_until_ready(cluster: Cluster, *, durable: bool) -> None:
    started = time.monotonic()
    while True:
        try:
            psycopg.connect(database_url(), connect_timeout=5).close()
            return
        except psycopg.OperationalError as error:
            recovering = "the database system is" in str(error)
            if time.monotonic() - started > (RECOVERY_SECONDS if recovering else START_SECONDS):
                raise _start_failure(cluster) from error
        time.sleep(0.02)
        ensure_keeper(durable=durable)


def _start_failure(cluster: Cluster) -> StartupError:
    lines = cluster.log.read_text(errors="replace").splitlines() or ["it logged nothing"]
    cause = next((line for line in reversed(lines[-10:]) if re.search("FATAL|PANIC", line)), lines[-1])
    return StartupError(f"The embedded PostgreSQL did not start ({cause}): see {cluster.log}.")


def _wait_for_stop(cluster: Cluster) -> None:
    """If no one else uses the database, return only when it has stopped."""
    while is_locked(cluster.keeper_lock) and not is_locked(cluster.users_lock):
        time.sleep(0.02)
    with file_lock(cluster.users_lock, shared=True):  # the keeper holds it while it stops the server
        pass


def _socket_dir() -> Path:
    """The data folder, which holds the socket, or a short link to it when libpq could not take its path."""
    data = home_dir() / "postgres"
    if len(bytes(data / SOCKET)) <= MAX_SOCKET_PATH and re.fullmatch(r"[\w./-]+", str(data), re.ASCII):
        return data
    links = Path(f"/tmp/memoryhub-{os.geteuid()}")
    links.mkdir(mode=0o700, exist_ok=True)
    found = links.lstat()
    if found.st_uid != os.geteuid() or found.st_mode & 0o077 or not stat.S_ISDIR(found.st_mode):
        raise StartupError(f"{links} is not a private folder of yours: remove it, or use a shorter MEMORYHUB_HOME.")
    link = links / hashlib.sha256(bytes(data)).hexdigest()[:24]
    with suppress(FileExistsError):
        link.symlink_to(data)
    return link
