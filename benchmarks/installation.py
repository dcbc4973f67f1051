"""A throw-away installation, driven from outside as an operator would: by commands, signals and HTTP on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx

CHECKOUT = Path(__file__).resolve().parents[1]
T = TypeVar("T")


def wait_until(condition: Callable[[], T], seconds: float = 90) -> T:
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} s")
        time.sleep(0.1)
    return found


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def descendants(root: int) -> dict[int, str]:
    """The command line of every live process under `root`, parents first."""
    listing = subprocess.check_output(["ps", "-ww", "-eo", "pid=,ppid=,stat=,args="], text=True, errors="replace")
    rows = [line.split(maxsplit=3) for line in listing.splitlines()]
    found: dict[int, str] = {}
    parents = {root}
    while level := {int(r[0]): r[3] for r in rows if int(r[1]) in parents and not r[2].startswith("Z")}:
        found |= level
        parents = set(level)
    return found


def still_running(pids: Any) -> set[int]:
    return set(pids) & set(descendants(0))


class Node:
    """A running `serve`, `web` or `worker`."""

    def __init__(self, process: subprocess.Popen[bytes], log: Path, port: int) -> None:
        self.process, self.log = process, log
        self.url = f"http://127.0.0.1:{port}"

    def output(self) -> str:
        return self.log.read_text()

    def is_ready(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(f"The server ended:\n{self.output()}")
        with suppress(httpx.TransportError):
            return httpx.get(f"{self.url}/readyz", trust_env=False, verify=False).status_code == 200
        return False

    def client(self, api_key: str) -> httpx.Client:
        headers = {"Authorization": f"Bearer {api_key}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=60, trust_env=False)

    def find(self, part: str) -> list[int]:
        """This node's own processes whose command line holds `part`, parents first."""
        return [pid for pid, command in descendants(self.process.pid).items() if part in command]

    def stop(self, signum: int = signal.SIGTERM) -> int:
        self.process.send_signal(signum)
        return self.process.wait(60)


class Installation:
    """Use it as a context manager, which stops every node that it started."""

    def __init__(self, folder: Path, **variables: str) -> None:
        self.folder, self.home = folder, folder / "home"
        folder.mkdir(parents=True, exist_ok=True)
        inherited = {
            name: value
            for name, value in os.environ.items()
            if name == "MEMORYHUB_CACHE" or not name.startswith(("MEMORYHUB_", "DATABASE_URL", "DJANGO_"))
        }
        self.environment = inherited | {"MEMORYHUB_HOME": str(self.home)} | variables
        self.nodes: list[Node] = []

    def __enter__(self) -> "Installation":
        return self

    def __exit__(self, *_: object) -> None:
        for node in self.nodes:
            node.process.terminate()
        for node in self.nodes:
            node.process.wait(60)

    def run(self, *arguments: str, **variables: str) -> subprocess.CompletedProcess[str]:
        command = [sys.executable, "-m", "memoryhub", *arguments]
        environment = self.environment | variables
        return subprocess.run(command, cwd=CHECKOUT, env=environment, capture_output=True, text=True, timeout=300)

    def ask(self, *arguments: str, **variables: str) -> Any:
        """Run a command with --json, and return what it printed."""
        result = self.run(*arguments, "--json", **variables)
        if result.returncode:
            raise RuntimeError(result.stderr)
        return json.loads(result.stdout)

    def start(self, role: str = "serve", *arguments: str, **variables: str) -> Node:
        port, log = free_port(), self.folder / f"{role}-{len(self.nodes)}.log"
        command = [sys.executable, "-m", "memoryhub", role, *arguments]
        command += [] if role == "worker" else ["--port", str(port)]
        with log.open("w") as file:
            process = subprocess.Popen(
                command, cwd=CHECKOUT, env=self.environment | variables, stdout=file, stderr=file
            )
        self.nodes.append(Node(process, log, port))
        return self.nodes[-1]

    def serve(self, *arguments: str, **variables: str) -> Node:
        node = self.start("serve", *arguments, **variables)
        wait_until(node.is_ready, 300)
        return node
