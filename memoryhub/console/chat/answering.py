"""Waits for the model's answer to a turn of the playground's chat, stores it, and leads back to the chat."""

import json
from contextlib import suppress
from typing import Any

from django.http import HttpResponseRedirect

from memories.conversations.chat import Chat
from memories.conversations.messages import NewMessage
from memories.providers.chat import ChatError, ChatModel
from memories.providers.chat.errors import chat_error
from memories.providers.chat.relay import answer_to, parts_of, request_for
from memories.providers.chat.usage import check_prompt, record_reply
from memories.providers.faults import read_error
from memories.text.chat_reply import ReplyReader
from memoryhub.api.fields import mended
from memoryhub.server.clients import Client
from memoryhub.server.waiting import Waiting
from tenants.errors import Refusal
from tenants.scope import current_tenant, tenant_scope


class Answering(Waiting, HttpResponseRedirect):
    """If there is no answer, the address gets the failure's code as `failed`."""

    def __init__(self, address: str, model: ChatModel, chat: Chat, prompt: list[dict[str, Any]]) -> None:
        super().__init__(address)
        self._tenant, self._model, self._chat, self._prompt = current_tenant(), model, chat, prompt

    async def wait(self, client: Client) -> None:
        try:
            await client.run(self._check)
            await client.run(self._store, await self._ask())
        except (ChatError, Refusal) as error:
            self["Location"] = self.url.replace("?", f"?failed={error.code}&", 1)

    def _check(self) -> None:
        with tenant_scope(self._tenant):
            check_prompt(self._model, self._prompt)

    async def _ask(self) -> ReplyReader:
        endpoint, reader = self._model.endpoint, ReplyReader(streamed=False)
        async with answer_to(endpoint, request_for(endpoint, {"messages": self._prompt})) as answer:
            body = b"".join([part async for part in parts_of(answer)])
        if not answer.is_success:
            said = None
            with suppress(ValueError, RecursionError):
                said = json.loads(body)
            raise chat_error(read_error(answer.status_code, answer.headers, said))
        reader.feed(body)
        return reader

    def _store(self, reader: ReplyReader) -> None:
        reply = mended(reader.finish(), "reply")
        with tenant_scope(self._tenant):
            record_reply(self._model, self._prompt, reply, reader.usage)
            if reply is None:
                raise ChatError("model_reply_empty", "The chat model's reply was empty.")
            self._chat.add([NewMessage(reply)])
