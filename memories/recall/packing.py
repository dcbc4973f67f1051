"""Has audiences packed from a thread of its own, once recalls have found enough of their entries loose."""

import logging
import threading
import time
from uuid import UUID

from django.db import connection

from memories.store import blocks
from memories.store.blocks import Space, pack
from tenants.models import Tenant
from tenants.scope import current_tenant, tenant_scope

logger = logging.getLogger(__name__)

# The recall that asks goes first, and so does any write that follows close behind it.
DELAY_SECONDS = 0.05
# An audience that is left out is asked for again by its next recall.
MOST_WAITING = 1000
# A few loose entries cost each recall one more statement. Packing them pays once they have stopped changing.
SETTLED_AFTER = 10

_waiting: dict[tuple[Tenant, UUID], Space] = {}
# By audience: how many loose vectors it had, and for how many recalls in a row.
_seen: dict[tuple[Tenant, UUID], tuple[int, int]] = {}
_wake, _packing, _started = threading.Event(), threading.Lock(), threading.Lock()


def note_loose(audience_id: UUID, size: int, space: Space) -> None:
    """A recall found this many of the audience's vectors outside blocks."""
    key = current_tenant(), audience_id
    before, times = _seen.pop(key, (size, 0))
    times = times + 1 if size == before else 1
    if size >= blocks.PACK_FROM or times >= SETTLED_AFTER:
        _pack_soon(key, space)
        return
    if len(_seen) >= MOST_WAITING:
        _seen.clear()
    _seen[key] = size, times


def _pack_soon(key: tuple[Tenant, UUID], space: Space) -> None:
    if len(_waiting) < MOST_WAITING:
        _waiting[key] = space
    if _started.acquire(blocking=False):
        threading.Thread(target=_keep_packing, name="packing", daemon=True).start()
    _wake.set()


def pack_waiting() -> None:
    """Pack what is waiting, now."""
    with _packing:
        for tenant, audience_id in list(_waiting):
            try:
                with tenant_scope(tenant):
                    pack(audience_id, _waiting[tenant, audience_id])
            except Exception as error:
                logger.info("An audience stays unpacked for now: %s", type(error).__name__)
            finally:
                del _waiting[tenant, audience_id]


def _keep_packing() -> None:
    while _wake.wait():
        time.sleep(DELAY_SECONDS)
        _wake.clear()
        pack_waiting()
        connection.close()
