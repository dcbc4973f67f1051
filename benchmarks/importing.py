"""Peak memory of importing a large file, as a ratio to a file a tenth of its size.

python -m benchmarks.importing read --megabytes 500     every streaming format, read with no database
python -m benchmarks.importing store --megabytes 500    the import command, on a throw-away installation
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from benchmarks.installation import CHECKOUT, Installation

WORDS = (
    "garden",
    "invoice",
    "train",
    "budget",
    "kiln",
    "locker",
    "meeting",
    "recipe",
    "图书馆",
    "预算",
    "客户",
    "书法",
)
READ = (
    "import sys; from memories.transfer.reading import read_file; from memories.transfer.records import ReadOptions;"
    "print(sum(1 for _ in read_file(open(sys.argv[1], 'rb'), sys.argv[1], ReadOptions())))"
)


def sentence(number: int, words: int = 60) -> str:
    return f"Note {number}: " + " ".join(random.choices(WORDS, k=words))


def conversation(number: int, tool_output: int) -> str:
    """Ten turns, and a tool's output of the given length, which is parsed but not imported."""
    turns = [(("user", "assistant")[turn % 2], sentence(number)) for turn in range(10)] + [("tool", "x" * tool_output)]
    mapping = {
        f"{number}-{at}": {
            "parent": f"{number}-{at - 1}",
            "message": {"author": {"role": role}, "content": {"parts": [text]}},
        }
        for at, (role, text) in enumerate(turns)
    }
    item = {"id": str(number), "create_time": 1.7e9 + number, "current_node": f"{number}-10", "mapping": mapping}
    return json.dumps(item, ensure_ascii=False)


def memory(number: int) -> str:
    return json.dumps(
        {"id": str(number), "memory": sentence(number), "user_id": f"u{number % 500}"}, ensure_ascii=False
    )


Shape = tuple[str, Callable[[int], str], str, str]
SHAPES: dict[str, Shape] = {
    "conversations.json": ("[", lambda number: conversation(number, 0), ",", "]"),
    "mem0.json": ('{"results": [', memory, ",", "]}"),
    "memories.jsonl": ("", memory, "\n", ""),
    "memories.csv": ("user_id,content,date\n", lambda n: f"u{n % 500},{sentence(n)},2024-03-21", "\n", ""),
}


def write(path: Path, shape: Shape, megabytes: float) -> Path:
    opening, item, between, closing = shape
    with path.open("wb") as file:
        file.write((opening + item(0)).encode())
        number = 0
        while file.tell() < megabytes * 1e6:
            number += 1
            file.write((between + item(number)).encode())
        file.write(closing.encode())
    return path


def measure(arguments: list[str], environment: Mapping[str, str] | None = None) -> tuple[float, float, str]:
    """The process's peak resident memory in MB, its seconds, and what it printed."""
    started = time.monotonic()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=CHECKOUT, env=environment, stdout=subprocess.PIPE
    ) as process:
        printed = process.stdout.read().decode() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("The import failed.")
    return usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), time.monotonic() - started, printed.strip()


def report(name: str, small: tuple[float, float, str], large: tuple[float, float, str]) -> None:
    print(
        f"{name}: {small[0]:.0f} MB, then {large[0]:.0f} MB, ratio {large[0] / small[0]:.2f}; "
        f"{large[1]:.0f} s; {large[2]}",
        flush=True,
    )


def read(folder: Path, megabytes: float) -> None:
    for name, shape in SHAPES.items():
        report(
            name,
            *(measure(["-c", READ, str(write(folder / name, shape, size))]) for size in (megabytes / 10, megabytes)),
        )
        (folder / name).unlink()


def store(folder: Path, megabytes: float, tool_output: int) -> None:
    runs = []
    with Installation(folder) as installation:
        for slug, size in (("small", megabytes / 10), ("large", megabytes)):
            file = write(folder / "conversations.json", ("[", lambda n: conversation(n, tool_output), ",", "]"), size)
            installation.ask("tenant", "create", slug)
            command = ["-m", "memoryhub", "import", str(file), "--tenant", slug, "--user-id", "ann"]
            runs.append(measure(command, installation.environment))
    report("import", *runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["read", "store"])
    parser.add_argument("--megabytes", type=float, default=500)
    parser.add_argument("--tool-output", type=int, default=1_000_000, help="characters in each stored conversation")
    options = parser.parse_args()
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        if options.what == "read":
            read(Path(folder), options.megabytes)
        else:
            store(Path(folder), options.megabytes, options.tool_output)


if __name__ == "__main__":
    main()
