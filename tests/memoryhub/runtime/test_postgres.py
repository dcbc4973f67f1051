"""The embedded database, as separate processes share it."""

import os
import signal
import subprocess
import sys

import psycopg
import pytest

from benchmarks.installation import CHECKOUT, Installation, descendants, still_running, wait_until

pytestmark = pytest.mark.slow

HOLD_THE_DATABASE = """
from memoryhub.runtime.postgres import running_database
with running_database(durable=False) as url:
    print(url, flush=True)
    input()
"""


@pytest.fixture
def use_database(tmp_path):
    """Starts a process that uses the database of a private home with an awkward path, until told to leave."""
    home = Installation(tmp_path / ("深 ,'" + "x" * 150))
    users = []

    def start():
        command, pipe = [sys.executable, "-c", HOLD_THE_DATABASE], subprocess.PIPE
        users.append(subprocess.Popen(command, cwd=CHECKOUT, env=home.environment, stdin=pipe, stdout=pipe, text=True))
        return users[-1]

    start.home = home.home
    yield start
    for user in users:
        user.kill()
        user.wait()


def answers(url):
    try:
        psycopg.connect(url).close()
    except psycopg.OperationalError:
        return False
    return True


def test_two_that_start_at_once_share_it_and_the_last_one_out_stops_it(use_database):
    first, second = use_database(), use_database()
    url = first.stdout.readline().strip()
    assert second.stdout.readline().strip() == url

    first.communicate("\n")
    assert answers(url)
    second.communicate("\n")
    wait_until(lambda: not answers(url))
    assert (first.returncode, second.returncode) == (0, 0)


def test_it_comes_back_after_a_kill_logs_no_text_and_ends_with_its_killed_user(use_database):
    user = use_database()
    url = user.stdout.readline().strip()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CREATE TABLE notes AS SELECT 'kept' AS note")
        connection.execute("CHECKPOINT")
        with pytest.raises(psycopg.DataError):
            connection.execute("SELECT 'ZEBRA-5521'::uuid")

    server = next(pid for pid, command in descendants(user.pid).items() if "bin/postgres" in command)
    os.kill(server, signal.SIGKILL)
    wait_until(lambda: not still_running([server]) and answers(url))
    with psycopg.connect(url) as connection:
        assert connection.execute("SELECT note FROM notes").fetchall() == [("kept",)]
    assert "ZEBRA" not in (use_database.home / "logs" / "postgres.log").read_text()

    left = descendants(user.pid)
    user.kill()
    wait_until(lambda: not still_running(left))
