import os

import pytest

from memories.providers import cores


@pytest.mark.parametrize(("quota", "usable"), [("max 100000", 8), ("50000 100000", 1), ("250000 100000", 3), (None, 8)])
def test_a_containers_quota_bounds_the_cores(monkeypatch, tmp_path, quota, usable):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)))
    monkeypatch.setattr(cores, "QUOTA", tmp_path / "cpu.max")
    if quota:
        cores.QUOTA.write_text(f"{quota}\n")
    assert cores.usable_cores() == usable
