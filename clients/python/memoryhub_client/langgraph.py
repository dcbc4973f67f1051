"""A LangGraph `BaseStore`. Install the `langgraph` extra."""

import asyncio
import itertools
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from memoryhub_client.client import Memoryhub
from memoryhub_client.fields import Json, MemoryFields, Owner

Namespace = tuple[str, ...]

ROOT = "langgraph"
MAX_CONTENT = 32_000
MAX_RANKED = 100
ORDERINGS: dict[str, Callable[[Any, Any], bool]] = {
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


class MemoryhubStore(BaseStore):
    """Each item is one memory under an exact key: nothing is extracted from it, and nothing deduplicated.

    Items belong to `user_id`, or to the user whom the label at position `user_at` of their namespace names, so that
    erasing that user reaches them. Items of no user belong to `agent_id`.
    """

    def __init__(
        self, client: Memoryhub, *, user_id: str | None = None, user_at: int | None = None, agent_id: str = ROOT
    ) -> None:
        self.client, self.user_id, self.user_at, self.agent_id = client, user_id, user_at, agent_id

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._run(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _run(self, op: Op) -> Result:
        if isinstance(op, GetOp):
            memory = self._find(op.namespace, op.key)
            return Item(**_item_fields(memory)) if memory else None
        if isinstance(op, SearchOp):
            return self._search(op)
        if isinstance(op, ListNamespacesOp):
            return self._namespaces(op)
        self._put(op)
        return None

    def _owner(self, namespace: Namespace) -> Owner:
        named = namespace[self.user_at] if self.user_at is not None and self.user_at < len(namespace) else None
        return {"user_id": named or self.user_id, "agent_id": self.agent_id}

    def _find(self, namespace: Namespace, key: str) -> Json | None:
        owner = self._owner(namespace)
        # What the server holds for review is left out of searches, but its key still gives it back.
        for status in ("active", "quarantined"):
            for memory in self.client.memories(namespace=_join(namespace), key=key, status=status, **owner):
                if self._is_ours(memory):
                    return memory
        return None

    def _is_ours(self, memory: Json) -> bool:
        """A store of no user must not reach into the items of another store's users."""
        return bool(memory["user_id"] == self._owner(_split(memory["namespace"]))["user_id"])

    def _put(self, op: PutOp) -> None:
        memory = self._find(op.namespace, op.key)
        if op.value is None:
            if memory:
                self.client.delete(memory["memory_id"])
            return
        text = _text_of(op.value, op.index)
        content = text[:MAX_CONTENT] if text else "(not indexed)"
        fields: MemoryFields = {"metadata": {"value": op.value, "indexed": bool(text)}}
        if memory:
            self.client.update(memory["memory_id"], content=content, **fields)
        else:
            fields |= {"namespace": _join(op.namespace), "key": op.key, **self._owner(op.namespace)}
            self.client.remember(content, dedupe=False, **fields)

    def _under(self, prefix: Namespace) -> Iterator[Json]:
        return filter(self._is_ours, self.client.memories(namespace_prefix=_join(prefix), **self._owner(prefix)))

    def _search(self, op: SearchOp) -> list[SearchItem]:
        memories = self._ranked(op) if op.query else self._under(op.namespace_prefix)
        matching = (memory for memory in memories if _matches(memory["metadata"]["value"], op.filter or {}))
        page = itertools.islice(matching, op.offset, op.offset + op.limit)
        return [SearchItem(**_item_fields(memory), score=memory.get("score")) for memory in page]

    def _ranked(self, op: SearchOp) -> Iterator[Json]:
        if self.user_at is not None and self.user_at >= len(op.namespace_prefix):
            raise ValueError("A search with a query needs a namespace prefix that names the user.")
        equal = {name: value for name, value in (op.filter or {}).items() if isinstance(value, str | int | float)}
        filters = {
            "agent_id": self.agent_id,
            "namespace_prefix": _join(op.namespace_prefix),
            "metadata": {"indexed": True, "value": equal},
        }
        top_k = MAX_RANKED if op.filter else max(1, min(op.offset + op.limit, MAX_RANKED))
        owner = self._owner(op.namespace_prefix)
        reply = self.client.recall(op.query or "", top_k=top_k, include=["memories"], filters=filters, **owner)
        return filter(self._is_ours, reply["items"])

    def _namespaces(self, op: ListNamespacesOp) -> list[Namespace]:
        every = {_split(memory["namespace"]) for memory in self._under(())}
        wanted = {found[: op.max_depth] for found in every if all(_fits(found, c) for c in op.match_conditions or ())}
        return sorted(wanted)[op.offset : op.offset + op.limit]


def _join(namespace: Namespace) -> str:
    """LangGraph allows no dot in a label. The last one keeps ("a",) from being a prefix of ("ab",)."""
    if any("." in label for label in namespace):
        raise ValueError("A namespace label can't hold a dot.")
    return "".join(f"{label}." for label in (ROOT, *namespace))


def _split(joined: str) -> Namespace:
    return tuple(joined.split(".")[1:-1])


def _item_fields(memory: Json) -> dict[str, Any]:
    times = {name: datetime.fromisoformat(memory[name]) for name in ("created_at", "updated_at")}
    return {
        "namespace": _split(memory["namespace"]),
        "key": memory["key"],
        "value": memory["metadata"]["value"],
        **times,
    }


def _text_of(value: Mapping[str, Any], index: bool | list[str] | None) -> str:
    if isinstance(index, list):
        return "\n".join(text for path in index for text in get_text_at_path(dict(value), path)).strip()
    return "" if index is False else "\n".join(_leaves(value)).strip()


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _leaves(item)
    elif value is not None:
        yield str(value)


def _fits(namespace: Namespace, condition: MatchCondition) -> bool:
    length = len(condition.path)
    part = namespace[:length] if condition.match_type == "prefix" else namespace[len(namespace) - length :]
    return len(namespace) >= length and all(w in ("*", label) for w, label in zip(condition.path, part, strict=True))


def _matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, list | tuple):
        return isinstance(value, list) and len(value) == len(wanted) and all(map(_matches, value, wanted))
    if not isinstance(wanted, Mapping):
        return bool(value == wanted)
    if any(name.startswith("$") for name in wanted):
        return all(_compares(value, name, operand) for name, operand in wanted.items())
    return isinstance(value, Mapping) and all(_matches(value.get(name), each) for name, each in wanted.items())


def _compares(value: Any, name: str, operand: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == operand) == (name == "$eq")
    if name not in ORDERINGS:
        raise ValueError(f"Unsupported operator: {name}")
    try:
        return ORDERINGS[name](float(value), float(operand))  # as in LangGraph's own stores, "10" is more than "5"
    except (TypeError, ValueError, OverflowError):
        # Where its in-memory store would raise, texts such as dates are compared as texts.
        return isinstance(value, str) and isinstance(operand, str) and ORDERINGS[name](value, operand)
