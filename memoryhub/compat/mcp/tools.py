"""The tools that a model is offered."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from memories.conversations.context import ContextRequest, build_context
from memories.conversations.extraction.written import judge_draft, write_reconciled
from memories.conversations.forgetting.described import MAX_DESCRIPTION, find_described, whole_message
from memories.conversations.sessions import visible_messages
from memories.knowledge.citations import citation_of
from memories.privacy.items import Erased, erase_message
from memories.recall import Item, RecallQuery, recall
from memories.recall.query import MAX_QUERY_LENGTH, MAX_TOP_K
from memories.store.access import Caller, get_owned_memory
from memories.store.drafts import prepare
from memories.store.edit import edit_memory
from memories.store.fields import MAX_CONTENT, MAX_LENGTHS
from memories.store.lifecycle import delete_memory
from memories.store.subjects import find_subject, matching
from memoryhub.api.fields import CallerId, Flag, Id, Number, Strict, Text, Time, Whole, validated
from memoryhub.api.memories import draft_of, erase_for
from memoryhub.api.openapi import json_schema_of
from memoryhub.api.routes.context import MAX_TOKENS
from tenants.errors import Invalid, NotFound
from tenants.models import Scope

Run = Callable[..., dict[str, Any]]


@dataclass(frozen=True)
class Tool:
    run: Run
    arguments: type[Strict]
    scope: str
    destructive: bool

    def scopes_for(self, arguments: Any) -> list[str]:
        erases = self.destructive and isinstance(arguments, dict) and arguments.get("permanent") is True
        return [self.scope, Scope.ERASE] if erases else [self.scope]

    def described(self, caller: Caller) -> dict[str, Any]:
        schema = json_schema_of(self.arguments)
        if caller.bound:
            # The key says who it is for, so the model is not asked.
            schema["properties"].pop(f"{caller.bound.kind}_id", None)
        return {
            "name": self.run.__name__.rstrip("_"),
            "description": " ".join((self.run.__doc__ or "").split()),
            "inputSchema": schema,
            "annotations": {
                "readOnlyHint": self.scope == Scope.READ,
                "destructiveHint": self.destructive,
                "openWorldHint": False,
            },
        }

    def call(self, caller: Caller, arguments: Any) -> dict[str, Any]:
        caller.require(self.scope)
        given = validated(self.arguments, arguments)
        return self.run(caller, **{name: value for name, value in given.items() if value is not None})


TOOLS: dict[str, Tool] = {}


def tool(arguments: type[Strict], scope: str, *, destructive: bool = False) -> Callable[[Run], Run]:
    """Offer a function as a tool. Its docstring is what the model reads."""

    def register(run: Run) -> Run:
        TOOLS[run.__name__.rstrip("_")] = Tool(run, arguments, scope, destructive)
        return run

    return register


class ForOwner(Strict):
    user_id = CallerId(help_text="The user this is about.")
    agent_id = CallerId(help_text="With no user, the agent whose own memory this is.")


class Remember(ForOwner):
    content = Text(max_length=MAX_CONTENT, help_text="One statement that makes sense alone, in the user's language.")
    memory_type = Text(required=False, max_length=64, help_text="Such as preference, fact, event, project or task.")
    importance = Number(required=False, min_value=0, max_value=1)
    key = CallerId(help_text="A name, such as home_city, for a fact that a later one should replace.")
    expires_at = Time(required=False, allow_null=True)


@tool(Remember, Scope.WRITE)
def remember(caller: Caller, **fields: Any) -> dict[str, Any]:
    """Store a fact, preference, decision or instruction that will matter in later conversations.

    If it changes something that was stored before, that is superseded.
    """
    written = write_reconciled(caller, judge_draft(prepare([draft_of(caller, fields)])[0]))
    memory = written.memory
    return {"memory_id": memory.id, "created": written.created, "status": memory.status, "masked": written.masked}


class Recall(ForOwner):
    query = Text(max_length=MAX_QUERY_LENGTH, help_text="A question or a few words.")
    top_k = Whole(required=False, min_value=1, max_value=MAX_TOP_K)
    as_of = Time(required=False, allow_null=True, help_text="Recall what was true at this time.")


@tool(Recall, Scope.READ)
def recall_(caller: Caller, **fields: Any) -> dict[str, Any]:
    """Search what is remembered, best match first. A score under 0.3 is probably off the topic."""
    return {"items": [_shown(item) for item in recall(caller, RecallQuery(**fields)).items]}


def _shown(item: Item) -> dict[str, Any]:
    shown: dict[str, Any] = {"kind": item.kind, f"{item.kind}_id": item.id, "content": item.content}
    shown |= {"score": item.score, "at": item.at}
    shown |= {"speaker": item.speaker} if item.speaker else {}
    if item.memory and (citation := citation_of(item.memory)):
        shown["document"] = vars(citation)
    return shown | {"passage": item.passage._asdict()} if item.passage else shown


class GetContext(ForOwner):
    query = Text(
        required=False, allow_blank=True, max_length=MAX_QUERY_LENGTH, help_text="What the user has just said."
    )
    session_id = CallerId()
    max_tokens = Whole(required=False, min_value=1, max_value=MAX_TOKENS)


@tool(GetContext, Scope.READ)
def get_context(caller: Caller, **fields: Any) -> dict[str, Any]:
    """Get the user's standing preferences together with what is relevant now. Useful at a conversation's start."""
    return vars(build_context(caller, ContextRequest(**fields)))


class OneMemory(Strict):
    memory_id = Id(help_text="As recall gave it.")
    user_id = CallerId(help_text="If given, the memory must be this user's.")
    agent_id = CallerId(help_text="If given with no user, the memory must be this agent's own.")


def _check_owner(caller: Caller, memory_id: Any, user_id: str | None = None, agent_id: str | None = None) -> None:
    if user_id or agent_id:
        owner = find_subject(caller.party(user_id, agent_id).owner)
        if owner is None or get_owned_memory(caller, memory_id).owner_id != owner.id:
            raise NotFound("There is no such memory.")


class Correct(OneMemory):
    content = Text(max_length=MAX_CONTENT, help_text="The whole corrected statement.")
    reason = Text(required=False, allow_blank=True, max_length=MAX_LENGTHS["reason"])


@tool(Correct, Scope.WRITE)
def correct(caller: Caller, memory_id: Any, content: str, reason: str = "", **owner: str) -> dict[str, Any]:
    """Replace the text of a memory that is wrong. Its earlier text is kept as history and is no longer recalled."""
    _check_owner(caller, memory_id, **owner)
    edited = edit_memory(caller, memory_id, {"content": content}, reason)
    memory = edited.memory
    return {"memory_id": memory.id, "version": memory.version, "status": memory.status, "masked": edited.masked}


class Forget(ForOwner):
    memory_id = Id(required=False, allow_null=True, help_text="A memory, as recall gave it.")
    message_id = Id(required=False, allow_null=True, help_text="Or a message, as recall gave it.")
    query = Text(required=False, allow_null=True, max_length=MAX_DESCRIPTION, help_text='Or a description: "my ex".')
    permanent = Flag(required=False, help_text="Erase it beyond recovery. Only when the user asks for that.")


@tool(Forget, Scope.WRITE, destructive=True)
def forget(caller: Caller, permanent: bool = False, **given: Any) -> dict[str, Any]:
    """Forget a memory, a message, or whatever a description means. It is no longer recalled, nor is any echo of it.
    Staff can restore it unless it is erased."""
    named = {name: given.pop(name) for name in ("memory_id", "message_id", "query") if name in given}
    if len(named) != 1:
        raise Invalid("memory_id: give exactly one of memory_id, message_id and query.")
    status = "erased" if permanent else "deleted"
    if "memory_id" in named:
        _check_owner(caller, named["memory_id"], **given)
        erased = erase_for(caller, named["memory_id"]) if permanent else delete_memory(caller, named["memory_id"])
        doubtful = (
            {"doubtful": [one.id for one in erased.doubtful]} if isinstance(erased, Erased) and erased.doubtful else {}
        )
        return named | {"status": status} | doubtful
    if "message_id" in named:
        return named | {"status": status, "forgotten": _forget_message(caller, named["message_id"], permanent, given)}
    if permanent:
        raise Invalid("permanent: erase by memory_id or message_id, since a description may mean more than you think.")
    owner = caller.party(given.get("user_id"), given.get("agent_id")).owner
    return {"status": status, "forgotten": find_described(caller, owner, named["query"]).forget()}


def _forget_message(caller: Caller, message_id: Any, permanent: bool, owner: dict[str, str]) -> list[dict[str, Any]]:
    messages = visible_messages(caller).filter(id=message_id).select_related("owner").defer("payload")
    if owner:
        messages = messages.filter(matching(caller.party(owner.get("user_id"), owner.get("agent_id")).owner, "owner__"))
    if (message := messages.first()) is None:
        raise NotFound("There is no such message.")
    if not permanent:
        return whole_message(caller, message).forget()
    caller.require(Scope.ERASE)
    erase_message(caller.actor, message)
    return [{"kind": "message", "message_id": message_id}]
