"""ChatGPT's data export: each conversation is a tree, of which the person saw one branch."""

from collections.abc import Iterator
from typing import Any

from memories.transfer.formats import values
from memories.transfer.formats.chatgpt_markers import without_markers
from memories.transfer.formats.times import Times
from memories.transfer.formats.turns import conversation, object_of, session_name
from memories.transfer.records import MessageRecord, Record, Skipped

NAME = "chatgpt"


def matches(item: dict[str, Any]) -> bool:
    return isinstance(item.get("mapping"), dict)


def read(item: dict[str, Any], times: Times) -> Iterator[Record]:
    spoken = [(key, message, text) for key, message in _branch(item) if (text := _spoken_text(message))]
    if item.get("is_do_not_remember"):
        yield Skipped("do_not_remember", len(spoken))
        return
    messages = []
    moment = times.read(item.get("create_time") or None, "create_time")
    for key, message, text in spoken:
        moment = times.read(message.get("create_time") or None, "create_time") or moment
        messages.append(MessageRecord(_role(message), text, created_at=moment, source_id=values.storable(key)))
    # Early exports have no id, but a conversation's first message and its time never change.
    session_id = values.identifier(item.get("conversation_id") or item.get("id"), "id") or session_name(messages[:1])
    yield conversation(messages, session_id=session_id, title=item.get("title"))


def _branch(item: dict[str, Any]) -> list[tuple[str, dict[str, Any]]]:
    """From the root to the current node. The other branches are edits and regenerated answers."""
    nodes = {key: object_of(node) for key, node in item["mapping"].items()}
    key = item.get("current_node")
    if not isinstance(key, str) or key not in nodes:
        key = _latest_leaf(nodes)
    branch: dict[str, dict[str, Any]] = {}
    while isinstance(key, str) and key in nodes and key not in branch:
        branch[key] = object_of(nodes[key].get("message"))
        key = nodes[key].get("parent")
    return list(reversed(branch.items()))


def _latest_leaf(nodes: dict[str, dict[str, Any]]) -> str | None:
    def written(key: str) -> float:
        moment = object_of(nodes[key].get("message")).get("create_time")
        return moment if isinstance(moment, int | float) else 0

    parents = {node["parent"] for node in nodes.values() if isinstance(node.get("parent"), str)}
    return max(reversed([key for key in nodes if key not in parents] or list(nodes)), key=written, default=None)


def _role(message: dict[str, Any]) -> str:
    return values.role(object_of(message.get("author")).get("role")) or ""


def _spoken_text(message: dict[str, Any]) -> str | None:
    content = object_of(message.get("content"))
    if (
        _role(message) not in ("user", "assistant")
        or message.get("recipient") not in (None, "all")
        or object_of(message.get("metadata")).get("is_visually_hidden_from_conversation")
        or content.get("content_type") not in (None, "text", "multimodal_text")
        or not isinstance(content.get("parts"), list)
    ):
        return None
    # Among the strings are objects for images and audio; that for a spoken turn has its transcription as `text`.
    parts = (part.get("text") if isinstance(part, dict) else part for part in content["parts"])
    text = values.text("\n".join(part for part in parts if isinstance(part, str) and part), "content")
    return values.text(without_markers(text), "content") if text else None
