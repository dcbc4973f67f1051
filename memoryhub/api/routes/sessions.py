"""Sessions: their messages, working state, compaction and end."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from memories.conversations.compaction import compact_session
from memories.conversations.messages import MAX_MESSAGES, add_messages
from memories.conversations.policy import LONGEST_STATE_TTL
from memories.conversations.sessions import find_session, get_session, visible_messages, visible_sessions
from memories.conversations.state import WorkingState, read_state, write_state
from memories.models import Message, Session
from memories.privacy import erase_session
from memories.store import subjects
from memories.visibility.payloads import shown_items
from memoryhub.api.base import ApiView, JobStarted, accepted, etag, operation
from memoryhub.api.conversations import (
    ITEM_SCHEMA,
    Owner,
    ShownMessage,
    ShownSession,
    new_messages,
    show_message,
    show_sessions,
)
from memoryhub.api.fields import CallerId, Choice, Flag, Items, JsonObject, Time, Whole
from memoryhub.api.openapi import documented_as
from memoryhub.api.paging import PageQuery, page_of, paged
from tenants.errors import Invalid
from tenants.models import Scope


class SessionView(ApiView):
    """The session's owner may be named in the query or in the body."""

    def named(self, field: str) -> str | None:
        values = {self.query.get(field), self.body.get(field)} - {None}
        if len(values) > 1:
            raise Invalid(f"{field}: the query and the body name different ones.")
        return next(iter(values), None)

    def session(self, session_id: str) -> Session:
        return get_session(self.caller, self.named("user_id"), session_id, self.named("agent_id"))


class SessionQuery(Owner, PageQuery):
    status = Choice(["active", "ended"], required=False)


class Sessions(ApiView):
    @operation(Scope.READ, query=SessionQuery, reply=page_of(ShownSession))
    def get(self, request: Request) -> Response:
        """List sessions, newest first."""
        sessions = visible_sessions(self.caller).defer("state")
        if user := self.caller.user(self.query.get("user_id")):
            sessions = sessions.filter(subjects.matching(user, "owner__"))
        if agent := self.caller.agent(self.query.get("agent_id")):
            sessions = sessions.filter(subjects.matching(agent, "agent__"))
        if "status" in self.query:
            sessions = sessions.filter(ended_at__isnull=self.query["status"] == "active")
        return Response(paged(sessions, self.query, partial(show_sessions, self.caller)))


class OneSession(SessionView):
    unlimited = ("DELETE",)

    @operation(Scope.READ, query=Owner, reply=ShownSession)
    def get(self, request: Request, session_id: str) -> Response:
        """A session's summary, size and status."""
        return Response(show_sessions(self.caller, [self.session(session_id)])[0])

    @operation(Scope.ERASE, query=Owner, status=204)
    def delete(self, request: Request, session_id: str) -> Response:
        """Erase the session, its messages and state, and what was learned from it."""
        erase_session(self.caller.actor, self.session(session_id))
        return Response(status=204)


class NewMessages(Owner):
    unchecked = ("messages",)
    messages = Items(child=documented_as(ITEM_SCHEMA), min_length=1, max_length=MAX_MESSAGES)
    namespace = CallerId(allow_blank=True)
    metadata = JsonObject(required=False, allow_null=True, help_text="Up to 16 KB.")
    extract = Flag(default=True, help_text="False makes them searchable, but never summarised or learned from.")


class MessagesAccepted(JobStarted):
    message_ids = serializers.ListField(child=serializers.UUIDField())
    masked = serializers.ListField(child=serializers.CharField(), help_text="The kinds of personal data masked.")


class MessageQuery(Owner, PageQuery):
    order = Choice(["asc", "desc"], default="asc", help_text="`desc` gives the latest first.")
    raw = Flag(default=False, help_text="Give each message under `item`, with nothing added to it.")
    visible = Flag(
        default=False, help_text="Give only what a context would show. Use it for history that a model reads."
    )


class Messages(SessionView):
    @operation(Scope.WRITE, query=Owner, body=NewMessages, reply=MessagesAccepted, status=202)
    def post(self, request: Request, session_id: str) -> Response:
        """Append messages. They can be found by keyword on return; the job embeds them and extracts memories."""
        added = add_messages(
            self.caller,
            user_id=self.named("user_id"),
            agent_id=self.named("agent_id"),
            session_id=session_id,
            messages=new_messages(self.body["messages"]),
            namespace=self.body.get("namespace") or "",
            metadata=self.body.get("metadata"),
            extract=self.body["extract"],
        )
        return accepted(added.job, message_ids=added.message_ids, masked=added.masked)

    @operation(Scope.READ, query=MessageQuery, reply=page_of(ShownMessage))
    def get(self, request: Request, session_id: str) -> Response:
        """A session's messages as they were sent, in the order in which they arrived."""
        session = find_session(self.caller, self.named("user_id"), session_id, self.named("agent_id"))
        messages = visible_messages(self.caller).filter(session=session)
        order, raw = ["position" if self.query["order"] == "asc" else "-position"], self.query["raw"]

        def show(page: Sequence[Message]) -> list[dict[str, Any]]:
            items = shown_items(page) if self.query["visible"] else [one.payload for one in page]
            return [show_message(one, item, raw=raw) for one, item in zip(page, items, strict=True)]

        rows = messages.select_related("agent")
        return Response(paged(rows if self.query["visible"] else rows.defer("text"), self.query, show, order))


class NewState(Owner):
    state = JsonObject(help_text="Up to 1 MiB.")
    ttl_seconds = Whole(
        required=False, min_value=0, max_value=LONGEST_STATE_TTL, help_text="From each write. 0 is no limit."
    )


class ShownState(serializers.Serializer[Any]):
    state = JsonObject()
    version = serializers.IntegerField(help_text="0 until the state is first written.")
    expires_at = Time(allow_null=True)
    masked = serializers.ListField(child=serializers.CharField())


class State(SessionView):
    @operation(Scope.READ, query=Owner, reply=ShownState)
    def get(self, request: Request, session_id: str) -> Response:
        """The working state. `ETag` is its version."""
        return self._reply(read_state(self.session(session_id)))

    @operation(Scope.WRITE, query=Owner, body=NewState, reply=ShownState)
    def put(self, request: Request, session_id: str) -> Response:
        """Replace the working state, starting the session if there is none."""
        return self._write(session_id, merge=False)

    @operation(Scope.WRITE, query=Owner, body=NewState, reply=ShownState)
    def patch(self, request: Request, session_id: str) -> Response:
        """Apply `state` as a JSON Merge Patch: objects merge, and null removes a member."""
        return self._write(session_id, merge=True)

    def _write(self, session_id: str, *, merge: bool) -> Response:
        written = write_state(
            self.caller,
            user_id=self.named("user_id"),
            agent_id=self.named("agent_id"),
            session_id=session_id,
            state=self.body["state"],
            merge=merge,
            if_version=self.expected_version(),
            ttl_seconds=self.body.get("ttl_seconds"),
        )
        return self._reply(written)

    def _reply(self, state: WorkingState) -> Response:
        return Response(vars(state), headers=etag(state.version))


class Compact(SessionView):
    @operation(Scope.WRITE, query=Owner, body=Owner, reply=JobStarted, status=202)
    def post(self, request: Request, session_id: str) -> Response:
        """Roll every message so far into the summary."""
        return accepted(compact_session(self.caller.actor, self.session(session_id)))


class End(SessionView):
    @operation(Scope.WRITE, query=Owner, body=Owner, reply=JobStarted, status=202)
    def post(self, request: Request, session_id: str) -> Response:
        """End the session: its final summary becomes a memory. A later message reopens it."""
        return accepted(compact_session(self.caller.actor, self.session(session_id), end=True))
