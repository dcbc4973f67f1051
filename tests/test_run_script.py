"""`./run` picks a Python that the packages exist for. The programs that it calls are stand-ins that note their use."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TOOLS = ("dirname", "cat", "cksum", "cut", "mkdir", "rm")


@pytest.fixture
def run(tmp_path):
    for name in ("run", "pyproject.toml"):
        shutil.copy(Path(__file__).parents[1] / name, tmp_path)
    (path := tmp_path / "bin").mkdir()
    for tool in TOOLS:
        (path / tool).symlink_to(shutil.which(tool))

    def program(file, body):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"#!/bin/sh\n{body}\n")
        file.chmod(0o755)

    def go(pythons, *, uv=False, system="Linux", machine="x86_64"):
        program(path / "uname", f'[ "$1" = -s ] && echo {system} || echo {machine}')
        program(path / "sw_vers", "echo 15.1")
        if uv:
            program(path / "uv", 'echo "uv $*" >&2; exit 1')
        for name, minor in pythons.items():
            check = f'exec {sys.executable} -Sc "import sys; sys.version_info = (3, {minor}, 0); $2"'
            program(path / name, f'[ "$1" = -c ] && {check}\necho "3.{minor} $*" >&2; exit 1')
        return subprocess.run([tmp_path / "run"], env={"PATH": str(path)}, capture_output=True, text=True).stderr

    return go


def test_a_python_that_is_too_new_is_passed_over(run):
    assert "3.12 -m venv" in run({"python3": 15, "python3.12": 12})


def test_it_says_so_where_there_is_none(run):
    assert "Python 3.11 to 3.14 was not found" in run({"python3": 15, "python": 10})


@pytest.mark.parametrize(
    ("system", "machine", "bound"), [("Linux", "aarch64", 15), ("Darwin", "arm64", 15), ("Darwin", "x86_64", 14)]
)
def test_uv_is_given_the_range(run, system, machine, bound):
    assert f"--python cpython>=3.11,<3.{bound} " in run({}, uv=True, system=system, machine=machine)


def test_an_environment_left_by_a_failed_install_is_made_again(run):
    assert "uv venv" in run({"../.venv/bin/python": 15}, uv=True)
