"""The embedded PostgreSQL's data folder: how it is made, who owns it, and how its server is started."""

import os
import pwd
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import IO, Any

from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.home import home_dir, home_subdir
from memoryhub.runtime.processes import die_with_parent
from memoryhub.runtime.programs import MAJOR_VERSION, open_to_others, programs_dir

NAME = "memoryhub"  # of both the role and the database
PORT = 5432  # only names the socket's file: nothing listens on TCP
SOCKET = f".s.PGSQL.{PORT}"
ACCOUNTS = ("memoryhub", "postgres", "nobody")

# Given on the command line, so that no configuration file can loosen them.
FIXED_SETTINGS = {
    "listen_addresses": "",
    "port": PORT,
    "unix_socket_directories": ".",
    # A recycled WAL segment keeps erased text until it happens to be overwritten.
    "wal_recycle": "off",
    # Errors and statements quote users' text. The "log" level ranks above "error", so neither is logged.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_parameter_max_length": 0,
}
# Written to postgresql.conf once, where an operator may tune them.
INITIAL_SETTINGS = {
    "max_connections": 200,
    "max_locks_per_transaction": 256,  # a backup locks every table of every tenant
    "shared_buffers": "256MB",
    "work_mem": "16MB",
    "random_page_cost": 1.1,
    "jit": "off",
    "log_checkpoints": "off",
    "timezone": "UTC",
    "log_timezone": "UTC",
    # Without it, a commit on a Mac stops at the drive's cache, which a power cut loses.
    **({"wal_sync_method": "fsync_writethrough"} if sys.platform == "darwin" else {}),
}
# Memory that a backend gives back after each recall would cost it hundreds of page faults in the next.
KEEP_FREED_MEMORY = f"glibc.malloc.mmap_threshold={2 * 2**20}:glibc.malloc.trim_threshold={8 * 2**20}"
UNSAFE_SETTINGS = {"fsync": "off", "synchronous_commit": "off", "full_page_writes": "off"}


class Cluster:
    """The files of this home's embedded PostgreSQL."""

    def __init__(self) -> None:
        locks = home_subdir("locks")
        self.data = home_dir() / "postgres"
        self.log = home_subdir("logs") / "postgres.log"
        self.users_lock = locks / "postgres-users"  # shared by every process that needs the server
        self.keeper_lock = locks / "postgres-keeper"  # held by the process that runs it
        self.start_lock = locks / "postgres-start"  # held while making the data folder or starting a keeper

    def programs(self) -> Path:
        """The programs of the major version that made the data folder, installed if missing."""
        version = self.data / "PG_VERSION"
        return programs_dir(version.read_text().strip() if version.exists() else MAJOR_VERSION)

    def create(self, *, durable: bool) -> None:
        """Make the data folder if there is none. It appears whole or not at all."""
        programs = self.programs()
        if self.data.exists():
            self._adopt()
            return
        draft = self.data.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        _give_to_account(draft)
        options = ["-U", NAME, "-A", "trust", "-E", "UTF8", "--locale=C", "--locale-provider=builtin"]
        options += ["--builtin-locale=C.UTF-8", *_flags(INITIAL_SETTINGS), *([] if durable else ["--no-sync"])]
        _run([programs / "initdb", *options], draft)
        _run(
            [programs / "postgres", "--single", "-c", "exit_on_error=on", "postgres"], draft, f"CREATE DATABASE {NAME}"
        )
        draft.rename(self.data)

    def start(self, *, durable: bool, log: IO[str]) -> subprocess.Popen[bytes]:
        """Start the server as a child that shuts down if this process dies."""
        self._forget_dead_server()
        return subprocess.Popen(
            [self.programs() / "postgres", *_flags(FIXED_SETTINGS | ({} if durable else UNSAFE_SETTINGS))],
            stdout=log,
            stderr=log,
            preexec_fn=lambda: die_with_parent(signal.SIGINT),
            **_as_owner(self.data),
        )

    def _adopt(self) -> None:
        """A home that was copied or unpacked loses the owner and mode that PostgreSQL insists on."""
        self.data.chmod(0o700)
        if self.data.stat().st_uid == 0:
            _give_to_account(self.data)

    def _forget_dead_server(self) -> None:
        """After a power cut another program may have the old server's process id, and PostgreSQL would not start."""
        pid_file = self.data / "postmaster.pid"
        if sys.platform != "linux" or not pid_file.exists():
            return
        pid = pid_file.read_text().partition("\n")[0]
        try:
            alive = Path(f"/proc/{pid}/cwd").samefile(self.data)
        except PermissionError:
            return
        except OSError:
            alive = False
        if not alive:
            pid_file.unlink(missing_ok=True)
            (self.data / f"{SOCKET}.lock").unlink(missing_ok=True)


def _flags(settings: dict[str, Any]) -> list[str]:
    return [part for name, value in settings.items() for part in ("-c", f"{name}={value}")]


def _give_to_account(folder: Path) -> None:
    """PostgreSQL refuses to run as root, so root's data folder belongs to an unprivileged account."""
    if os.geteuid() != 0:
        return
    known = {account.pw_name: account for account in pwd.getpwall()}
    account = next((known[name] for name in ACCOUNTS if name in known), None)
    if account is None:
        raise StartupError("PostgreSQL cannot run as root: add an account named memoryhub, or run as another user.")
    for path in (folder, *folder.rglob("*")):
        os.lchown(path, account.pw_uid, account.pw_gid)


def _as_owner(data: Path) -> dict[str, Any]:
    """The arguments of `subprocess` that run a PostgreSQL program on `data`, as that folder's owner."""
    environment = {"PGDATA": str(data), "PATH": os.defpath, "LC_ALL": "C", "GLIBC_TUNABLES": KEEP_FREED_MEMORY}
    arguments: dict[str, Any] = {"cwd": data, "env": environment}
    if os.geteuid() == 0:
        owner = data.stat()
        arguments |= {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}
        if not open_to_others(data.parent):
            if sys.platform != "linux":
                raise StartupError("On this system the embedded PostgreSQL can't run for root: run without sudo.")
            # The child enters the folder while still root. This name leads there without crossing the private home.
            environment["PGDATA"] = "/proc/self/cwd"
    return arguments


def _run(command: list[str | Path], data: Path, statements: str = "") -> None:
    result = subprocess.run(command, input=statements, capture_output=True, text=True, **_as_owner(data))
    if result.returncode:
        cause = result.stderr.strip().partition("\n")[0]
        raise StartupError(
            f"Could not create the database in {data.parent} ({cause}): "
            "set MEMORYHUB_HOME to a folder on a local disk with free space."
        )
