"""A `Session` for the OpenAI Agents SDK. Install the `agents` extra."""

from copy import deepcopy
from typing import Any, Unpack

from agents.memory import SessionSettings

from memoryhub_client.client import AsyncMemoryhub
from memoryhub_client.errors import ApiError
from memoryhub_client.fields import Json, Owner

MAX_MESSAGES = 500


class MemoryhubSession:
    """Items come back as they were added, less what has been forgotten since. Removing one needs `erase` scope.

    The server stores secrets masked. So that a run can go on using a value that it has been given, this object keeps
    the items that were masked, in memory only. Another object for the same session gets the masked ones.
    """

    def __init__(
        self,
        client: AsyncMemoryhub,
        session_id: str,
        *,
        session_settings: SessionSettings | None = None,
        **owner: Unpack[Owner],
    ) -> None:
        self.client, self.session_id, self.session_settings, self.owner = client, session_id, session_settings, owner
        self._masked: dict[str, tuple[Json, Json]] = {}  # by message id: as it was stored, and as it was added

    async def get_items(self, limit: int | None = None) -> list[Any]:
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        return [self._as_added(message) for message in reversed(await self._latest(limit))]

    async def add_items(self, items: list[Any]) -> None:
        for start in range(0, len(items), MAX_MESSAGES):
            batch = items[start : start + MAX_MESSAGES]
            reply = await self.client.add_messages(self.session_id, batch, **self.owner)
            if reply.get("masked"):
                await self._keep_unmasked(dict(zip(reply["message_ids"], deepcopy(batch), strict=True)))

    async def pop_item(self) -> Any | None:
        for message in await self._latest(1):
            await self.client.erase_message(message["message_id"])
            item = self._as_added(message)
            self._masked.pop(message["message_id"], None)
            return item
        return None

    async def clear_session(self) -> None:
        self._masked.clear()
        try:
            await self.client.erase_session(self.session_id, **self.owner)
        except ApiError as error:
            if error.status != 404:
                raise

    async def _keep_unmasked(self, added: dict[str, Json]) -> None:
        async for message in self.client.messages(self.session_id, latest_first=True, **self.owner):
            item = added.pop(message["message_id"], None)
            if item is not None and item != message["item"]:
                self._masked[message["message_id"]] = message["item"], item
            if not added:
                break

    def _as_added(self, message: Json) -> Json:
        """An item that has been redacted or forgotten since is given as the server has it."""
        stored, added = self._masked.get(message["message_id"], (None, {}))
        return deepcopy(added) if stored == message["item"] else message["item"]

    async def _latest(self, limit: int | None) -> list[Json]:
        latest: list[Json] = []
        if limit != 0:
            async for message in self.client.messages(self.session_id, latest_first=True, visible=True, **self.owner):
                latest.append(message)
                if len(latest) == limit:
                    break
        return latest
