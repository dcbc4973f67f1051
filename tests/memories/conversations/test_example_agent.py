"""The example agent of the docs, run as a reader would run it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fixtures.api import run_jobs

pytestmark = pytest.mark.slow

EXAMPLE = Path(__file__).parents[3] / "docs" / "examples" / "chat_agent.py"


def test_it_remembers_from_one_run_to_the_next(api, server, chat_server):
    def run(said, **variables):
        environment = os.environ | {"MEMORYHUB_URL": server, "MEMORYHUB_API_KEY": api.key, **variables}
        done = subprocess.run(
            [sys.executable, EXAMPLE, "alice"], input=said, env=environment, capture_output=True, text=True, check=True
        )
        run_jobs()
        return done.stdout

    assert "| I am allergic to peanuts." in run("I am allergic to peanuts.\n")
    chat_server.reply("Not satay, then.")
    assert "Not satay, then." in run("What am I allergic to?\n", CHAT_BASE_URL=chat_server.url, CHAT_MODEL="scripted")
    assert chat_server.requests[0].prompt.count("allergic to peanuts") == 1
