"""Loads every module in `fixtures`. pytest-django has set Django up by now, with `tests.settings`."""

import gc
from pathlib import Path

from hypothesis import HealthCheck, settings

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

pytest_plugins = [f"tests.fixtures.{path.stem}" for path in sorted(Path(__file__).parent.glob("fixtures/[!_]*.py"))]


def pytest_collection_finish():
    """As in the web process: the collector need not walk every imported module again and again."""
    gc.freeze()
    gc.set_threshold(10_000)
