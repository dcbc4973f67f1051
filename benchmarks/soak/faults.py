"""The faults. Each returns when the server is whole again, and raises TimeoutError if it never is."""

import os
import random
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from benchmarks.installation import Node, still_running, wait_until
from tests.fixtures.chat_server import ChatServer

MODEL_FAULT_SECONDS = 1.5
MODEL_TIMEOUT = 2
NONSENSE = ("As a language model, I", '{"memories": [{"content": ', "[]", '{"memories": 7}', "")


class Faults:
    def __init__(self, node: Node, model: ChatServer, chance: random.Random) -> None:
        self.node, self.model, self.chance = node, model, chance
        self.mend_model()

    def kinds(self) -> dict[str, Callable[[], None]]:
        return {
            "kill worker": partial(self.kill, "memoryhub.runtime.worker"),
            "kill web": partial(self.kill, "memoryhub.runtime.web"),
            "kill PostgreSQL": partial(self.kill, "bin/postgres"),
            "kill PostgreSQL's keeper": partial(self.kill, "memoryhub.runtime.keeper"),
            "model hangs": partial(self.upset_model, delay=MODEL_TIMEOUT * 5),
            "model fails": partial(self.upset_model, status=500),
            "model talks nonsense": lambda: self.upset_model(self.chance.choice(NONSENSE)),
        }

    def kill(self, name: str) -> None:
        victim = wait_until(lambda: self.node.find(name))[0]
        with suppress(ProcessLookupError):
            os.kill(victim, signal.SIGKILL)
        wait_until(lambda: not still_running([victim]) and self.node.find(name) and self.node.is_ready())

    def upset_model(self, content: str | None = None, **options: float) -> None:
        self.model.clear()
        self.model.reply(content, always=True, **options)
        time.sleep(MODEL_FAULT_SECONDS)
        self.mend_model()

    def mend_model(self) -> None:
        self.model.clear()
        self.model.reply({"memories": [], "goal": [{"text": "Talk about parrots"}]}, always=True)
