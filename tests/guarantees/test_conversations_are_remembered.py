"""With no chat model, what a user said once is in the context when it matters, and in nobody else's."""

import pytest

from tests.fixtures.conversations import Talk


@pytest.mark.parametrize(
    ("instruction", "question", "answer"),
    [
        (
            "回复用 Markdown，500 字以内",
            "我喜欢第{}种方案，它还有哪些风险？",
            "第{}种方案的风险主要在于工期和成本。" * 5,
        ),
        (
            "Always reply in plain text, 120 words at most",
            "I like option {}. Its risks?",
            "Option {} may run late. " * 9,
        ),
    ],
    ids=["zh", "en"],
)
def test_an_instruction_from_turn_two_outlasts_sixty_more(talk, instruction, question, answer):
    talk.say("Hello", {"role": "assistant", "content": "Hello!"}, instruction)
    for first in range(0, 60, 15):
        turns = [(question, "user"), (answer, "assistant")]
        numbers = map(str, range(first, first + 15))
        talk.say(*({"role": role, "content": text.replace("{}", n)} for n in numbers for text, role in turns))
    context = talk.context(question.format(7), max_tokens=600)
    assert context["token_count"] <= 600
    assert all(part in context["messages"][0]["content"] for part in instruction.replace("，", ", ").split(", "))
    assert "59" in context["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("said", "asked", "path"),
    [
        (
            "我叫张三，公司要求所有对外文档必须用公司模板，模板路径是 /template。",
            "我接下来的文档应该用哪个模板？",
            "/template",
        ),
        (
            "I'm Dana. All client decks must use the house theme, which is at /brand/q3.",
            "Which theme do I use?",
            "/brand/q3",
        ),
    ],
    ids=["zh", "en"],
)
def test_a_new_session_knows_what_an_earlier_one_said(talk, api, said, asked, path):
    talk.say(said)
    assert Talk(api, session_id="s2").context_text(asked).count(path) == 1


def test_two_users_with_one_session_id_each_recall_their_own(api):
    addresses = {"alice": "alice@example.com", "bo": "bo@example.org"}
    Talk(api, "alice").say("My e-mail address is alice@example.com")
    Talk(api, "bo").say("我的邮箱是 bo@example.org")
    for user_id, own in addresses.items():
        for session_id in ("s1", "s2"):
            text = Talk(api, user_id, session_id).context_text("What is my e-mail address? 我的邮箱是什么？")
            assert [address for address in addresses.values() if address in text] == [own]


@pytest.mark.parametrize("role", ["system", "user", "assistant"])
def test_our_own_context_sent_back_teaches_nothing(talk, api, role):
    api.remember("Rides a cargo bike")
    talk.say({"role": "system", "content": "You are the depot assistant; I prefer brief replies."}, "ok thanks")
    for _ in range(5):
        block = talk.context("What bike do I ride?")["messages"][0]["content"]
        assert "Rides a cargo bike" in block
        talk.say({"role": role, "content": block})
    assert api.listed() == ["Rides a cargo bike"]
    assert sorted(api.recall("depot assistant cargo bike", top_k=20)) == ["Rides a cargo bike", "ok thanks"]
    assert "cargo" not in str(talk.get("/messages")), "No copy is kept that erasing the memory would miss."
