"""Whatever the bytes, reading ends with records or a clear refusal, and can go on from any position."""

import csv
import io
import json
from contextlib import suppress
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from memories.store.fields import check_json
from memories.transfer import reading
from memories.transfer.files import json_items, text
from memories.transfer.formats.times import Times
from memories.transfer.records import BadRow, Conversation, MemoryRecord, UnreadableFile
from tests.fixtures.transfer import as_bytes, chatgpt_conversation, entries, records, zipped

ROWS = [
    {"user_id": "007", "content": f'Line {n},\n"茶"', "created_at": "01/02/2024" if n else "21/02/2024"}
    for n in range(4)
]
SAMPLES = {
    "a.json": as_bytes(
        {"count": 4, "memories": ROWS, "other": [1], "messages": [row | {"role": "user"} for row in ROWS]}
    ),
    "b.json": as_bytes([chatgpt_conversation(name, "Hi", "你好") for name in "abc"]),
    "a.jsonl": "\n".join(["oops", *map(json.dumps, ROWS)]).encode(),
    "a.csv": 'Title\r\nuser,content\r\n007,"两\r\n行"\r\n\r\nb,"Open\r\nc,Last'.encode("utf-16"),
    "a.md": b"# A\nOne\n## B\nTwo\n# C\nThree",
    "a.html": b"<h1>A</h1><p>One<table><tr><td>Two</table><pre>Three</pre>",
}
SAMPLES["a.zip"] = zipped({"0.csv": "x,y\n1,2", **SAMPLES})
KEYS = "mapping current_node parent message author role content parts create_time chat_messages sender text type "
KEYS += "conversations from value system chosen messages memory id user_id metadata created_at time entities results "
KEYS += "conversations_memory project_memories question answer name status tool_calls importance replaced_by"
LEAVES = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.sampled_from(["user", "gpt", "id", "\0", "\ud83d", "<p>"])
)
JSON = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=6),
)


def read_or_refuse(content, name):
    with suppress(UnreadableFile):
        for record in records(content, name):
            if isinstance(record, MemoryRecord):
                check_json([record.content, record.metadata, record.entities, record.user_id], "record")
            if isinstance(record, Conversation):
                check_json([[one.content, one.extra, one.source_id] for one in record.messages], "record")


@settings(max_examples=400)
@given(
    st.sampled_from(sorted(SAMPLES)),
    st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 9), st.binary(max_size=4)), max_size=4),
)
def test_damaged_files(name, edits):
    content = SAMPLES[name]
    for at, removed, added in edits:
        at %= len(content) + 1
        content = content[:at] + added + content[at + removed :]
    read_or_refuse(content, name)


@settings(max_examples=300)
@given(JSON, st.data())
def test_any_value_in_any_place(value, data):
    item = data.draw(
        st.sampled_from(
            [
                chatgpt_conversation("a", "Hi"),
                {
                    "uuid": "u",
                    "created_at": None,
                    "chat_messages": [{"sender": "human", "content": [{"type": "text", "text": "Hi"}]}],
                },
                {"system": "", "chosen": None, "conversations": [{"from": "gpt", "value": "Hi"}]},
                {"messages": [{"role": "user", "content": "Hi", "name": "A", "date": "2024-03-01", "time": "9:30"}]},
                {"id": "1", "memory": "Hi", "app_id": "a", "entities": [], "metadata": {}, "pinned": 1, "status": ""},
            ]
        ).map(lambda sample: json.loads(json.dumps(sample)))
    )
    holder = item
    while True:
        key = data.draw(st.sampled_from(sorted(holder) if isinstance(holder, dict) else range(len(holder))))
        if not (isinstance(holder[key], dict | list) and holder[key] and data.draw(st.integers(0, 3))):
            break
        holder = holder[key]
    holder[key] = value
    read_or_refuse(json.dumps([item, value]), "a.json")


@settings(max_examples=40)
@given(st.sampled_from(sorted(SAMPLES)), st.integers(1, 64))
def test_reading_goes_on_from_any_entry_whatever_the_block_size(name, block):
    whole = [(entry.place, entry.records) for entry in entries(SAMPLES[name], name)]
    with (
        patch.object(text, "BLOCK", block),
        patch.object(reading, "_HEAD", 200),
        patch.object(json_items, "_LOOK_AHEAD", block),
    ):
        for done, entry in enumerate(entries(SAMPLES[name], name), 1):
            assert [(one.place, one.records) for one in entries(SAMPLES[name], name, entry.end)] == whole[done:]


@given(
    st.lists(st.text('ab 茶é,;\t"\n|', max_size=12).map(lambda cell: f"x{cell}x"), min_size=1), st.sampled_from(",;\t")
)
def test_what_a_spreadsheet_writes_is_read_back(contents, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("user_id", "content"), *(("007", cell) for cell in contents)])
    assert [(memory.user_id, memory.content) for memory in records(file.getvalue())] == [
        ("007", cell) for cell in contents
    ]


@settings(max_examples=500)
@given(st.text("0123456789/-.: +TZ年月日点apmr", max_size=30) | st.floats() | st.datetimes().map(str))
def test_a_time_is_read_or_refused(value):
    with suppress(BadRow):
        moment = Times().read(value, "at")
        assert moment is None or isinstance(moment.timestamp(), float)
