"""Fitting a context into its budget."""

import json
from uuid import uuid4

from hypothesis import given, settings
from hypothesis import strategies as st

from memories.conversations.context.layout import Note, Section, lay_out
from memories.conversations.context.turns import Turn, group_steps
from memories.text.context_block import CLOSE
from memories.text.message_shapes import ToolCall
from memories.text.token_count import count_tokens

WORDS = st.sampled_from(["word ", "中文。", "\n", CLOSE, "42", "long text, " * 40])
TEXT = st.lists(WORDS, max_size=6).map("".join)
CALL_IDS = st.sampled_from("abc")
CALLS = st.lists(st.builds(ToolCall, CALL_IDS, st.just("find"), TEXT.map(json.dumps)), max_size=2).map(tuple)
TURNS = st.one_of(
    st.builds(Turn, st.uuids(), st.just("user"), TEXT, st.sampled_from(["", "ana", "张 三"])),
    st.builds(Turn, st.uuids(), st.just("assistant"), TEXT, calls=CALLS),
    st.builds(Turn, st.uuids(), st.just("tool"), TEXT, answers=CALL_IDS),
)
NOTES = st.builds(Note, st.sampled_from(Section), TEXT, st.sampled_from(["", "2024-03-01"]))


def said(text, role="user"):
    return Turn(uuid4(), role, text)


def text_of(context):
    return "\n".join(message["content"] for message in context.messages)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(NOTES, max_size=8), st.lists(TURNS, max_size=10), st.integers(1, 900))
def test_any_context_is_within_budget_and_valid_for_a_chat_api(notes, turns, max_tokens):
    context = lay_out(notes, group_steps(turns), max_tokens)
    assert sum(count_tokens(message["content"]) for message in context.messages) <= context.token_count <= max_tokens
    assert text_of(context).count(CLOSE) == sum(message["role"] == "system" for message in context.messages)
    unanswered = []
    for message in context.messages:
        if message["role"] == "tool":
            unanswered.remove(message["tool_call_id"])
        else:
            assert not unanswered
            unanswered = [call["id"] for call in message.get("tool_calls", ())]
            assert all(json.loads(call["function"]["arguments"]) is not None for call in message.get("tool_calls", ()))
    assert not unanswered


def test_the_least_important_goes_first():
    notes = [
        Note(Section.STANDING, "Always answer in French"),
        *(Note(Section.RECALLED, f"Recalled fact number {number}") for number in range(30)),
    ]
    turns = [said(f"Turn number {number} of the talk") for number in range(30)]
    text = text_of(lay_out(notes, group_steps(turns), 200))
    assert all(part in text for part in ("in French", "fact number 0", "Turn number 29"))
    assert not any(part in text for part in ("fact number 29", "Turn number 0"))


def test_nothing_is_said_twice_but_near_twins_both_stay():
    turn = said("My locker is 114, and I never eat fish.")
    locker = Note(Section.RECALLED, "My locker is 114", memory_id=uuid4())
    notes = [Note(Section.STANDING, "Be brief."), Note(Section.SUMMARY, "be brief"), locker]
    notes += [Note(Section.RECALLED, "eat fish"), Note(Section.RECALLED, "My locker is 11")]
    context = lay_out(notes, group_steps([turn]), 1000)
    text = text_of(context).lower()
    assert [text.count(part) for part in ("be brief", "is 114", "eat fish", "is 11\n")] == [1, 1, 2, 1]
    assert context.memory_ids == [locker.memory_id]


def test_parallel_calls_sent_as_separate_items_become_one_message():
    calls = [Turn(uuid4(), "assistant", "", calls=(ToolCall(name, "find", "{}"),)) for name in "ab"]
    results = [Turn(uuid4(), "tool", "x" * 9000, answers=name) for name in "ba"]
    asking, *answers = lay_out([], group_steps(calls + results), 150).messages
    assert [call["id"] for call in asking["tool_calls"]] == [answer["tool_call_id"] for answer in answers] == ["a", "b"]


def test_an_instruction_keeps_its_heading_when_its_message_is_recalled():
    notes = [Note(Section.STANDING, "Be brief."), Note(Section.RECALLED, "Be brief. The key is under the mat.")]
    lines = text_of(lay_out(notes, [], 500)).splitlines()
    assert lines[2:-1] == [Section.STANDING.value, "> Be brief.", "Recalled:", "> … The key is under the mat."]
