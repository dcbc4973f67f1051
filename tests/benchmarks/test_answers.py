"""`bench answers`, from its command line, with a scripted model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.answers.histories import UnreadableSet, read_histories

LOCOMO = {
    "conversation": {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [{"speaker": "Ana", "text": "My dog is called Biscuit.", "blip_caption": "a photo of a beagle"}],
    },
    "qa": [
        {"question": "What is Ana's dog called?", "answer": "Biscuit", "category": 4},
        {"question": "In which year was the dog born?", "answer": 2020, "category": 2},
        {"question": "What is Ben's dog called?", "adversarial_answer": "Biscuit", "category": 5},
    ],
}
LONGMEMEVAL = {
    "question_id": "q1",
    "question_type": "single-session-user",
    "question": "Which city do I live in?",
    "answer": "Porto",
    "question_date": "2023/05/30 (Tue) 20:42",
    "haystack_dates": ["2023/05/21 (Sun) 09:00", "2023/05/20 (Sat) 02:21"],
    "haystack_sessions": [[{"role": "user", "content": "I live in Porto."}], [{"role": "user", "content": "Hello."}]],
}


@pytest.fixture
def file(tmp_path):
    (tmp_path / "set.json").write_text(json.dumps([LOCOMO, LONGMEMEVAL]))
    return tmp_path / "set.json"


def test_both_formats_are_read(file):
    locomo, longmemeval = read_histories(file)
    assert [question.answer for question in locomo.questions] == ["Biscuit", "2020"]
    assert "beagle" in locomo.turns[0].text
    assert [turn.text for turn in longmemeval.turns] == ["Hello.", "I live in Porto."]


@pytest.mark.parametrize("content", [b"", b"\xff\x00\xfe", b"{}", b"[1]", b'[{"qa": []}]', b"[" * 100_000])
def test_another_file_is_refused_with_its_cause(file, content):
    file.write_bytes(content)
    with pytest.raises(UnreadableSet):
        read_histories(file)


def grade(request):
    graded = json.loads(request.body["messages"][-1]["content"])
    return {"correct": graded["reference"] in graded["answer"]}


@pytest.mark.slow
def test_a_run_that_broke_off_is_resumed_and_nothing_is_paid_for_twice(file, chat_server, tmp_path):
    def bench():
        model = {"MEMORYHUB_LLM_BASE_URL": chat_server.url, "MEMORYHUB_LLM_MODEL": "scripted"}
        options = ["--folder", tmp_path / "run", "--price", "1000", "2000", "--parallel", "1", "--json"]
        command = [sys.executable, "-m", "benchmarks.answers", file, *options]
        root = Path(__file__).parents[2]
        return subprocess.run(command, cwd=root, env=os.environ | model, capture_output=True, text=True, timeout=600)

    chat_server.reply({"memories": []}, schema="Extraction", always=True)
    chat_server.reply({}, schema="SessionSummary", always=True)
    chat_server.reply(lambda request: {"answer": request.prompt}, schema="Reply", always=True)
    chat_server.reply(grade, schema="Grade")
    assert "same command again" in bench().stderr

    chat_server.reply(grade, schema="Grade", always=True)
    figures = json.loads(bench().stdout)
    assert figures["by category"] == {"single-hop": 1, "single-session-user": 1, "temporal": 0}
    assert (figures["tokens"]["judging"], figures["cost"]["judging"]) == ({"read": 240, "written": 60}, 0.36)
    assert sum(request.schema == "Extraction" and "Biscuit" in request.prompt for request in chat_server.requests) == 1
    assert sum(request.schema == "Reply" and "Ana's dog" in request.prompt for request in chat_server.requests) == 1
