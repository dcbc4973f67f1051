"""Keeps a worker trying for its embedder, and as soon as it has one, starts on what that has not embedded."""

import logging
import time

from django.db import connection

from memories.providers.embedder import embedder_status
from memories.recall.jobs import to_embed
from tenants.jobs import enqueue
from tenants.scope import for_each_tenant

logger = logging.getLogger(__name__)

LOOK_SECONDS = 2


def watch_embedder() -> None:
    caught_up = False
    while True:
        if embedder_status().state != "ready":
            caught_up = False
        elif not caught_up:
            caught_up = start_backlogs()
        time.sleep(LOOK_SECONDS)


def start_backlogs() -> bool:
    try:
        for_each_tenant(lambda: enqueue("embed", once=True) if to_embed().exists() else None)
    except Exception:
        logger.exception("The embedding backlog could not be queued")
        return False
    finally:
        connection.close()
    return True
