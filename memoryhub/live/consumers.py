"""The socket itself: it opens for those who are admitted, sends their feed, and closes when their access ends."""

import asyncio
from contextlib import suppress
from typing import Any

from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.db import Error as DatabaseError

from memoryhub.live.feed import BATCH, Feed
from memoryhub.live.listener import Subscription, listener
from tenants.errors import Refusal

ACCESS_ENDED = 4403
TRY_AGAIN_LATER = 1013
# Expiry, suspension and signing out announce nothing, so a quiet socket is checked this often.
RECHECK_SECONDS = 5
# A burst of changes is read in one go.
GATHER_SECONDS = 0.05


class EventsConsumer(AsyncJsonWebsocketConsumer):
    _sending: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        try:
            feed = await self.scope["memoryhub.client"].run(Feed, self.scope)
        except (Refusal, DatabaseError):
            await self.close()
            return
        await self.accept()
        self._sending = asyncio.create_task(self._send_feed(feed))

    async def disconnect(self, code: int) -> None:
        if self._sending:
            self._sending.cancel()

    async def receive(self, *args: Any, **kwargs: Any) -> None:
        """Clients have nothing to say. The pause keeps one that floods the socket from taking the event loop."""
        await asyncio.sleep(GATHER_SECONDS)

    async def _send_feed(self, feed: Feed) -> None:
        with listener.subscribe(feed.audience.tenant.schema_name) as subscription, suppress(OSError):
            try:
                while True:
                    await self._send_news(feed, subscription)
                    with suppress(TimeoutError):
                        await asyncio.wait_for(subscription.stirred.wait(), RECHECK_SECONDS)
                    await asyncio.sleep(GATHER_SECONDS)
            except Refusal:
                await self.close(ACCESS_ENDED)
            except DatabaseError:
                await self.close(TRY_AGAIN_LATER)

    async def _send_news(self, feed: Feed, subscription: Subscription) -> None:
        subscription.stirred.clear()
        job_ids, subscription.job_ids = subscription.job_ids, set()
        notices = await self.scope["memoryhub.client"].run(feed.read, job_ids)
        for notice in notices:
            await self.send_json(notice)
        if len(notices) >= BATCH:
            subscription.stirred.set()
