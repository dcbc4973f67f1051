"""How recall treats what was said: neighbours, speakers and dates, folding, and facts that no longer hold."""

import pytest

from memories.recall import RELEVANT
from tests.fixtures.api import run_jobs

CHATTER = ["The weather has been grim.", "It has, all week.", "The match was dull.", "I fell asleep in it."]


def send(api, turns, session="s1", at=None, user_id="alice", wait=True, **fields):
    """Turns alternate between user and assistant. A turn may be a whole message."""
    messages = [
        {"role": ("user", "assistant")[number % 2], **({"created_at": at} if at else {})}
        | (turn if isinstance(turn, dict) else {"content": turn})
        for number, turn in enumerate(turns)
    ]
    reply = api.ok("POST", f"/v1/sessions/{session}/messages", {"user_id": user_id, "messages": messages, **fields})
    if wait:
        run_jobs()
    return reply["message_ids"]


def retrieve(api, query, **fields):
    return api.ok("POST", "/v1/memories/retrieve", {"query": query, "user_id": "alice", **fields})


def test_a_message_is_found_by_keyword_before_its_job_runs(api):
    ids = send(api, [*CHATTER, "打印机型号是XK-220"], wait=False, agent_id="desk", metadata={"channel": "web"})
    item = retrieve(api, "xk-220")["items"][0]
    assert item["source_message_ids"] == [item["message_id"]] == ids[-1:]
    shown = {name: item[name] for name in ("kind", "role", "session_id", "agent_id", "metadata")}
    assert shown == {
        "kind": "message",
        "role": "user",
        "session_id": "s1",
        "agent_id": "desk",
        "metadata": {"channel": "web"},
    }


def test_system_text_and_other_users_are_never_recalled(api):
    send(api, [{"role": "system", "content": "You are the depot assistant."}, "Welcome to the depot."])
    send(api, ["Where is the depot?"], user_id="bob")
    assert api.recall("depot assistant") == ["Welcome to the depot."]


def test_an_answer_is_found_through_its_question(api):
    send(api, CHATTER, "s0")
    send(api, ["Morning.", "What did you name the new puppy?", "Pretzel, in the end.", "Lovely.", *CHATTER])
    assert "Pretzel, in the end." in api.recall("name of the puppy", include=["messages"], top_k=2, min_score=RELEVANT)


def test_a_speaker_or_a_date_in_the_query_picks_the_turn(api):
    def outing(ana, ben):
        return [
            {"name": "Ana", "content": f"I went to the {ana}."},
            {"name": "李明", "content": f"I went to the {ben}."},
        ]

    send(api, outing("museum", "beach"), "s1", "2024-03-10T12:00:00Z")
    send(api, outing("market", "theatre"), "s2", "2024-07-02T12:00:00Z")
    for query, place in [
        ("Where did Ana go in March 2024?", "museum"),
        ("Where did ana go in July 2024?", "market"),
        ("李明2024年7月2日去了哪里？", "theatre"),
    ]:
        assert place in api.recall(query, include=["messages"])[0]
    assert len(api.recall("outing", include=["messages"], as_of="2024-04-01")) == 2
    assert len(api.recall("outing", include=["messages"], filters={"session_id": "s2"})) == 2
    assert api.recall("outing", include=["messages"], filters={"memory_type": "event"}) == []


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("Which countries have I seen?", "The match was dull, but the food in Portugal was not."),
        ("我玩过哪些乐器？", "下雨没出门，在家练了一下午二胡。"),
    ],
)
def test_a_kind_in_the_query_favours_its_instances(api, query, said):
    send(api, [*CHATTER, said], extract=False)
    items = retrieve(api, query, explain=True)["items"]
    assert [item["content"] for item in items if item["signals"].get("of_kind", 0) > 0] == [said]


def test_a_message_goes_ahead_of_several_memories_that_it_holds(api):
    said = "I have been to Lisbon. I have been to Vienna. I have been to Kyoto. Enough about travel, I must run."
    send(api, [said])
    assert len(api.listed()) == 3
    assert api.recall("Which cities have I been to?", top_k=1) == [said]


def test_a_message_whose_code_differs_in_case_is_not_folded(api):
    api.remember("The voucher code is aB3x")
    send(api, ["The voucher code is Ab3X"], extract=False)
    assert sorted(api.recall("voucher code")) == ["The voucher code is Ab3X", "The voucher code is aB3x"]


def test_a_message_that_only_repeats_a_memory_is_folded_into_it(api):
    ids = send(api, ["I am allergic to peanuts.", "Understood."])
    reply = retrieve(api, "allergies", explain=True)
    assert [item["kind"] for item in reply["items"] if "peanuts" in item["content"]] == ["memory"]
    assert reply["items"][0]["source_message_ids"] == ids[:1]
    assert {each["id"]: each["reason"] for each in reply["left_out"]} == {ids[0]: "folded"}
    assert api.recall("allergies", include=["messages"])[0] == "I am allergic to peanuts."


def test_a_summary_that_only_repeats_a_memory_is_folded_into_it(api):
    send(api, ["I am allergic to peanuts."])
    api.ok("POST", "/v1/sessions/s1/end", {"user_id": "alice"})
    run_jobs()
    assert [item["memory_type"] for item in retrieve(api, "peanuts")["items"]] == ["fact"]
    assert api.recall("peanuts", filters={"memory_type": "summary"}) == ["I am allergic to peanuts."]


def test_a_deleted_fact_is_withheld_from_its_message_and_the_reply_to_it(api):
    send(api, ["My locker is 114. My manager is Priya Nair.", "Noted, locker 114. Anything else?"])
    [locker] = [item for item in api.ok("GET", "/v1/memories")["items"] if "114" in item["content"]]
    assert sum("114" in text for text in api.recall("locker", include=["messages"])) == 2
    api.ok("DELETE", f"/v1/memories/{locker['memory_id']}")
    assert "114" not in str(retrieve(api, "locker", explain=True)["items"][0]["content"]) + str(api.recall("locker"))
    assert "Priya Nair" in api.recall("manager", include=["messages"])[0]


def test_a_superseded_fact_comes_back_only_as_of_its_time(api):
    send(api, ["I live in Leeds."], "s1", "2024-03-01T09:00:00Z")
    send(api, ["I moved to Porto."], "s2", "2024-06-01T09:00:00Z")
    assert api.recall("Where do I live? Leeds?") == ["I moved to Porto."]
    assert api.recall("Where do I live?", as_of="2024-04-01") == ["I live in Leeds."]


def test_a_relevant_leader_does_not_lift_small_talk(api):
    send(api, ["Hi there", "Hello!", "Let's go with Hotel Avenida then.", "OK.", *CHATTER])
    assert api.recall("Which hotel did we pick?", min_score=RELEVANT) == ["Let's go with Hotel Avenida then."]
    assert api.recall("Explain quicksort", min_score=RELEVANT) == []


def test_what_is_said_under_another_name_is_found(api):
    others = [f"{name}在{city}工作。" for name in ("赵敏", "孙浩", "钱磊", "吴芳") for city in ("北京", "厦门", "武汉")]
    said = ["我舅妈叫郑雅琴。", *others, "郑雅琴在昆明工作。", *(text.replace("工作", "出差") for text in others)]
    send(api, [{"role": "user", "content": text} for text in said], extract=False)
    assert "郑雅琴在昆明工作。" in api.recall("我舅妈在哪个城市工作？")[:2]


def test_a_part_of_a_month_narrows_the_date(api):
    for day in ("03", "15", "27"):
        send(api, [f"Dinner with table {int(day) * 7}."], session=day, at=f"2025-05-{day}T12:00:00Z", extract=False)
    assert api.recall("the dinner in late May 2025")[0] == "Dinner with table 189."
    assert api.recall("the dinner in early May 2025")[0] == "Dinner with table 21."
