"""One machine's share of an installation: the database made ready, then a web server, a worker or both."""

import logging
import shutil
import socket
import sys
import time
from contextlib import ExitStack, suppress

from django.conf import settings
from django.db import connections
from django.utils import timezone

from memories.privacy.purge_schedule import in_purge_window
from memories.providers.embedder import EmbedderUnavailable, fetch_model
from memories.providers.judges import JudgesUnavailable, fetch_judges
from memoryhub.backup.repair import catch_up_with_ledger
from memoryhub.runtime.address import Address
from memoryhub.runtime.errors import StartupError
from memoryhub.runtime.home import home_dir, home_subdir, serving_lock
from memoryhub.runtime.locks import file_lock
from memoryhub.runtime.log_files import rotate_logs
from memoryhub.runtime.migrations import prepare_database, setup_lock
from memoryhub.runtime.postgres import ensure_keeper, is_embedded, running_database
from memoryhub.runtime.presence import presence
from memoryhub.runtime.supervisor import Child, on_stop_signal, supervise
from memoryhub.runtime.welcome import create_first_tenant, is_first_start

logger = logging.getLogger(__name__)


def run_node(address: Address | None, processes: int = 1, *, worker: bool, welcome: bool = False) -> None:
    """Run until a signal says to stop. With no address there is no web server."""
    on_stop_signal(lambda *_: sys.exit(0))
    in_purge_window(timezone.now())  # a mistake in it is better told now than at night
    children = [Child("worker")] if worker else []
    with ExitStack() as held:
        if address:
            listener = held.enter_context(address.listen())
            address = Address(address.host, listener.getsockname()[1])  # port 0 has become a free one
            children += _web_children(listener, processes)
        held.enter_context(file_lock(serving_lock(), shared=True))
        held.enter_context(running_database())
        prepare_database()
        with setup_lock():
            catch_up_with_ledger()
        if address and welcome and is_first_start():
            _welcome(address)
        if presence(settings.SECRET_KEY).strangers:
            logger.warning("Another node has a different secret key: give them all the same MEMORYHUB_SECRET_KEY.")
        connections.close_all()
        supervise(children, _Watch(address).tick)


def _web_children(listener: socket.socket, count: int) -> list[Child]:
    variables = {}
    if count > 1:  # they add up their metrics through files
        folder = home_subdir("metrics") / f"{socket.gethostname()}-{listener.getsockname()[1]}"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        variables["PROMETHEUS_MULTIPROC_DIR"] = str(folder)
    return [Child("web", listener, **variables) for _ in range(count)]


def _welcome(address: Address) -> None:
    with suppress(EmbedderUnavailable):  # the web process tries again, and says what is wrong
        fetch_model()
    with suppress(JudgesUnavailable):  # so does the worker
        fetch_judges()
    if welcome := create_first_tenant(address.url):
        print(welcome, flush=True)


class _Watch:
    """Says when the web server is first ready, rotates the logs, and keeps the embedded database's keeper alive."""

    def __init__(self, address: Address | None) -> None:
        self._awaited = address
        self._chores_at = 0.0

    def tick(self) -> None:
        if self._awaited and self._awaited.is_ready():
            print(
                f"memoryhub is ready at {self._awaited.url} with its data in {home_dir()}. Ctrl-C stops it.", flush=True
            )
            self._awaited = None
        if time.monotonic() < self._chores_at:
            return
        self._chores_at = time.monotonic() + 1
        with suppress(OSError):  # a full disk must not stop the server
            rotate_logs()
        if is_embedded():
            try:
                ensure_keeper()
            except (StartupError, OSError) as error:
                logger.error("The database could not be restarted: %s", error)
