"""The API's routes as methods. `Reply` is JSON or an awaitable of it; `Items` is an iterator or an async one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, Generic, Literal, TypeVar, Unpack
from urllib.parse import quote

from memoryhub_client.calls import Call
from memoryhub_client.fields import (
    ContextOptions,
    Filters,
    MemoryChange,
    MessageOptions,
    NewMemory,
    Owner,
    RecallOptions,
)

Reply = TypeVar("Reply")
Items = TypeVar("Items")


def _path(*segments: object) -> str:
    # Dots are encoded too, or an id of ".." would be resolved as a step up.
    return "/v1/" + "/".join(quote(str(segment), safe="").replace(".", "%2E") for segment in segments)


class Routes(ABC, Generic[Reply, Items]):
    @abstractmethod
    def send(self, call: Call) -> Reply: ...

    @abstractmethod
    def items(self, path: str, **query: Any) -> Items:
        """Every item of any list, fetched a page at a time."""

    def request(self, method: str, path: str, body: Any = None, **query: Any) -> Reply:
        """Any route, for those with no method here."""
        return self.send(Call(method, path, body, query))

    def remember(self, content: str, *, idempotency_key: str | None = None, **fields: Unpack[NewMemory]) -> Reply:
        return self.send(
            Call("POST", _path("memories"), {"content": content, **fields}, idempotency_key=idempotency_key)
        )

    def remember_many(self, items: Iterable[Mapping[str, Any]], *, idempotency_key: str | None = None) -> Reply:
        """Up to 1,000. The reply's `items` hold a `status` and a `memory_id` or `error` for each."""
        body = {"items": list(items)}
        return self.send(Call("POST", _path("memories", "batch"), body, idempotency_key=idempotency_key))

    def recall(self, query: str, **options: Unpack[RecallOptions]) -> Reply:
        return self.send(Call("POST", _path("memories", "retrieve"), {"query": query, **options}))

    def memories(self, **filters: Unpack[Filters]) -> Items:
        return self.items(_path("memories"), **filters)

    def get(self, memory_id: str) -> Reply:
        return self.send(Call("GET", _path("memories", memory_id)))

    def update(self, memory_id: str, *, if_version: int | None = None, **changes: Unpack[MemoryChange]) -> Reply:
        return self.send(Call("PATCH", _path("memories", memory_id), changes, if_version=if_version))

    def delete(self, memory_id: str, *, permanent: bool = False) -> Reply:
        """Move a memory to the trash or, with `permanent`, erase it."""
        return self.send(Call("DELETE", _path("memories", memory_id), query={"permanent": permanent}))

    def forget(self, query: str, *, dry_run: bool = False, **owner: Unpack[Owner]) -> Reply:
        """Forget whatever the description means, such as "my gate code"."""
        return self.send(Call("POST", _path("memories", "forget"), {"query": query, "dry_run": dry_run, **owner}))

    def restore(self, memory_id: str, *, version: int | None = None) -> Reply:
        return self.send(Call("POST", _path("memories", memory_id, "restore"), {"version": version}))

    def versions(self, memory_id: str) -> Items:
        return self.items(_path("memories", memory_id, "versions"))

    def feedback(self, memory_id: str, signal: Literal["helpful", "unhelpful", "wrong"]) -> Reply:
        return self.send(Call("POST", _path("memories", memory_id, "feedback"), {"signal": signal}))

    def add_messages(
        self,
        session_id: str,
        messages: Iterable[Mapping[str, Any]],
        *,
        idempotency_key: str | None = None,
        **options: Unpack[MessageOptions],
    ) -> Reply:
        """The reply's job ends when the messages have been embedded and learned from."""
        body = {"messages": list(messages), **options}
        return self.send(Call("POST", _path("sessions", session_id, "messages"), body, idempotency_key=idempotency_key))

    def messages(
        self, session_id: str, *, latest_first: bool = False, visible: bool = False, **owner: Unpack[Owner]
    ) -> Items:
        """Each has its `message_id`, and the message as it was sent under `item`.

        With `visible`, what was forgotten, deleted or corrected is left out, as it is from a context.
        """
        order = "desc" if latest_first else "asc"
        return self.items(_path("sessions", session_id, "messages"), raw=True, order=order, visible=visible, **owner)

    def context(self, query: str, **options: Unpack[ContextOptions]) -> Reply:
        """The reply's `messages` go straight into a chat completion."""
        return self.send(Call("POST", _path("context"), {"query": query, **options}))

    def session(self, session_id: str, **owner: Unpack[Owner]) -> Reply:
        return self.send(Call("GET", _path("sessions", session_id), query=owner))

    def end_session(self, session_id: str, **owner: Unpack[Owner]) -> Reply:
        return self.send(Call("POST", _path("sessions", session_id, "end"), owner))

    def state(self, session_id: str, **owner: Unpack[Owner]) -> Reply:
        return self.send(Call("GET", _path("sessions", session_id, "state"), query=owner))

    def set_state(
        self,
        session_id: str,
        state: Mapping[str, Any],
        *,
        merge: bool = False,
        if_version: int | None = None,
        **owner: Unpack[Owner],
    ) -> Reply:
        path = _path("sessions", session_id, "state")
        return self.send(Call("PATCH" if merge else "PUT", path, {"state": state}, owner, if_version))

    def profile(self, user_id: str) -> Reply:
        return self.send(Call("GET", _path("profile"), query={"user_id": user_id}))

    def erase_message(self, message_id: str) -> Reply:
        return self.send(Call("DELETE", _path("messages", message_id)))

    def erase_session(self, session_id: str, **owner: Unpack[Owner]) -> Reply:
        return self.send(Call("DELETE", _path("sessions", session_id), query=owner))

    def erase_user(self, user_id: str, *, reference: str | None = None, idempotency_key: str | None = None) -> Reply:
        """The person is unreadable on return. The job's result is the signed receipt."""
        body = {"user_id": user_id} | ({"reference": reference} if reference else {})
        return self.send(Call("POST", _path("erasures"), body, idempotency_key=idempotency_key))

    def redact(self, user_id: str, text: str, *, dry_run: bool = False) -> Reply:
        return self.send(Call("POST", _path("redactions"), {"user_id": user_id, "text": text, "dry_run": dry_run}))

    def export(self, user_id: str) -> Reply:
        return self.send(Call("POST", _path("exports"), {"user_id": user_id}))

    def portal_link(self, user_id: str) -> Reply:
        return self.send(Call("POST", _path("portal-links"), {"user_id": user_id}))

    def job(self, job_id: str) -> Reply:
        return self.send(Call("GET", _path("jobs", job_id)))
