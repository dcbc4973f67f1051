import pytest

from benchmarks.soak.run import soak

pytestmark = pytest.mark.slow


def test_each_kind_of_fault_once(tmp_path):
    report = soak(tmp_path, faults=7, tenants=2, seed=1)

    assert report.problems == []
    assert len(report.faults) == 7
    assert report.erasures
    assert report.replies["503"]
