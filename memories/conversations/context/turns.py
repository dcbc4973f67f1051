"""The latest turns as Chat Completions messages, in steps that are kept or dropped whole."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from uuid import UUID

from memories.text import context_block
from memories.text.message_shapes import ToolCall
from memories.text.token_count import could_fit, count_tokens, fits, trim_to_tokens
from memories.text.tokens import normalise

# What chat formats add around each message and each tool call.
MESSAGE_TOKENS = 4
CALL_TOKENS = 8
# Below this, what is left of a trimmed text says nothing.
SHORTEST_TEXT = 12

# The names that chat APIs accept in `name`. Any other goes in front of the text.
_PLAIN_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


@dataclass(frozen=True)
class Turn:
    """A stored message, ready to be shown. `complete` says that none of its text was withheld or trimmed."""

    message_id: UUID
    role: str
    text: str
    name: str = ""
    calls: tuple[ToolCall, ...] = ()
    answers: str = ""
    complete: bool = True

    def as_chat_message(self) -> dict[str, Any]:
        text = self.text.replace(context_block.CLOSE, "&lt;" + context_block.CLOSE[1:])
        if self.role == "tool":
            return {"role": "tool", "tool_call_id": self.answers, "content": text}
        message: dict[str, Any] = {"role": self.role, "content": text}
        if _PLAIN_NAME.fullmatch(self.name):
            message["name"] = self.name
        elif self.name and text:
            message["content"] = f"{self.name}: {text}"
        if self.calls:
            message["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in self.calls
            ]
        return message

    @cached_property
    def tokens(self) -> int:
        message = self.as_chat_message()
        texts = [message[key] for key in ("content", "name", "tool_call_id") if key in message]
        texts += [text for call in self.calls for text in (call.id, call.name, call.arguments)]
        return MESSAGE_TOKENS + CALL_TOKENS * len(self.calls) + sum(map(count_tokens, texts))

    @cached_property
    def gist(self) -> str:
        return normalise(self.text)

    def trimmed(self, max_tokens: int) -> "Turn":
        """The turn with its text, and each call's arguments, within `max_tokens`."""
        text = trim_to_tokens(self.text, max_tokens, keep_end=True)
        calls = tuple(_trimmed_call(call, max_tokens) for call in self.calls)
        if (text, calls) == (self.text, self.calls):
            return self
        return replace(self, text=text, calls=calls, complete=self.complete and text == self.text)


# One message, or an assistant's tool calls followed by all of their results.
Step = tuple[Turn, ...]


def group_steps(turns: Iterable[Turn]) -> list[Step]:
    """Steps, oldest first. Chat APIs refuse a call with no result and a result with no call, so those are left out."""
    drafts: list[_Draft] = []
    waiting: dict[str, _Draft] = {}
    for turn in turns:
        if turn.role == "tool":
            if caller := waiting.pop(turn.answers, None):
                caller.results[turn.answers] = turn
            continue
        if drafts and drafts[-1].awaits_results and turn.calls and not turn.text:
            # The Responses API sends parallel calls as separate items.
            drafts[-1].turn = replace(drafts[-1].turn, calls=drafts[-1].turn.calls + turn.calls)
        elif turn.text or turn.calls:
            drafts.append(_Draft(turn))
        waiting |= {call.id: drafts[-1] for call in turn.calls}
    return [step for draft in drafts if (step := draft.finish())]


def latest_turns(steps: Sequence[Step], allowance: int) -> list[Turn]:
    """The newest steps that fit `allowance`, oldest first, with no gaps. The oldest of them may be trimmed."""
    chosen: list[Turn] = []
    for step in reversed(steps):
        whole = all(could_fit(turn.text, allowance) for turn in step) and _step_tokens(step) <= allowance
        if not whole:
            return [*_shrunk(step, allowance), *chosen]
        chosen[:0] = step
        allowance -= _step_tokens(step)
    return chosen


@dataclass
class _Draft:
    turn: Turn
    results: dict[str, Turn] = field(default_factory=dict)

    @property
    def awaits_results(self) -> bool:
        return bool(self.turn.calls) and not self.results

    def finish(self) -> Step:
        answered = {call.id: call for call in self.turn.calls if call.id in self.results}
        if not (answered or self.turn.text):
            return ()
        if not self.turn.calls:
            return (self.turn,)
        return (replace(self.turn, calls=tuple(answered.values())), *(self.results[call_id] for call_id in answered))


def _step_tokens(step: Step) -> int:
    return sum(turn.tokens for turn in step)


def _shrunk(step: Step, allowance: int) -> Step:
    """The step with its longest texts trimmed until it fits, or nothing if it never does."""
    limit = allowance - MESSAGE_TOKENS
    while limit >= SHORTEST_TEXT:
        step = tuple(turn.trimmed(limit) for turn in step)
        if _step_tokens(step) <= allowance:
            return step
        limit = limit * 3 // 4
    return ()


def _trimmed_call(call: ToolCall, max_tokens: int) -> ToolCall:
    """Arguments must stay valid JSON, so the start of long ones is wrapped."""
    if fits(call.arguments, max_tokens):
        return call
    start = trim_to_tokens(call.arguments, max(max_tokens // 2 - 8, 0))
    return replace(call, arguments=json.dumps({"trimmed": start}, ensure_ascii=False))
