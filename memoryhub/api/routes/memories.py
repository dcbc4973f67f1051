"""Writing, reading, changing and deleting memories."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from rest_framework import serializers
from rest_framework.exceptions import ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from audit.log import audited
from memories.conversations.extraction.written import judge_draft, reconcile_later, write_reconciled
from memories.models import Memory, Status, Version
from memories.store.access import Caller, get_memory, get_owned_memory, owned_memories, readable_memories
from memories.store.create import Written, create_memories, create_memory
from memories.store.drafts import Draft, prepare
from memories.store.edit import edit_memory, revert_memory
from memories.store.feedback import SIGNALS, give_feedback
from memories.store.fields import MAX_LENGTHS
from memories.store.filters import MemoryFilter
from memories.store.lifecycle import delete_memory, restore_memory
from memoryhub.api.base import ANY_KEY, ApiView, etag, operation
from memoryhub.api.fields import Choice, Flag, Items, JsonObject, Strict, Text, Time, Whole
from memoryhub.api.memories import (
    MemoryChange,
    MemoryFilters,
    NewMemory,
    ShownErased,
    ShownMemory,
    WrittenMemory,
    changes_of,
    draft_of,
    erase_for,
    show_memories,
)
from memoryhub.api.openapi import Problem, documented_as
from memoryhub.api.paging import PageQuery, page_of, paged
from memoryhub.api.problems import problem_of, refusal_for
from tenants.errors import Invalid, Refusal
from tenants.limits import count_request
from tenants.models import Scope

MAX_BATCH = 1000

# More would overflow a proxy's buffer.
PASSAGES_IN_HEADER = 50


class MemoryView(ApiView):
    """For routes that answer with a memory. A retry is answered from the memory itself, so no copy of it is kept."""

    def reply(self, memory: Memory, status: int = 200, **more: Sequence[str]) -> Response:
        return Response(show_memories([memory])[0] | more, status=status, headers=etag(memory.version))

    def remember(self, data: Any) -> Any:
        return {name: data[name] for name in ("memory_id", "masked") if name in data}

    def replay(self, kept: Any) -> Any:
        memory = get_memory(self.caller, kept["memory_id"])
        self.headers.update(etag(memory.version))
        return show_memories([memory])[0] | kept


class ListQuery(MemoryFilters, PageQuery):
    pass


class Write(NewMemory):
    reconcile = Flag(required=False, help_text="True lets it supersede, or repeat in other words, what is stored.")


def _draft_of(caller: Caller, body: dict[str, Any]) -> Draft:
    return draft_of(caller, {name: value for name, value in body.items() if name != "reconcile"})


class Memories(MemoryView):
    def prepare(self) -> Any:
        [item] = prepare([_draft_of(self.caller, self.body)])
        return judge_draft(item) if self.body.get("reconcile") else item

    @operation(Scope.WRITE, body=Write, reply=WrittenMemory, status=(201, 200))
    def post(self, request: Request) -> Response:
        """Store a memory. A repeat gives 200 and the memory that was there."""
        written = (write_reconciled if self.body.get("reconcile") else create_memory)(self.caller, self.prepared)
        return self.reply(written.memory, 201 if written.created else 200, masked=written.masked)

    @operation(Scope.READ, query=ListQuery, reply=page_of(ShownMemory))
    def get(self, request: Request) -> Response:
        """List memories, newest first. Without `status`, the active ones."""
        filters = {name: value for name, value in self.query.items() if name not in ("cursor", "limit")}
        self.caller.user(filters.get("user_id"))
        self.caller.agent(filters.get("agent_id"))
        shared = "team_id" in filters or "access_scope" in filters
        memories = readable_memories(self.caller) if shared else owned_memories(self.caller)
        wanted = MemoryFilter(**{"status": Status.ACTIVE, **filters})
        if wanted.status == Status.ACTIVE:
            memories = memories.usable()
        return Response(paged(memories.filter(wanted.condition()), self.query, show_memories))


class Deletion(Strict):
    permanent = Flag(default=False, help_text="Erase it, with its versions, instead of moving it to the trash.")


class OneMemory(MemoryView):
    unlimited = ("DELETE",)

    @operation(Scope.READ, reply=ShownMemory)
    def get(self, request: Request, memory_id: UUID) -> Response:
        """One memory, whatever its status. `ETag` is its version."""
        return self.reply(get_memory(self.caller, memory_id))

    @operation(Scope.WRITE, body=MemoryChange, reply=WrittenMemory)
    def patch(self, request: Request, memory_id: UUID) -> Response:
        """Change the fields given, as a new version. The owner can't be changed."""
        if "user_id" in self.body and self.body["user_id"] != get_owned_memory(self.caller, memory_id).user_id:
            raise Invalid("user_id: a memory's owner can't be changed.")
        changes, reason = changes_of(self.caller, self.body), self.body.get("reason") or ""
        edited = edit_memory(self.caller, memory_id, changes, reason, expected_version=self.expected_version())
        return self.reply(edited.memory, masked=edited.masked)

    @operation(ANY_KEY, query=Deletion, reply=ShownErased, status=(204, 200))
    def delete(self, request: Request, memory_id: UUID) -> Response:
        """Move a memory to the trash (`write` scope), or erase it (`erase` scope).

        An erasure names the first 50 passages that it left hidden in the header `Doubtful-Passages`. With
        `Prefer: return=representation` it answers 200, and lists them all.
        """
        if self.query["permanent"]:
            erased = erase_for(self.caller, memory_id, self.expected_version())
            if "return=representation" in request.headers.get("Prefer", ""):
                return Response(ShownErased(erased).data)
            if doubtful := ", ".join(str(passage.id) for passage in erased.doubtful[:PASSAGES_IN_HEADER]):
                return Response(status=204, headers={"Doubtful-Passages": doubtful})
        else:
            count_request(self.key)
            self.caller.require(Scope.WRITE)
            delete_memory(self.caller, memory_id, expected_version=self.expected_version())
        return Response(status=204)


class ShownActor(serializers.Serializer[Any]):
    kind = serializers.CharField(source="actor_kind")
    id = serializers.CharField(source="actor_id")


class ShownVersion(serializers.Serializer[Any]):
    version = serializers.IntegerField(source="number")
    action = serializers.CharField()
    content = serializers.CharField()
    snapshot = JsonObject(help_text="The memory's other fields at this version.")
    actor = ShownActor(source="*")
    reason = serializers.CharField(allow_blank=True)
    created_at = Time()


class Versions(ApiView):
    @operation(Scope.READ, query=PageQuery, reply=page_of(ShownVersion))
    def get(self, request: Request, memory_id: UUID) -> Response:
        """A memory's versions, oldest first."""
        versions = Version.objects.filter(memory=get_owned_memory(self.caller, memory_id))
        return Response(paged(versions, self.query, ShownVersion, ["number"]))


class Restoration(Strict):
    version = Whole(required=False, allow_null=True, min_value=1, max_value=2**31 - 1)
    reason = Text(default="", allow_blank=True, max_length=MAX_LENGTHS["reason"])


class Restore(MemoryView):
    @operation(Scope.WRITE, body=Restoration, reply=ShownMemory)
    def post(self, request: Request, memory_id: UUID) -> Response:
        """Undelete or unarchive a memory. With `version`, bring back what that version said, as a new version."""
        number, reason, expected = self.body.get("version"), self.body["reason"], self.expected_version()
        if number:
            return self.reply(revert_memory(self.caller, memory_id, number, reason, expected_version=expected).memory)
        return self.reply(restore_memory(self.caller, memory_id, reason, expected_version=expected))


class Signal(Strict):
    signal = Choice(SIGNALS)


class Feedback(MemoryView):
    @operation(Scope.WRITE, body=Signal, reply=ShownMemory)
    def post(self, request: Request, memory_id: UUID) -> Response:
        """Say how a recalled memory served. `wrong` sends it to review."""
        return self.reply(give_feedback(self.caller, memory_id, self.body["signal"]))


class NewMemories(Strict):
    unchecked = ("items",)
    items = Items(child=documented_as(Write), max_length=MAX_BATCH)


class BatchItem(serializers.Serializer[Any]):
    status = serializers.IntegerField()
    memory_id = serializers.UUIDField(required=False)
    masked = serializers.ListField(child=serializers.CharField(), required=False)
    error = Problem(required=False)


class BatchReply(serializers.Serializer[Any]):
    items = BatchItem(many=True)


class Batch(ApiView):
    def prepare(self) -> Any:
        serializer = Write()
        return prepare([self._draft(serializer, item) for item in self.body["items"]])

    def _draft(self, serializer: Write, item: Any) -> Draft | Refusal:
        try:
            return _draft_of(self.caller, serializer.to_internal_value(item))
        except (Refusal, ValidationError) as error:
            return refusal_for(error)

    def remember(self, data: Any) -> Any:
        """The error for an unknown field quotes its name, so it is not kept. A retry brings the same items."""
        return {"items": [None if _quotes_input(item) else item for item in data["items"]]}

    def replay(self, kept: Any) -> Any:
        pairs = zip(kept["items"], self.body["items"], strict=True)
        return {"items": [outcome or self._refused_again(item) for outcome, item in pairs]}

    def _refused_again(self, item: Any) -> dict[str, Any]:
        draft = self._draft(Write(), item)
        return _outcome(draft if isinstance(draft, Refusal) else Invalid("It had an unknown field.", "unknown_field"))

    @operation(Scope.WRITE, body=NewMemories, reply=BatchReply)
    def post(self, request: Request) -> Response:
        """Store up to 1,000 memories, in order. An item that is refused fails alone."""
        with audited(self.caller.actor):
            outcomes = create_memories(self.caller, self.prepared)
            sent = zip(outcomes, self.body["items"], strict=True)
            asking = [one for one, item in sent if isinstance(one, Written) and item.get("reconcile")]
            reconcile_later(self.caller.actor, asking)
        return Response({"items": [_outcome(item) for item in outcomes]})


def _quotes_input(outcome: dict[str, Any]) -> bool:
    return "error" in outcome and outcome["error"]["code"] == "unknown_field"


def _outcome(item: Written | Refusal) -> dict[str, Any]:
    if isinstance(item, Refusal):
        return {"status": item.status, "error": problem_of(item)}
    return {"status": 201 if item.created else 200, "memory_id": item.memory.id, "masked": item.masked}
