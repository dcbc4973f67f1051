"""A simulated year of one busy user under each kind of upkeep, and how upkeep's cost grows with the store."""

import argparse
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import django

from benchmarks.harness.report import say, show
from benchmarks.year.life import generate
from memoryhub.runtime.postgres import running_database

CHANGED = 50


def main() -> None:
    parser = argparse.ArgumentParser(prog="memoryhub bench year", description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--languages", nargs="*", choices=["en", "zh"], default=["en", "zh"])
    parser.add_argument("--stores", nargs="*", type=int, default=[500, 5000], help="the sizes at which to measure cost")
    parser.add_argument("--json", action="store_true", help="print JSON")
    options = parser.parse_args()
    with _database():
        figures = _measure(options.seed, options.languages, sorted(options.stores))
    show(figures, options.json)


def _measure(seed: int, languages: list[str], stores: list[int]) -> dict[str, Any]:
    from audit.actor import COMMAND
    from benchmarks.year.living import cost_of_changes, live
    from tenants.policies import change_policies
    from tenants.provision import create_tenant
    from tenants.scope import tenant_scope

    figures: dict[str, Any] = {}
    for language in languages:
        life, year = generate(seed, language), figures.setdefault(language, {})
        for way in ("without", "with", "thinning"):
            say(f"Living the year in {language}, {way} upkeep")
            with tenant_scope(create_tenant(COMMAND, f"{language}-{way}")):
                change_policies(COMMAND, {"upkeep": {"thin": way == "thinning"}})
                year[way] = live(life, with_upkeep=way != "without")
            year[way]["active_ratio"] = round(year[way]["active"] / year["without"]["active"], 3)
    with tenant_scope(create_tenant(COMMAND, "cost")):
        say("Measuring the cost of a run")
        figures[f"run after {CHANGED} writes"] = {f"{size} stored": cost_of_changes(size, CHANGED) for size in stores}
    return figures


@contextmanager
def _database() -> Iterator[None]:
    """A throw-away database with no server or worker beside it, since they would keep the real time."""
    with tempfile.TemporaryDirectory(prefix="memoryhub-bench-") as folder:
        Path(folder).chmod(0o711)  # run as root, PostgreSQL drops to a user who must reach its files
        for name in [name for name in os.environ if name.startswith(("MEMORYHUB_", "DATABASE_URL"))]:
            if name != "MEMORYHUB_CACHE":
                del os.environ[name]
        os.environ.update(MEMORYHUB_HOME=f"{folder}/home", DJANGO_SETTINGS_MODULE="memoryhub.settings")
        django.setup()
        from memories.providers.embedder import get_embedder
        from memories.recall import flush_recalls
        from memoryhub.runtime.migrations import migrate

        with running_database(durable=False):
            migrate()
            get_embedder(wait=True)
            yield
            flush_recalls()
            django.db.connections.close_all()


if __name__ == "__main__":
    main()
