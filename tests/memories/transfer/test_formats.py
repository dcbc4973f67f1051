"""Other systems' exports, documents and archives."""

import json

import pytest
from pydantic.alias_generators import to_camel

from memories.transfer import limits
from memories.transfer.formats.documents import SECTION_CHARACTERS
from memories.transfer.records import Failed, TooBig, UnreadableFile
from tests.fixtures.transfer import chatgpt_conversation, entries, records, zipped


def said(conversation):
    return [(message.role, message.content) for message in conversation.messages]


def test_chatgpt_gives_the_branch_that_the_person_saw():
    picture = {"content": {"content_type": "multimodal_text", "parts": [{"asset_pointer": "x"}, "What is this?"]}}
    thoughts = {"content": {"content_type": "thoughts", "thoughts": []}}
    hidden = {"content": {"parts": ["Hidden"]}, "metadata": {"is_visually_hidden_from_conversation": True}}
    call = {"content": {"parts": ["search()"]}, "recipient": "browser"}
    item = chatgpt_conversation("a", picture, thoughts, hidden, call, "Well?", "A fern.")
    item["mapping"]["old"] = {
        "parent": "a-4",
        "message": {"author": {"role": "assistant"}, "content": {"parts": ["No"]}},
    }
    item["mapping"]["root"]["parent"] = "a-5"
    expected = [("user", "What is this?"), ("user", "Well?"), ("assistant", "A fern.")]
    assert said(*records([item], "conversations.json")) == expected
    item["mapping"]["root"]["parent"] = item["current_node"] = None
    assert said(*records([item], "conversations.json")) == expected


def test_claude_conversations_and_memories_in_nested_archives():
    blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Hello"}]
    messages = [
        {"sender": "human", "text": "Hi", "content": []},
        {"sender": "assistant", "text": "Hm Hello", "content": blocks},
    ]
    chats = zipped(
        {"conversations.json": [{"uuid": "u", "created_at": "2024-03-01T00:00:00Z", "chat_messages": messages}]}
    )
    notes = zipped(
        {"memories.json": [{"conversations_memory": "**Work**\n\nTeaches pottery.", "project_memories": {"p": "Kiln"}}]}
    )
    chat, work, project = records(zipped({"conversations-000.zip": chats, "memories-000.zip": notes}), "a.zip")
    assert (said(chat), chat.messages[1].created_at.year) == ([("user", "Hi"), ("assistant", "Hello")], 2024)
    assert (work.content, project.memory_type) == ("Work\n\nTeaches pottery.", "project")


ROOT = "00000000-0000-4000-8000-000000000000"


def claude_chat(*turns, **fields):
    """Each turn is its id, which is also its text, and its parent's."""
    messages = [
        {"uuid": name, "text": name, "sender": "human", "parent_message_uuid": parent, "created_at": 1709224200 + at}
        for at, (name, parent) in enumerate(turns)
    ]
    chat, *skipped = records([{"uuid": "u", "chat_messages": messages, **fields}], "conversations.json")
    return [message.content for message in chat.messages], sum(record.count for record in skipped)


def test_claude_gives_the_branch_that_the_person_saw():
    turns = [("hi", ROOT), ("leeds", "hi"), ("nice", "leeds"), ("porto", "hi"), ("lovely", "porto")]
    assert claude_chat(*turns) == (["hi", "porto", "lovely"], 2)
    assert claude_chat(*turns, current_leaf_message_uuid="nice") == (["hi", "leeds", "nice"], 2)
    for root in (ROOT, None):
        assert claude_chat(("typo", root), ("eh", "typo"), ("edited", root)) == (["edited"], 2)


def test_claude_loses_nothing_where_the_tree_is_missing_or_broken():
    assert claude_chat(("a", None), ("b", None)) == (["a", "b"], 0)
    assert claude_chat(("a", ROOT), ("b", "gone"), ("c", "b")) == (["a", "b", "c"], 0)
    assert claude_chat(("a", "b"), ("b", "a")) == (["a", "b"], 0)


@pytest.mark.parametrize("nested", [False, True])
def test_claudes_memory_files_are_read_beside_its_conversations(nested):
    note = "---\nname: sam\ndescription: A brother\n---\n- [stated] Lives in Ghent"
    files = [{"path": "/people/sam.md", "content": note, "updated_at": "2026-01-05T10:00:00Z"}]
    memories = {"memories/0b9c1f4e-52aa-4c11-9d57-1f0e6a7b8c9d.json": {"account_uuid": "x", "memory_files": files}}
    export = {"conversations.json": [], "users.json": [{"full_name": "Ann"}]}
    [memory] = records(zipped(export | ({"memories-000.zip": zipped(memories)} if nested else memories)), "a.zip")
    assert (memory.content, memory.created_at.year) == ("sam\n\n- Lives in Ghent", 2026)


def test_of_openais_privacy_center_export_only_the_conversations_are_read():
    others = {
        "Financial/Charge History.csv": "date,description,user\n2025-01-01,ChatGPT Plus,ann",
        "User Online Activity/Files__a1-files-0001.zip": zipped({"cv.txt": "My CV"}),
    }
    chats = zipped({"conversations-000.json": [chatgpt_conversation("a", "Hi")], "user.json": {"text": "ann"}})
    export = others | {"User Online Activity/Conversations__a1-chatgpt-0001.zip": chats}
    assert said(*records(zipped(export), "a.zip")) == [("user", "Hi")]
    with pytest.raises(UnreadableFile, match="no conversations"):
        records(zipped(others), "a.zip")


@pytest.mark.parametrize(
    ("marked", "read"),
    [
        (
            "Shut on Mondays. {cite|turn0search1|turn0news2}\nGo early{filecite|turn1file0}.",
            "Shut on Mondays.\nGo early.",
        ),
        ('Try {entity|["city","杭州","China"]} in May', "Try 杭州 in May"),
        ("See {url|the guide|https://a.example}, {url|this|turn0search0}", "See the guide (https://a.example), this"),
        ("\ue203It opens at 9.\ue204 【12†source】【注意】带伞 {cite|tur", "It opens at 9.【注意】带伞"),
        ("Millet&#8203;``【oaicite:0】``&#8203;.", "Millet."),
    ],
)
def test_chatgpts_markers_leave_only_what_was_read(marked, read):
    item = chatgpt_conversation("a", "Well?", marked.translate(str.maketrans("{|}", "\ue200\ue202\ue201")))
    assert said(*records([item], "conversations.json"))[1] == ("assistant", read)


def test_chatgpts_citations_by_index_are_left_out():
    item = chatgpt_conversation("a", "Well?", "吃小米 :contentReference[oaicite:2]{index=2}。")
    assert said(*records([item], "conversations.json"))[1] == ("assistant", "吃小米。")


def test_mem0s_typescript_client_gives_the_same_memories():
    row = {"id": "1", "memory": "Leeds", "app_id": "a", "run_id": "r", "replaced_by": "2", "score_breakdown": {}}
    row |= {"user_id": "7", "created_at": "2024-07-20", "updated_at": "2024-08-01", "expiration_date": "2030-01-01"}
    [memory] = records([{to_camel(name): value for name, value in row.items()}], "dump.json")
    assert [memory] == records([row], "dump.json") and memory.status == "superseded"


def test_openai_lines_keep_tool_calls_and_fail_one_by_one():
    calls = [{"id": "c", "function": {"name": "f", "arguments": {}}}]
    turns = [{"role": "assistant", "tool_calls": calls}, {"role": "tool", "tool_call_id": "c", "content": "42"}]
    line = json.dumps({"messages": turns})
    broken, chat, again = records(f'{{"messages": [\x7f\n{line}\n\n{line}\n', "a.jsonl")
    assert isinstance(broken, Failed)
    assert [message.extra for message in chat.messages] == [{"tool_calls": calls}, {"tool_call_id": "c"}]
    assert chat.session_id == again.session_id


def test_sharegpt_loses_the_pages_markup_only():
    page = '<div class="markdown prose"><p>Use <code>a &lt; b</code></p><button>Copy code</button></div>'
    turns = [{"from": "human", "value": "<p>Is this HTML?</p>"}, {"from": "gpt", "value": page}]
    [chat] = records([{"id": "x", "system": "Be brief", "conversations": turns}], "a.json")
    assert said(chat) == [("system", "Be brief"), ("user", "<p>Is this HTML?</p>"), ("assistant", "Use a < b")]


def test_mem0_memories_keep_their_run_and_their_replacement():
    old = {
        "id": "1",
        "memory": "Leeds",
        "user_id": "007",
        "run_id": "r",
        "role": "user",
        "hash": "h",
        "replaced_by": "2",
    }
    new = {
        "id": "2",
        "memory": "Porto",
        "user_id": "007",
        "categories": ["home"],
        "created_at": "2024-07-20T01:00-07:00",
    }
    first, second = records({"count": 2, "next": None, "results": [old, new]}, "dump.json")
    assert (first.status, first.session_id, first.metadata) == ("superseded", "r", {"role": "user"})
    assert (second.metadata, second.created_at.isoformat()) == ({"categories": ["home"]}, "2024-07-20T01:00:00-07:00")


def test_a_wrapper_lends_its_user_to_its_rows():
    read = records({"memories": ["Likes tea", {"Text": "Rides", "user_id": 7}], "user_id": "ann"}, "upload")
    assert [(memory.content, memory.user_id) for memory in read] == [("Likes tea", "ann"), ("Rides", "7")]


def test_json_that_is_cut_short_keeps_what_came_before():
    whole, rest = records('[{"content": "One"}, {"content": "Tw', "a.json")
    assert (whole.content, "cut short" in rest.reason) == ("One", True)


def test_a_document_is_split_by_heading():
    text = "---\ntitle: x\n---\nHandbook\n===\nIntro\n## Leave\n```\n# code\n```\n#报销\n" + "每月一次。" * 900
    intro, leave, *expenses = records(text, "a.md")[0].passages
    assert (intro.content, leave.content) == ("Handbook\n\nIntro", "Handbook > Leave\n\n```\n# code\n```")
    assert "".join(part.content.removeprefix("报销\n\n") for part in expenses) == "每月一次。" * 900
    assert all(part.content.endswith("。") and len(part.content) < SECTION_CHARACTERS + 10 for part in expenses)


def test_a_bad_file_in_an_archive_costs_only_itself():
    read = entries(zipped({"a.csv": "x,y\n1,2", "b.txt": "Fine", "__MACOSX/._b.txt": b"\0", "c.png": b"\0"}), "a.zip")
    assert [(entry.file, type(entry.records[0]).__name__) for entry in read] == [
        ("a.csv", "Failed"),
        ("b.txt", "DocumentRecord"),
    ]


def test_limits(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1500)
    half = zipped({"a.txt": "x" * 1000})
    with pytest.raises(TooBig):
        records(zipped({"1.zip": half, "2.zip": half}), "a.zip")
    with pytest.raises(UnreadableFile, match="nested"):
        records(zipped({"1.zip": zipped({"2.zip": half})}), "a.zip")
    with pytest.raises(UnreadableFile, match="nested"):
        records("[" * 100_000, "a.json")
    monkeypatch.setattr(limits, "ITEM_CHARACTERS", 1000)
    with pytest.raises(UnreadableFile, match="longer than"):
        records("x" * 600_000, "a.txt")
