"""Getting, updating and deleting memories, one at a time or many. No reply is empty: the client parses every one."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from rest_framework.request import Request
from rest_framework.response import Response

from audit.log import audited
from memories.models import Memory, Status
from memories.store.access import Caller, get_memory, get_owned_memory, lock_memories, owned_memories
from memories.store.edit import check_edit, edit_memories, edit_memory
from memories.store.feedback import give_feedback
from memories.store.fields import check_json
from memories.store.lifecycle import delete_memories
from memoryhub.api.base import operation
from memoryhub.api.fields import Choice, Flag, Id, Items, JsonObject, Strict, Text
from memoryhub.api.openapi import documented_as
from memoryhub.compat.mem0.adding import Entities
from memoryhub.compat.mem0.base import Mem0View
from memoryhub.compat.mem0.filters import condition_of, read_literal
from memoryhub.compat.mem0.shapes import expiry_of, period_of, show, show_history
from tenants.errors import Invalid, NotFound
from tenants.jobs.queue import record_done
from tenants.models import Job, Scope

MAX_BATCH = 1000
SIGNALS = {"POSITIVE": "helpful", "NEGATIVE": "unhelpful", "VERY_NEGATIVE": "wrong"}
GONE = (Status.DELETED, Status.QUARANTINED)


class Update(Strict):
    text = Text(required=False, allow_null=True)
    metadata = JsonObject(required=False, allow_null=True)
    timestamp = documented_as(int, required=False)
    expiration_date = documented_as(str, required=False)


def _changes(update: Mapping[str, Any]) -> dict[str, Any]:
    changes = {"content": update.get("text"), "metadata": update.get("metadata")}
    if update.get("timestamp") is not None:
        changes["valid_from"] = period_of(update["timestamp"], "timestamp")[0]
    changes = {name: value for name, value in changes.items() if value is not None}
    return changes | ({"expires_at": expiry_of(update["expiration_date"])} if "expiration_date" in update else {})


def _present(memory: Memory) -> Memory:
    if memory.status in GONE or memory.stale:
        raise NotFound("There is no such memory.")
    return memory


class Deletion(Strict):
    delete_linked = Flag(default=False)


class OneMemory(Mem0View):
    @operation(Scope.READ)
    def get(self, request: Request, memory_id: UUID) -> Response:
        return Response(show(_present(get_memory(self.caller, memory_id))))

    @operation(Scope.WRITE, body=Update)
    def put(self, request: Request, memory_id: UUID) -> Response:
        _present(get_owned_memory(self.caller, memory_id))
        memory = edit_memory(self.caller, memory_id, _changes(self.body)).memory
        return Response(show(memory) | {"text": memory.content})

    @operation(Scope.WRITE, query=Deletion)
    def delete(self, request: Request, memory_id: UUID) -> Response:
        ids = latest = {get_owned_memory(self.caller, memory_id).id}
        while latest and self.query["delete_linked"]:
            latest = set(Memory.objects.filter(superseded_by__in=latest).values_list("id", flat=True)) - ids
            ids = ids | latest
        linked = [memory for memory in delete_memories(self.caller, ids) if memory.id != memory_id]
        return Response({"message": "Memory deleted successfully!", "cascade_count": len(linked)})


class History(Mem0View):
    @operation(Scope.READ)
    def get(self, request: Request, memory_id: UUID) -> Response:
        return Response(show_history(get_owned_memory(self.caller, memory_id)))


def delete_matching(caller: Caller, filters: Mapping[str, Any]) -> Job:
    """Move all that the filters match to the trash, a thousand to a transaction."""
    memories = owned_memories(caller).filter(condition_of(caller, filters)).exclude(status=Status.DELETED)
    count = 0
    while deleted := delete_memories(caller, memories.values_list("id", flat=True)[:MAX_BATCH]):
        count += len(deleted)
    return record_done("delete_all", {"deleted": count}, actor=caller.actor)


def _has_empty_value(value: Any) -> bool:
    if isinstance(value, dict | list):
        return not value or any(map(_has_empty_value, value.values() if isinstance(value, dict) else value))
    return value is None or (isinstance(value, str) and not value.strip())


class Deletions(Entities):
    filters = Text(required=False)
    metadata = Text(required=False)


class DeleteAll(Mem0View):
    @operation(Scope.WRITE, query=Deletions)
    def delete(self, request: Request) -> Response:
        given = dict(self.query)
        parts = [read_literal(given.pop("filters"), "filters")] if "filters" in given else []
        if "metadata" in given:
            given["metadata"] = read_literal(given["metadata"], "metadata")
        if not (parts or given):
            raise Invalid("filters: a delete must name a user_id, agent_id, app_id or run_id.")
        filters = {"AND": [*parts, given] if given else parts}
        check_json(filters, "filters")
        if _has_empty_value(filters):
            raise Invalid("filters: a delete takes no empty value, since one can match everything.")
        job = delete_matching(self.caller, filters)
        return Response({"message": "Memories deleted successfully!", "event_id": job.id})


class ListedMemory(Update):
    memory_id = Id()


class BatchBody(Strict):
    memories = Items(child=ListedMemory(), min_length=1, max_length=MAX_BATCH)


class Batch(Mem0View):
    """All or nothing: the client is shown no outcome for each item."""

    @operation(Scope.WRITE, body=BatchBody)
    def put(self, request: Request) -> Response:
        edits = [(item["memory_id"], check_edit(_changes(item))) for item in self.body["memories"]]
        edit_memories(self.caller, edits)
        return Response({"message": f"Successfully updated {len(edits)} memories"})

    @operation(Scope.WRITE, body=BatchBody)
    def delete(self, request: Request) -> Response:
        ids = list({item["memory_id"] for item in self.body["memories"]})
        with audited(self.caller.actor):
            if len(lock_memories(self.caller, ids)) < len(ids):
                raise NotFound("memories: one of these does not exist. Nothing was deleted.")
            delete_memories(self.caller, ids)
        return Response({"message": f"Successfully deleted {len(ids)} memories"})


class FeedbackBody(Strict):
    memory_id = Id()
    feedback = Choice(list(SIGNALS), required=False, allow_null=True)
    feedback_reason = Text(required=False, allow_null=True, allow_blank=True)


class Feedback(Mem0View):
    @operation(Scope.WRITE, body=FeedbackBody)
    def post(self, request: Request) -> Response:
        memory, feedback = _present(get_memory(self.caller, self.body["memory_id"])), self.body.get("feedback")
        if feedback:
            give_feedback(self.caller, memory.id, SIGNALS[feedback])
        return Response({"id": memory.id, "feedback": feedback, "feedback_reason": self.body.get("feedback_reason")})

    def remember(self, data: Any) -> Any:
        return data | {"feedback_reason": None}
