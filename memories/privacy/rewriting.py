"""Writing a table anew, without its deleted rows, so that only those who need that table notice."""

import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import DatabaseError, connection
from psycopg.errors import LockNotAvailable

from memories.privacy.purge_reach import query

LOCK_ATTEMPTS = 5
PAUSE_SECONDS = 0.5
TURN_AWAY_AFTER_SECONDS = 0.5
TURN_AWAY_EVERY_SECONDS = 0.05
# The copy is written to the WAL as well.
ROOM_IN_COPIES = 2

_TURN_AWAY = """
    WITH RECURSIVE waiting AS (
        SELECT pid, application_name, pg_blocking_pids(pid) AS blockers FROM pg_stat_activity
        WHERE wait_event_type = 'Lock'
    ), held_up (pid) AS (
        SELECT %s::integer UNION SELECT waiting.pid FROM waiting JOIN held_up ON held_up.pid = ANY(blockers)
    )
    SELECT pg_cancel_backend(pid) FROM waiting JOIN held_up USING (pid) WHERE application_name LIKE 'memoryhub web %%'
"""


def rewrite_table(table: str, patience: float) -> bool:
    """False if it stayed locked or there is no room. All who need it queue behind each wait of `patience` seconds."""
    query(f"SET lock_timeout = {round(patience * 1000)}")
    try:
        for _ in range(LOCK_ATTEMPTS):
            try:
                if not _has_room_for(table):
                    return False
                with _turning_requests_away():
                    query(f"VACUUM FULL {table}")
                return True
            except DatabaseError as error:
                if not isinstance(error.__cause__, LockNotAvailable):
                    return False
            time.sleep(PAUSE_SECONDS)
        return False
    finally:
        query("RESET lock_timeout")


def _has_room_for(table: str) -> bool:
    """A full disk would stop every tenant. Only the embedded database's disk can be seen from here."""
    folder = settings.MEMORYHUB_HOME / "postgres"
    size = query("SELECT pg_total_relation_size(%s)", [table])[0]
    return not folder.is_dir() or shutil.disk_usage(folder).free > ROOM_IN_COPIES * size


@contextmanager
def _turning_requests_away() -> Iterator[None]:
    """Requests that waited out a long copy would take every web thread. Cancelled, they get a 503 to try again."""
    done, (own_pid,) = threading.Event(), query("SELECT pg_backend_pid()")

    def watch() -> None:
        try:
            done.wait(TURN_AWAY_AFTER_SECONDS)
            while not done.is_set():
                query(_TURN_AWAY, [own_pid])
                done.wait(TURN_AWAY_EVERY_SECONDS)
        except DatabaseError:
            pass  # another role's requests can't be cancelled, and wait as they would have
        finally:
            connection.close()

    watcher = threading.Thread(target=watch, name="purge-watch", daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
