"""Loads every module in `fixtures`. pytest-django has set Django up by now, with `tests.settings`."""

import gc
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from memories.providers.cores import usable_cores

settings.register_profile("seeded", derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

pytest.register_assert_rewrite("tests.fixtures")
pytest_plugins = [f"tests.fixtures.{path.stem}" for path in sorted(Path(__file__).parent.glob("fixtures/[!_]*.py"))]


# Of the tests that need the database, the quick run takes these: writing, listing, recalling and queueing.
QUICK = (
    "tests/memories/conversations/test_state.py",
    "tests/memories/recall/test_retrieve.py",
    "tests/memoryhub/api/test_lists.py",
    "tests/memoryhub/api/test_memories.py",
    "tests/tenants/test_policies.py",
    "tests/tenants/test_scope_path.py",
)


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """The files that start processes go first, so that no worker is left alone with one at the end.

    pytest-django would put them last, as it does whatever has no `db` fixture.
    """
    longest = {item.path for item in items if item.get_closest_marker("slow") or "installation" in item.fixturenames}
    for item in items:
        needs = set(item.fixturenames)
        if "installation" in needs or ("database" in needs and not item.nodeid.startswith(QUICK)):
            item.add_marker("slow")
    yield
    items.sort(key=lambda item: (item.path not in longest, item.path))


def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests wait: for a server, a lease or a time-out."""
    return usable_cores() + 1


def pytest_collection_finish():
    """As in the web process: the collector need not walk every imported module again and again."""
    gc.freeze()
    gc.set_threshold(50_000)
