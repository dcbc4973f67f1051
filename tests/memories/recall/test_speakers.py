"""A query can name a speaker by the name that they gave in the chat."""

from importlib import import_module

import pytest
from django.apps import apps
from django.db import connection

from memories.models.index import Posting
from memories.recall import RELEVANT
from memories.store.traits import hash64, own_name_term
from memories.text.own_names import own_name
from tests.fixtures.api import run_jobs

CHAT = [
    ("u204", "Hello all, I'm Noor."),
    ("u377", "大家好，我叫林晓。"),
    ("u204", "I went to the museum."),
    ("u377", "I went to the beach."),
]


def chat(api):
    messages = [{"role": "user", "name": name, "content": text} for name, text in CHAT]
    api.ok("POST", "/v1/sessions/room/messages", {"user_id": "alice", "messages": messages, "extract": False})
    run_jobs()


def favoured(api, query):
    body = {"user_id": "alice", "query": query, "explain": True}
    items = api.ok("POST", "/v1/memories/retrieve", body)["items"]
    return {item["speaker"] for item in items if "speaker" in item["signals"]}


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Hi! I'm Zoë, nice to meet you", "zoë"),
        ("oh and my name is tomasz", "tomasz"),
        ("You can call me Bea", "bea"),
        ("叫我小周就行", "小周"),
        ("您好，我是郑雅琴。", "郑雅琴"),
        ("I'm Italian.", ""),
        ("Hi, I'm Noor's sister.", ""),
        ("Call me Monday", ""),
        ("你好，我是程序员。", ""),
        ("我叫外卖吧", ""),
    ],
)
def test_only_an_introduction_gives_a_name(text, name):
    assert own_name(text) == name


def test_a_name_from_an_introduction_picks_that_speaker(api):
    chat(api)
    assert favoured(api, "Where did Noor go?") == {"u204"}
    assert favoured(api, "林晓去了哪里？") == {"u377"}
    assert favoured(api, "Where did Noor and u377 go?") == set()


def test_a_question_about_the_user_by_name_is_not_taken_for_general_knowledge(api):
    def best(query):
        return api.ok("POST", "/v1/memories/retrieve", {"user_id": "alice", "query": query})["items"][0]["score"]

    messages = [{"role": "user", "content": text} for text in ("您好，我是郑雅琴。", "周末去看了海豚表演。")]
    api.ok("POST", "/v1/sessions/s/messages", {"user_id": "alice", "messages": messages, "extract": False})
    run_jobs()
    assert best("郑雅琴看过哪种动物？") >= RELEVANT > best("爱迪生发明过哪种东西？")


def test_a_given_name_is_erased_with_the_person(api, in_acme):
    chat(api)
    posted = Posting.objects.filter(term=hash64(own_name_term("noor")))
    assert posted.exists()
    api.finish(api.ok("POST", "/v1/erasures", {"user_id": "alice"}))
    assert not posted.exists()


def test_introductions_that_were_stored_earlier_are_indexed(api, in_acme):
    chat(api)
    Posting.objects.filter(term=hash64(own_name_term("noor"))).delete()
    assert favoured(api, "Where did Noor go?") == set()
    import_module("memories.migrations.0018_own_names").post_own_names(apps, None)
    assert favoured(api, "Where did Noor go?") == {"u204"}


def test_what_a_speaker_says_of_the_listener_counts_for_less_also_in_older_entries(api, in_acme):
    said = ["Your museum trip sounds fun, you must tell me more.", "My museum trip was fun, I must tell you more."]
    messages = [{"role": "user", "name": "Noor", "content": text} for text in said]
    api.ok("POST", "/v1/sessions/room/messages", {"user_id": "alice", "messages": messages, "extract": False})
    run_jobs()

    def worth():
        body = {"user_id": "alice", "query": "Which trip did Noor take?", "explain": True}
        items = api.ok("POST", "/v1/memories/retrieve", body)["items"]
        return [item["signals"]["speaker"] for text in said for item in items if item["content"] == text]

    of_listener, own = worth()
    assert of_listener < own
    with connection.cursor() as cursor:
        cursor.execute("UPDATE memories_entry SET traits = set_byte(traits, 37, get_byte(traits, 37) & ~32)")
        assert worth() == [own, own]
        for operation in import_module("memories.migrations.0019_addresses").Migration.operations:
            cursor.execute(*operation.sql)
    assert worth() == [of_listener, own]


@pytest.mark.parametrize("greeting", ["你好", "hello"])
def test_a_greeting_is_not_answered_by_an_earlier_one(api, greeting):
    api.remember("郑文博，你好。今天上午我会到公司和你交接工作，文档已整理。")
    api.remember("Hello Ines, the quarterly figures are attached for the auditors to sign.")
    assert api.recall(greeting, min_score=RELEVANT) == []
