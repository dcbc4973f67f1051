"""Points Django at a throw-away home, and loads every module in `fixtures`."""

import atexit
import gc
import os
import shutil
import tempfile
from pathlib import Path

import django
from hypothesis import HealthCheck, settings

HOME = tempfile.mkdtemp(prefix="memoryhub-test-")
atexit.register(shutil.rmtree, HOME, ignore_errors=True)

# Tests never touch a developer's own installation, database or models.
for name in [name for name in os.environ if name.startswith("MEMORYHUB_") and name != "MEMORYHUB_CACHE"]:
    del os.environ[name]
os.environ.pop("DATABASE_URL", None)
os.environ.update(
    MEMORYHUB_HOME=HOME,
    DJANGO_SETTINGS_MODULE="memoryhub.settings",
    # Playwright's sync API keeps an event loop on the tests' thread.
    DJANGO_ALLOW_ASYNC_UNSAFE="true",
    MEM0_TELEMETRY="False",
    MEM0_DIR=f"{HOME}/mem0",
)
django.setup()

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

pytest_plugins = [f"tests.fixtures.{path.stem}" for path in sorted(Path(__file__).parent.glob("fixtures/[!_]*.py"))]


def pytest_collection_finish():
    """As in the web process: the collector need not walk every imported module again and again."""
    gc.freeze()
    gc.set_threshold(10_000)
