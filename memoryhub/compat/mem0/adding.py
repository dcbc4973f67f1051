"""`add`, and the events by which a client follows it."""

from typing import Any
from uuid import UUID

from django.utils import timezone
from rest_framework.request import Request
from rest_framework.response import Response

from audit.log import audited
from memories.conversations.messages import MAX_MESSAGES, NewMessage, add_messages
from memories.models import Status
from memories.store.access import owned_memories
from memories.store.create import create_memory
from memories.store.drafts import Draft, prepare
from memories.text import message_shapes
from memoryhub.api.base import ANY_KEY, operation
from memoryhub.api.conversations import new_messages
from memoryhub.api.fields import CallerId, Flag, Items, JsonObject, Strict
from memoryhub.api.openapi import documented_as
from memoryhub.api.routes.jobs import get_job, visible_jobs
from memoryhub.compat.mem0.base import Mem0View
from memoryhub.compat.mem0.filters import ENTITIES
from memoryhub.compat.mem0.listing import Page, numbered_page
from memoryhub.compat.mem0.shapes import expiry_of, period_of, show_added, stand_in_owner, stand_in_session
from tenants.errors import Invalid
from tenants.jobs import enqueue
from tenants.jobs.queue import record_done
from tenants.models import Job, Scope

# Options that only choose between mem0's own reply formats and engines.
NO_EFFECT = {"version", "output_format", "async_mode", "enable_graph", "org_id", "project_id", "source"}
STATUSES = {"queued": "PENDING", "running": "RUNNING", "succeeded": "SUCCEEDED", "failed": "FAILED"}
EVENT_TYPES = {"add": "ADD", "ingest": "ADD", "expire_learned": "ADD", "delete_all": "DELETE", "erase_person": "DELETE"}


class Entities(Strict):
    user_id = CallerId()
    agent_id = CallerId()
    app_id = CallerId()
    run_id = CallerId()


class Addition(Entities):
    messages = Items(child=JsonObject(), min_length=1, max_length=MAX_MESSAGES)
    filters = Entities(required=False, allow_null=True)
    metadata = JsonObject(required=False, allow_null=True)
    infer = Flag(default=True)
    categories = Items(child=CallerId(allow_null=False), required=False, max_length=100)
    timestamp = documented_as(int, required=False)
    expiration_date = documented_as(str, required=False)

    def to_internal_value(self, data: Any) -> Any:
        """The client passes on any keyword. One that is not applied is named in the reply."""
        if not isinstance(data, dict):
            return super().to_internal_value(data)
        known = super().to_internal_value({name: value for name, value in data.items() if name in self.fields})
        known["messages"] = [_with_listed_parts(message) for message in known["messages"]]
        others = data.keys() - self.fields.keys() - NO_EFFECT
        if len(known.get("categories", ())) > (0 if known["infer"] else 1):
            others.add("categories")
        return {**known, "not_applied": sorted(name[:64] for name in others if name.isidentifier())}


def _with_listed_parts(message: dict[str, Any]) -> dict[str, Any]:
    """mem0 takes one image or document as the content itself, where OpenAI takes a list of parts."""
    content = message.get("content")
    return message | {"content": [content]} if isinstance(content, dict) else message


class Add(Mem0View):
    def prepare(self) -> Any:
        self.names = self._names()
        self.said_at = period_of(self.body["timestamp"], "timestamp")[0] if self.body.get("timestamp") else None
        self.expires_at = expiry_of(self.body.get("expiration_date"))
        return None if self.body["infer"] else prepare(self._drafts())

    @operation(Scope.WRITE, body=Addition)
    def post(self, request: Request) -> Response:
        with audited(self.caller.actor):
            job, results = (self._learn(), []) if self.body["infer"] else self._store()
        message = "Queued for extraction." if self.body["infer"] else "Stored."
        if self.body["not_applied"]:
            message += f" Not supported, and not applied: {', '.join(self.body['not_applied'])}."
        return Response({"message": message, "status": STATUSES[job.status], "event_id": job.id, "results": results})

    def remember(self, data: Any) -> Any:
        return data | {"results": []}

    def replay(self, kept: Any) -> Any:
        return kept | {"results": _results(self, get_job(self.caller, kept["event_id"]))}

    def _names(self) -> dict[str, Any]:
        inner = self.body.get("filters") or {}
        names = {field: self.body.get(field) or inner.get(field) for field in ENTITIES}
        for field, name in names.items():
            if name != (inner.get(field) or name):
                raise Invalid(f"{field}: differs from filters.{field}.")
            if name == "*":
                raise Invalid(f"{field}: * stands for everyone in a filter, so it can't be an id.")
        if not self.caller.bound and not (names["user_id"] or names["agent_id"]):
            if not any(names.values()):
                raise Invalid("user_id: name a user_id, agent_id, app_id or run_id.", "owner_required")
            names["agent_id"] = stand_in_owner(names["run_id"])
        return names

    def _drafts(self) -> list[Draft]:
        party = self.caller.party(self.names["user_id"], self.names["agent_id"])
        drafts = []
        for number, message in enumerate(self.body["messages"]):
            if problem := message_shapes.find_problem(message):
                raise Invalid(f"messages.{number}{problem}")
            content = message_shapes.content_text(message)
            if content.strip() and message.get("role") not in ("system", "developer"):
                drafts.append(self._draft(party.owner, party.agent, content))
        return drafts

    def _draft(self, owner: Any, agent: Any, content: str) -> Draft:
        return Draft(
            owner=owner,
            agent=agent,
            content=content,
            session_id=self.names["run_id"] or "",
            namespace=self.names["app_id"] or "",
            metadata=self.body.get("metadata") or {},
            memory_type=next(iter(self.body.get("categories", ())), "general"),
            created_at=self.said_at,
            expires_at=self.expires_at,
            # As in mem0, each is stored as given: a repeat may carry another run, agent or metadata.
            dedupe=False,
        )

    def _store(self) -> tuple[Job, list[dict[str, Any]]]:
        memories = [create_memory(self.caller, prepared).memory for prepared in self.prepared]
        result = {"memory_ids": [memory.id for memory in memories]}
        job = record_done("add", result, actor=self.caller.actor, subject_id=memories[0].owner_id if memories else None)
        return job, [show_added(memory) for memory in memories]

    def _learn(self) -> Job:
        said_at = timezone.localtime(self.said_at) if self.said_at else None
        agent_id = self.caller.bound_agent.external_id if self.caller.bound_agent else self.names["agent_id"]
        added = add_messages(
            self.caller,
            user_id=self.names["user_id"],
            agent_id=self.names["agent_id"],
            session_id=self.names["run_id"] or stand_in_session(self.names["app_id"], agent_id),
            messages=[NewMessage(new.item, new.created_at or said_at) for new in new_messages(self.body["messages"])],
            namespace=self.names["app_id"] or "",
            metadata=self.body.get("metadata"),
        )
        if self.expires_at is None:
            return added.job
        args = {"message_ids": added.message_ids, "expires_at": self.expires_at, "after": added.job.id}
        return enqueue(
            "expire_learned", args, actor=self.caller.actor, subject_id=added.job.subject_id, serial=added.job.serial
        )


def _results(view: Mem0View, job: Job) -> list[dict[str, Any]]:
    memories = owned_memories(view.caller).filter(id__in=(job.result or {}).get("memory_ids", ()), status=Status.ACTIVE)
    return [show_added(memory) for memory in memories.order_by("created_at")]


def _event(view: Mem0View, job: Job) -> dict[str, Any]:
    return {
        "id": job.id,
        "event_type": EVENT_TYPES.get(job.kind, job.kind.upper()),
        "status": STATUSES[job.status],
        "payload": {},
        "results": _results(view, job) if Scope.READ in view.caller.scopes else [],
        "error": job.error["detail"] if job.error else None,
        "latency": (job.finished_at - job.created_at).total_seconds() * 1000 if job.finished_at else None,
        "created_at": job.created_at,
        "updated_at": job.finished_at or job.created_at,
        "completed_at": job.finished_at,
    }


class Event(Mem0View):
    @operation(ANY_KEY)
    def get(self, request: Request, event_id: UUID) -> Response:
        return Response(_event(self, get_job(self.caller, event_id)))


class Events(Mem0View):
    @operation(Scope.READ, query=Page)
    def get(self, request: Request) -> Response:
        jobs = visible_jobs(self.caller).filter(kind__in=EVENT_TYPES).order_by("-created_at", "id")
        return Response(numbered_page(self, jobs, lambda job: _event(self, job)))
