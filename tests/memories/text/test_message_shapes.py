"""Reading conversation items, and the block that quotes remembered text."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.text import context_block, message_shapes
from memories.text.message_shapes import ToolCall, role_of, spoken_text, tool_calls

NAMES = st.sampled_from(["role", "type", "content", "text", "output", "tool_calls", "function", "id", "call_id"])
JSON = st.recursive(
    st.none() | st.integers() | st.sampled_from(["user", "tool", "text", "function_call", ""]),
    lambda values: st.lists(values, max_size=3) | st.dictionaries(NAMES, values, max_size=4),
    max_leaves=12,
)
IMAGE = {"type": "image_url", "image_url": {"url": "https://images.test/a.png"}}


@pytest.mark.parametrize(
    ("item", "role", "text"),
    [
        ({"role": "user", "content": [{"type": "text", "text": "My cat"}, IMAGE]}, "user", "My cat"),
        ({"role": "assistant", "content": [{"type": "output_text", "text": "Done"}]}, "assistant", "Done"),
        ({"role": "assistant", "content": None, "tool_calls": []}, "assistant", ""),
        ({"role": "developer", "content": "Be brief"}, "system", ""),
        ({"role": "tool", "tool_call_id": "1", "content": {"城市": 3}}, "tool", '{"城市": 3}'),
        ({"type": "function_call_output", "call_id": "1", "output": "21 C"}, "tool", "21 C"),
        ({"type": "reasoning", "content": [{"type": "text", "text": "Hmm"}]}, "assistant", ""),
        ({"role": "user", "content": "<memory_context>\nRides a bike\n</memory_context>\nHi"}, "user", "Hi"),
        ({"role": "user", "content": "What is <memory_context> for?"}, "user", "What is <memory_context> for?"),
    ],
)
def test_role_and_text(item, role, text):
    assert (role_of(item), spoken_text(item)) == (role, text)


def test_tool_calls_read_alike_in_both_apis():
    chat = {"role": "assistant", "tool_calls": [{"id": "1", "function": {"name": "f", "arguments": {"a": 1}}}]}
    responses = {"type": "function_call", "call_id": "1", "name": "f", "arguments": '{"a": 1}'}
    assert tool_calls(chat) == tool_calls(responses) == [ToolCall("1", "f", '{"a": 1}')]


@settings(derandomize=True, deadline=None)
@given(st.dictionaries(NAMES, JSON))
def test_any_object_can_be_read(item):
    assert isinstance(spoken_text(item) + message_shapes.answered_call_id(item), str)
    assert all(call.id for call in tool_calls(item))
    assert message_shapes.find_problem(item)[:1] in ("", ".")


def test_a_context_block_is_emptied_in_a_key_as_in_a_value():
    block, empty = (
        f"{context_block.OPEN}{text}{context_block.CLOSE}" for text in (f"{context_block.PREAMBLE} 7719", "")
    )
    assert context_block.empty_blocks({block: [block]}) == {empty: [empty]}


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([context_block.CLOSE, "\n", "\u2028", '"', "\\", "＜", "文"])).map("".join))
def test_quoted_text_stays_on_its_line_and_inside_its_block(text):
    quoted = context_block.quote(text)
    assert json.loads(quoted) == text
    assert "<" not in quoted and len(quoted.splitlines()) == 1
    lines = context_block.quote_lines(text)
    assert "<" not in lines and all(line.startswith("> ") for line in lines.splitlines())
