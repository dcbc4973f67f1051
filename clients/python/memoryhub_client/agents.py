"""A `Session` for the OpenAI Agents SDK. Install the `agents` extra."""

from typing import Any, Unpack

from agents.memory import SessionSettings

from memoryhub_client.client import AsyncMemoryhub
from memoryhub_client.errors import ApiError
from memoryhub_client.fields import Json, Owner

MAX_MESSAGES = 500


class MemoryhubSession:
    """Items come back as they were added, less what has been forgotten since. Removing one needs `erase` scope."""

    def __init__(
        self,
        client: AsyncMemoryhub,
        session_id: str,
        *,
        session_settings: SessionSettings | None = None,
        **owner: Unpack[Owner],
    ) -> None:
        self.client, self.session_id, self.session_settings, self.owner = client, session_id, session_settings, owner

    async def get_items(self, limit: int | None = None) -> list[Any]:
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        return [message["item"] for message in reversed(await self._latest(limit))]

    async def add_items(self, items: list[Any]) -> None:
        for start in range(0, len(items), MAX_MESSAGES):
            await self.client.add_messages(self.session_id, items[start : start + MAX_MESSAGES], **self.owner)

    async def pop_item(self) -> Any | None:
        for message in await self._latest(1):
            await self.client.erase_message(message["message_id"])
            return message["item"]
        return None

    async def clear_session(self) -> None:
        try:
            await self.client.erase_session(self.session_id, **self.owner)
        except ApiError as error:
            if error.status != 404:
                raise

    async def _latest(self, limit: int | None) -> list[Json]:
        latest: list[Json] = []
        if limit != 0:
            async for message in self.client.messages(self.session_id, latest_first=True, visible=True, **self.owner):
                latest.append(message)
                if len(latest) == limit:
                    break
        return latest
