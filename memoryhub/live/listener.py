"""One LISTEN connection for each server process, shared by its sockets and held only while one is open."""

import asyncio
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import psycopg
from django.db import connection

from audit.chain import CHANNEL

logger = logging.getLogger(__name__)
RECONNECT_SECONDS = 1


@dataclass(eq=False)
class Subscription:
    """`stirred` is set when there may be something new. Events are then read from the log, so none is missed."""

    schema: str
    stirred: asyncio.Event = field(default_factory=asyncio.Event)
    job_ids: set[str] = field(default_factory=set)


class Listener:
    def __init__(self) -> None:
        self._subscriptions: set[Subscription] = set()
        self._task: asyncio.Task[None] | None = None

    @contextmanager
    def subscribe(self, schema: str) -> Iterator[Subscription]:
        subscription = Subscription(schema)
        self._subscriptions.add(subscription)
        self._task = self._task or asyncio.create_task(self._run())
        try:
            yield subscription
        finally:
            self._subscriptions.remove(subscription)
            if not self._subscriptions and self._task:
                self._task.cancel()
                self._task = None

    async def _run(self) -> None:
        while True:
            try:
                await self._listen()
            except psycopg.Error:
                logger.warning("Live updates lost the database, and will connect again.")
                await asyncio.sleep(RECONNECT_SECONDS)

    async def _listen(self) -> None:
        parameters = connection.get_connection_params()
        # Django's cursor class is for synchronous connections.
        del parameters["cursor_factory"]
        async with await psycopg.AsyncConnection.connect(**parameters, autocommit=True) as database:
            await database.execute(f"LISTEN {CHANNEL}")
            for subscription in self._subscriptions:
                subscription.stirred.set()
            async for notification in database.notifies():
                self._deliver(json.loads(notification.payload))

    def _deliver(self, notice: dict[str, str]) -> None:
        for subscription in self._subscriptions:
            if subscription.schema == notice["schema"]:
                if "job_id" in notice:
                    subscription.job_ids.add(notice["job_id"])
                subscription.stirred.set()


listener = Listener()
