"""The worker: a django-q2 cluster, with this process as its guard. The supervisor starts it."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import uuid
from typing import Any

import django
from django.db import connections
from django_q.cluster import Sentinel
from django_q.monitor import monitor
from django_q.signals import post_spawn

from memoryhub.runtime.processes import end_with_supervisor

logger = logging.getLogger("memoryhub.runtime.worker")


class Guard(Sentinel):
    def spawn_monitor(self) -> multiprocessing.Process:
        return self.spawn_process(_monitor, self.result_queue, self.broker)

    def reincarnate(self, process: multiprocessing.Process) -> None:
        """A process that was killed may hold the lock of a queue that its successor needs, so start everything anew."""
        if process.exitcode is None or process.exitcode < 0:
            os._exit(1)
        super().reincarnate(process)


def _monitor(*arguments: Any) -> None:
    """django-q2's monitor dies of a lost connection, and prints the exception's text. Carry on instead."""
    while True:
        try:
            monitor(*arguments)
            return
        except Exception:
            logger.exception("A task could not be acknowledged; it will be delivered again")
            connections.close_all()


def main() -> None:
    end_with_supervisor()
    django.setup()
    # A thread that embeds needs the interpreter's lock between texts, and its core is idle until it gets it.
    sys.setswitchinterval(0.0005)
    from memoryhub.runtime.embedder_watch import watch_embedder

    post_spawn.connect(watch_embedder)  # the model is loaded after the fork
    stop = threading.Event()
    guard = Guard(stop, threading.Event(), uuid.uuid4(), start=False)
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    # On a thread, since the handler may interrupt this one while it holds the event's lock.
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=stop.set).start())
    guard.start()


if __name__ == "__main__":
    main()
