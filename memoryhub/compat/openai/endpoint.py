"""`/openai/v1/chat/completions`, and the list of models that some clients ask for first."""

from functools import partial
from typing import Any

from django.http.response import HttpResponseBase
from rest_framework.request import Request
from rest_framework.response import Response

from memories.conversations.chat import Chat, recall_for, store_turn, with_context
from memories.conversations.context.build import DEFAULT_MAX_TOKENS
from memories.conversations.resent import History
from memories.providers.chat import ChatError, ChatModel, get_chat_model
from memories.providers.chat.relay import request_for
from memories.providers.chat.usage import check_prompt, record_reply
from memories.text.chat_reply import ReplyReader
from memories.text.message_shapes import Item, find_problem
from memoryhub.api.base import ApiView, operation
from memoryhub.api.fields import CallerId, SharedFields, Strict, Whole, mended, validated
from memoryhub.api.problems import refusal_for
from memoryhub.api.routes.context import MAX_TOKENS
from memoryhub.compat.openai.errors import error_response, refusal_of
from memoryhub.compat.openai.reply import RelayedReply
from tenants.errors import Invalid
from tenants.models import Scope, Tenant
from tenants.scope import tenant_scope

MAX_HISTORY = 10_000


class MemoryOptions(Strict):
    session_id = CallerId()
    agent_id = CallerId()
    namespace = CallerId(allow_blank=True)
    max_tokens = Whole(default=DEFAULT_MAX_TOKENS, min_value=1, max_value=MAX_TOKENS)


class OwnFields(SharedFields):
    """The fields of a request that are ours, and are not passed on."""

    user = CallerId()
    memoryhub = MemoryOptions(required=False, allow_null=True)


class OpenAiView(ApiView):
    def handle_exception(self, exc: Exception) -> Any:
        refusal = refusal_of(exc) if isinstance(exc, ChatError) else refusal_for(exc)
        exc.__traceback__ = None
        response = error_response(refusal)
        if isinstance(exc, ChatError) and not exc.retryable:
            response["X-Should-Retry"] = "false"
        return response


class ChatCompletions(OpenAiView):
    # As `safe`, since the history tells a retry from a new turn, and no `Idempotency-Key` could replay a stream.
    @operation(Scope.READ, safe=True)
    def post(self, request: Request) -> HttpResponseBase:
        self.caller.require(Scope.WRITE)
        if not isinstance(body := request.data, dict):
            raise Invalid("body: must be a JSON object.")
        messages, chat = _messages(body), self._chat(body)
        passed = {name: value for name, value in body.items() if name not in ("user", "memoryhub")}
        model = get_chat_model()
        if model is None:
            raise Invalid("This tenant has no chat model. Set `chat_model` in its settings.", "no_chat_model")
        check_prompt(model, messages)
        history, outcome = History(messages, chat.user_id if chat else ""), "no-user"
        if chat:
            context = recall_for(chat, history, self.memory_options.get("max_tokens", DEFAULT_MAX_TOKENS))
            passed["messages"] = with_context(body["messages"], context)
            outcome = "failed" if context is None else "added" if context.messages else "empty"
        finish = partial(_finish_turn, self.key.tenant, model, passed["messages"], chat, history)
        try:
            response = RelayedReply(model.endpoint, request_for(model.endpoint, passed), finish)
        except RecursionError:
            raise Invalid("The body is nested too deeply.", "malformed_json") from None
        response["X-Memoryhub-Context"] = outcome
        return response

    def _chat(self, body: dict[str, Any]) -> Chat | None:
        """None for a call that is about no user, such as an app's request for a chat's title."""
        # OpenAI has replaced `user` with `safety_identifier`.
        user = body.get("user") if body.get("user") is not None else body.get("safety_identifier")
        own = validated(OwnFields, {"user": user, "memoryhub": body.get("memoryhub")})
        self.memory_options = own["memoryhub"] or {}
        user_id, agent_id = own["user"], self.memory_options.get("agent_id")
        if user_id is None and self.caller.bound_user:
            user_id = self.caller.bound_user.external_id
        if user_id is None:
            return None
        self.caller.party(user_id, agent_id)
        session_id, namespace = map(self.memory_options.get, ("session_id", "namespace"))
        return Chat(self.caller, user_id, agent_id, session_id, namespace=namespace)


def _finish_turn(
    tenant: Tenant, model: ChatModel, prompt: list[Item], chat: Chat | None, history: History, reader: ReplyReader
) -> None:
    reply = mended(reader.finish(), "reply")
    with tenant_scope(tenant):
        if chat:
            store_turn(chat, history, reply)
        record_reply(model, prompt, reply, reader.usage)


def _messages(body: dict[str, Any]) -> list[Item]:
    """As they can be stored. The model gets them as they were sent."""
    messages = body.get("messages")
    if not isinstance(messages, list) or not 0 < len(messages) <= MAX_HISTORY:
        raise Invalid(f"messages: send a list of 1 to {MAX_HISTORY:,} messages.")
    for number, item in enumerate(messages):
        if problem := find_problem(item) if isinstance(item, dict) else ": must be an object.":
            raise Invalid(f"messages.{number}{problem}")
    return mended(messages, "messages")


class Models(OpenAiView):
    @operation(Scope.READ)
    def get(self, request: Request) -> Response:
        model = get_chat_model()
        listed = [{"id": model.name, "object": "model", "created": 0, "owned_by": "memoryhub"}] if model else []
        return Response({"object": "list", "data": listed})
