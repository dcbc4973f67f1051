"""What requests at and past each stated limit cost a server whose web process has a cap on its memory. Linux only."""

import json
import os
import resource
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import httpx

from benchmarks.installation import Installation

MEMORY_CAP = 1536 * 2**20
SECONDS_CAP = 120
BODY = 10 * 2**20
SENTENCES = "The depot in Leeds opens at nine. 仓库周三盘点。"

# A name, the path, the body, and whether it is within the limit.
Case = tuple[str, str, Any, bool]


def text(length: int) -> str:
    return (SENTENCES * (length // len(SENTENCES) + 1))[:length]


def nested(depth: int) -> Any:
    return json.loads('{"a":' * depth + "1" + "}" * depth)


def memory(**fields: Any) -> dict[str, Any]:
    return {"user_id": "ann", "content": "Keeps bees", **fields}


def cases() -> Iterator[Case]:
    write, talk = "/v1/memories", "/v1/sessions/s/messages"
    for over, within in ((0, True), (1, False)):
        query = {"user_id": "ann", "query": "depot"}
        yield "content of 32,000 characters", write, memory(content=text(32_000 + over)), within
        yield "metadata of 16 KB", write, memory(metadata={"a": "x" * (16_370 + 20 * over)}), within
        yield "metadata nested 64 deep", write, memory(metadata=nested(60 + 10 * over)), within
        yield "an id of 256 characters", write, memory(user_id="字" * (256 + over)), within
        items = [memory(content=f"Shelf {number} holds bolts") for number in range(1000 + over)]
        yield "a batch of 1,000", f"{write}/batch", {"items": items}, within
        yield "a query of 32,000 characters", f"{write}/retrieve", query | {"query": text(32_000 + over)}, within
        yield "50 recalls", f"{write}/retrieve/batch", {"items": [query | {"top_k": 100}] * (50 + over)}, within
        for name, count, length in (("500 messages", 500 + over, 200), ("a message of 1M characters", 1, 10**6 + over)):
            messages = [{"role": "user", "content": text(length)}] * count
            yield name, talk, {"user_id": "bo", "messages": messages}, within
    opening = b'{"user_id": "ann", "content": "x", "metadata": {"a": '
    yield "a body of 10 MB", write, b" " * (BODY - 100) + json.dumps(memory()).encode(), True
    yield "a body of 10 MB", write, b" " * (5 * BODY), False
    yield "10 MB of empty objects", write, opening + b"[" + b"{}," * (BODY // 3 - 50) + b"0]}}", False
    yield "10 MB of nesting", write, opening + b"[" * (BODY - 100), False
    yield "10 MB of batch items", f"{write}/batch", b'{"items": [' + b"{}," * (BODY // 3 - 50) + b"{}]}", False
    yield "10 MB of digits", write, opening + b"9" * (BODY - 100) + b"}}", False


def cost(pid: int) -> tuple[float, int]:
    """The process's processor seconds so far, and its greatest resident size in MB."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    peak = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")[2].split()[0]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(peak) // 1024


def main() -> None:
    failed = False
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as installation:
        node = installation.serve("--processes", "1")
        client = node.client(installation.ask("tenant", "create", "limits")["api_key"])
        client.timeout, client.headers["Content-Type"] = httpx.Timeout(SECONDS_CAP), "application/json"
        [web] = node.find("memoryhub.runtime.web")
        resource.prlimit(web, resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        for name, path, body, within in cases():
            before, _ = cost(web)
            status = client.post(path, content=body if isinstance(body, bytes) else json.dumps(body)).status_code
            after, peak = cost(web)
            right = status // 100 == (2 if within else 4)
            failed |= not right
            side, verdict = "at" if within else "past", "" if right else "  WRONG"
            print(f"{side:<5}{name:<32}{status}  {after - before:5.1f} s of CPU  peak {peak} MB{verdict}", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
