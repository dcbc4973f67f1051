"""The worker process, which runs the jobs. The supervisor starts it."""

import signal
import sys
import threading

import django

from memoryhub.runtime.processes import end_with_supervisor


def main() -> None:
    end_with_supervisor()
    django.setup()
    # A thread that embeds needs the interpreter's lock between texts, and its core is idle until it gets it.
    sys.setswitchinterval(0.0005)
    from memories.providers.judges import start_loading_judges
    from memoryhub.runtime.embedder_watch import watch_embedder
    from tenants.jobs.worker import run_worker

    threading.Thread(target=watch_embedder, name="embedder-watch", daemon=True).start()
    start_loading_judges()
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    run_worker(stop)


if __name__ == "__main__":
    main()
