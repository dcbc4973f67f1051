"""Whether anything is lost, doubled or leaked while processes are killed and the chat model misbehaves.

It uses a throw-away home on loopback, and stops by itself.
"""

import argparse
import json
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from benchmarks.soak.run import fuzz, soak

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--faults", type=int, default=56)
parser.add_argument("--tenants", type=int, default=3)
parser.add_argument("--examples", type=int, default=200, help="schemathesis's for each operation; 0 leaves it out")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--keep", type=Path, help="a new folder in which to keep the home and the logs")
options = parser.parse_args()

with tempfile.TemporaryDirectory() as folder:
    report = soak(options.keep or Path(folder), options.faults, options.tenants, options.seed)
report.problems += fuzz(options.examples) if options.examples else []
print(json.dumps(asdict(report), indent=2))
sys.exit(bool(report.problems))
