"""Starts a server, loads it, injects the faults and checks what is left."""

import os
import random
import subprocess
import sys
import threading
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.installation import CHECKOUT, Installation
from benchmarks.soak.checks import check_crowd, check_data, check_jobs
from benchmarks.soak.faults import MODEL_TIMEOUT, Faults
from benchmarks.soak.workload import MARK, Workload, letters
from tests.fixtures.chat_server import ChatServer


@dataclass
class Report:
    faults: dict[str, int] = field(default_factory=dict)
    slowest_recovery_seconds: dict[str, float] = field(default_factory=dict)
    slowest_503_seconds: float = 0
    replies: dict[str, int] = field(default_factory=dict)
    acknowledged_writes: int = 0
    erasures: int = 0
    jobs: dict[str, int] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def soak(folder: Path, faults: int, tenants: int, seed: int) -> Report:
    report, chance, model = Report(), random.Random(seed), ChatServer()
    variables = {"BASE_URL": model.url, "MODEL": "scripted", "TIMEOUT": str(MODEL_TIMEOUT)}
    with ExitStack() as stack:
        stack.callback(model.stop)
        installation = stack.enter_context(Installation(folder))
        node = installation.serve(**{f"MEMORYHUB_LLM_{name}": value for name, value in variables.items()})
        slugs = [f"tenant{letters(number)}" for number in range(tenants)]
        works = [Workload(slug, node.client(installation.ask("tenant", "create", slug)["api_key"])) for slug in slugs]
        _inject(Faults(node, model, chance), faults, works, report)
        _check(works, report)
        if installation.run("audit", "verify").returncode:
            report.problems.append("`audit verify` failed")
        logs = [node.log, *(installation.home / "logs").iterdir()]
        report.problems += [f"{log.name} holds users' text" for log in logs if MARK.search(log.read_text())]
    return report


def fuzz(examples: int) -> list[str]:
    """Schemathesis on every operation, through its test, whose server looks up and calls no made-up address."""
    command = [sys.executable, "-m", "pytest", "--quiet", "tests/memoryhub/api/test_schemathesis.py"]
    environment = os.environ | {"SCHEMATHESIS_EXAMPLES": str(examples)}
    failed = subprocess.run(command, cwd=CHECKOUT, env=environment, stdout=sys.stderr).returncode
    return ["schemathesis found a fault: see its output above"] if failed else []


def _inject(faults: Faults, count: int, works: list[Workload], report: Report) -> None:
    stop = threading.Event()
    threads = [thread for work in works for thread in work.threads(stop)]
    kinds, took = faults.kinds(), defaultdict(list)
    plan = (list(kinds) * count)[:count]
    if count > len(kinds):
        faults.chance.shuffle(plan)
    for thread in threads:
        thread.start()
    try:
        for kind in plan:
            time.sleep(faults.chance.uniform(0.5, 2))
            started = time.monotonic()
            kinds[kind]()
            took[kind].append(time.monotonic() - started)
    finally:
        stop.set()
    for thread in threads:
        thread.join()
    report.faults = {kind: len(times) for kind, times in took.items()}
    report.slowest_recovery_seconds = {kind: round(max(times), 1) for kind, times in took.items() if "kill" in kind}


def _check(works: list[Workload], report: Report) -> None:
    check_crowd(works[0])
    report.jobs = dict(sum((check_jobs(work) for work in works), Counter()))
    for work in works:
        check_data(work)
        report.problems += work.problems
        report.acknowledged_writes += sum(map(len, [*work.memories.values(), *work.messages.values()]))
        report.erasures += len(work.erased)
    report.replies = dict(sum((work.calls for work in works), Counter()))
    report.slowest_503_seconds = round(max(work.slowest_refusal for work in works), 2)
