"""Keeps a worker trying for its embedder, and starts on the backlog as soon as it is back."""

import logging
import threading
import time

from django.db import connection

from memories.providers.embedder import embedder_status
from memories.recall.jobs import backlog
from tenants.jobs import enqueue
from tenants.models import Tenant
from tenants.scope import tenant_scope

logger = logging.getLogger(__name__)

LOOK_SECONDS = 2


def watch_embedder() -> None:
    threading.Thread(target=_watch, name="embedder-watch", daemon=True).start()


def _watch() -> None:
    caught_up = False
    while True:
        if embedder_status().state != "ready":
            caught_up = False
        elif not caught_up:
            caught_up = _start_backlogs()
        time.sleep(LOOK_SECONDS)


def _start_backlogs() -> bool:
    try:
        for tenant in Tenant.objects.all():
            with tenant_scope(tenant):
                if backlog().exists():
                    enqueue("embed", once=True)
    except Exception:
        logger.exception("The embedding backlog could not be queued")
        return False
    finally:
        connection.close()
    return True
