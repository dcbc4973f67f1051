"""The process that runs the embedded PostgreSQL for as long as anyone needs it, and restarts it if it dies.

A server and any number of commands share one database, and any of them may end first, or be killed. So none of them
owns it: each holds a shared lock, and the keeper stops the database when it can take that lock for itself.
"""

import signal
import sys
import time
from contextlib import ExitStack

from memoryhub.runtime.cluster import Cluster
from memoryhub.runtime.locks import file_lock

POLL_SECONDS = 0.05
RESTART_SECONDS = 0.5


def keep(cluster: Cluster, *, durable: bool) -> None:
    with ExitStack() as alive:
        alive.enter_context(file_lock(cluster.keeper_lock))
        server = cluster.start(durable=durable, log=sys.stderr)
        started = time.monotonic()
        while True:
            with file_lock(cluster.users_lock, wait=False) as unused:
                if unused:
                    server.send_signal(signal.SIGINT)  # PostgreSQL's fast shutdown
                    server.wait()
                    alive.close()  # before the next user gets in, or it would count on this keeper
                    return
            # Straight after a kill, the old server's children still hold its memory and a start fails: try again.
            if server.poll() is not None and time.monotonic() - started > RESTART_SECONDS:
                server = cluster.start(durable=durable, log=sys.stderr)
                started = time.monotonic()
            time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    keep(Cluster(), durable="--no-fsync" not in sys.argv)
