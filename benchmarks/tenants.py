"""How long it takes to create a tenant over HTTP, for the first few and once there are hundreds."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from benchmarks.installation import Installation

SAMPLE = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tenants", type=int, default=500)
    count = parser.parse_args().tenants
    with tempfile.TemporaryDirectory() as folder, Installation(Path(folder)) as installation:
        Path(folder).chmod(0o755)
        node = installation.serve("--processes", "1")
        operator = node.client(installation.ask("key", "create", "--operator")["api_key"])
        seconds = []
        for number in range(count):
            started = time.perf_counter()
            operator.post("/v1/tenants", json={"slug": f"customer-{number}"}).raise_for_status()
            seconds.append(time.perf_counter() - started)
    first, last = statistics.median(seconds[:SAMPLE]), statistics.median(seconds[-SAMPLE:])
    print(f"Median of the first {SAMPLE}: {first * 1000:.0f} ms")
    print(f"Median of the last {SAMPLE} of {count}: {last * 1000:.0f} ms, {last / first:.2f} times as long")
    print(f"Slowest: {max(seconds) * 1000:.0f} ms")


if __name__ == "__main__":
    main()
