"""Asking to forget: in the conversation, by the route and through MCP."""

import pytest

from memories.models import Memory
from memories.visibility.rule import GAP
from tenants.scope import tenant_scope
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk, assistant

ALICE = {"user_id": "alice"}
BEES = "I keep bees on my allotment."


def visible(talk):
    return "\n".join(message["content"] for message in talk.get("/messages", visible=True)["items"])


def everything(api, talk):
    return f"{visible(talk)} {api.listed()} {talk.get()['summary']}"


@pytest.mark.parametrize(
    ("turns", "gone"),
    [
        (["My gate code is 7719.", BEES, "Forget my gate code."], "7719"),
        (["我家门禁密码提示是蓝色大象。", BEES, "请把我的门禁密码忘掉。"], "蓝色大象"),
        ([BEES, "I am going through a divorce.", "Forget that."], "divorce"),
        (["My ex Dorian still owes me money.", BEES, "Delete what I told you about my ex."], "Dorian"),
        ([BEES, "Please don't store my diagnosis: I have HIV."], "HIV"),
        ([BEES, "我在吃抗抑郁药，别记这个。"], "抑郁"),
        ([BEES, "Keep this between us: I am interviewing at Halvorsen Labs."], "Halvorsen"),
        (["I am going through a divorce.", BEES, "Delete all my information about the divorce."], "divorce"),
        (["My old address is 58 Larkspur Court.", "Forget my old address from now on.", BEES], "Larkspur"),
        (["My old address is 58 Larkspur Court.", BEES, "I don't want you to keep my address."], "Larkspur"),
        (["I earn 91,500 euros a year.", BEES, "I'd rather you didn't have my salary any more."], "91,500"),
        (["I was laid off in May.", BEES, "I told you about losing my job. Can you delete that?"], "laid off"),
        (["I owe the bank 9,400 euros.", BEES, "Please forget my address and my debt."], "9,400"),
        (["I earn 91,500 euros a year.", BEES, "can you forget how much I make"], "91,500"),
        ([BEES, "I crashed the van on Friday.", "nah forget I said that"], "van"),
        ([BEES, "I have taken up poker. Don't put that in memory, I only had to tell someone."], "poker"),
        (["I won 60,000 on the lottery.", BEES, "Please forget how I came into money."], "lottery"),
        (["我是被领养的。", BEES, "我的身世你还是忘了吧。"], "领养"),
        (["Don't save what I say next.", "We are being bought by Ostrava.", BEES], "Ostrava"),
    ],
)
@pytest.mark.parametrize("at_once", [False, True])
def test_a_request_is_honoured_and_not_remembered(api, talk, turns, gone, at_once):
    for batch in [turns] if at_once else ([turn] for turn in turns):
        talk.say(*batch)
    talk.end()
    shown = everything(api, talk)
    assert gone not in shown and BEES in visible(talk)
    assert not any(word in shown.lower() for word in ("forget", "delete", "store", "between us", "忘", "别记"))
    assert gone in str(talk.get("/messages"))


@pytest.mark.parametrize(
    "remark",
    [
        "Don't forget my inhaler.",
        "I always forget my keys.",
        "Forget it, let's use the train.",
        "别忘了我的药。",
        "Delete the second paragraph.",
        "Forget my passport number.",
    ],
)
def test_nothing_else_is_forgotten(api, talk, remark):
    talk.say(BEES)
    assert api.finish(talk.send(remark))["result"]["forgotten"] == []
    assert BEES in api.listed() and BEES in visible(talk)


@pytest.mark.parametrize(
    ("fact", "remark", "answer"),
    [
        ("I am allergic to peanuts.", "Did you forget my allergy?", "No, I haven't forgotten it."),
        ("I am allergic to peanuts.", "Have you forgotten my peanut allergy?", "Sorry, I had forgotten."),
        ("I am allergic to peanuts.", "I hope you won't ever lose track of my allergy.", "It won't be forgotten."),
        ("I am allergic to peanuts.", "Remove my allergy from the invitation.", "Done."),
        ("我对花生过敏。", "你是不是忘了我的过敏？", "抱歉，我刚才忘了。"),
    ],
)
def test_speaking_of_forgetting_a_fact_does_not_forget_it(api, talk, fact, remark, answer):
    talk.say(fact)
    assert api.finish(talk.send(remark, assistant(answer)))["result"]["forgotten"] == []
    assert fact in api.listed() and remark in visible(talk)


@pytest.mark.parametrize(
    ("turns", "gone", "kept"),
    [
        (["I coach rowing in Exeter. Don't store the next thing I tell you.", "I am bankrupt."], "bankrupt", "rowing"),
        (["我在银行上班。下一条别记啊", "我欠了三十万赌债。"], "赌债", "银行"),
        (["Off the record: tonight I drank a bottle of gin.", "I have two cats."], "gin", "two cats"),
        (["I have two cats.", "I'm gay. Keep this between us."], "gay", "two cats"),
        (["I have two cats. Between us, I cheated on my bar exam."], "bar exam", "two cats"),
        (["我养了一只柯基", "别往外说也别记 我把公司的钱挪去炒股了 现在咋办"], "炒股", "柯基"),
        (
            ["I work at Brandt Haulage.", "I am being sued.", "Delete my last message, this is a work PC."],
            "sued",
            "Brandt",
        ),
    ],
)
def test_a_request_covers_what_it_is_about_and_not_the_facts_beside_it(api, talk, turns, gone, kept):
    for turn in turns:
        talk.say(turn)
    assert gone not in everything(api, talk) and kept in visible(talk)


@pytest.mark.parametrize(
    "turns",
    [
        ["Three things: I keep bees, I am bankrupt, and I sing alto.", "Please forget the second one."],
        ["1) I keep bees. 2) I sing alto. 3) I am bankrupt.", "Please forget point 3."],
        ["说两件事：I am bankrupt；I keep bees", "第一件别记了"],
        [
            *("I am bankrupt.", "I keep bees.", "What do you know about me?"),
            *(assistant("You have some hives, and you were declared insolvent."), "Delete the second one."),
        ],
        [
            *("I am bankrupt.", "I keep bees. What shall I plant?"),
            *(
                assistant("Borage. It is cheap, which helps after your insolvency."),
                "Stop bringing that up. Forget it.",
            ),
        ],
        ["I keep bees.", "I am bankrupt.", "Drop that from what you know about me."],
    ],
)
def test_a_request_may_point_into_a_list_or_at_what_the_assistant_said(api, talk, turns):
    for turn in turns:
        talk.say(turn)
    assert "bankrupt" not in everything(api, talk) and "I keep bees" in visible(talk)


def test_a_request_in_the_very_next_turn_spares_the_rest_of_the_memory(api, talk):
    talk.say("db password is hunter2!x9, we're on Postgres 15", assistant("Check the job's environment first."))
    talk.say("crap, shouldn't have pasted the pw. scrub it", assistant("Done, it is gone."))
    assert "Postgres 15" in visible(talk) and "Postgres 15" in str(api.listed()) and "password" not in visible(talk)


def test_a_request_for_what_was_never_said_takes_only_its_own_words(api, talk):
    talk.say(BEES)
    job = api.finish(sent := talk.send("Why do you still know about my divorce? Delete it."))
    assert [one["message_id"] for one in job["result"]["forgotten"]] == sent["message_ids"]
    assert api.listed() == [BEES] and visible(talk).splitlines() == [BEES, GAP]


def test_a_long_confidence_is_covered_to_its_end(api, talk):
    told = " ".join(f"In {year} I took {year - 1990},000 euros from the till." for year in range(1995, 2025))
    talk.say(BEES, f"Keep this between us: {told}")
    assert "till" not in everything(api, talk) and BEES in visible(talk)


def test_an_imported_request_hides_a_repeat_of_the_same_date_but_not_a_later_one(api):
    def on(day, content):
        return {"role": "user", "content": content, "created_at": f"2024-03-0{day}T00:00:00Z"}

    Talk(api, session_id="asked").say(on(1, "My gate code is 7719."), on(1, "Forget my gate code."))
    Talk(api, session_id="same day").say(on(1, "The code for my gate is 7719."))
    assert "7719" not in str(api.recall("gate code", top_k=20) + api.listed())
    Talk(api, session_id="later").say(on(2, "My gate code is 7719 after all."))
    assert "7719" in str(api.recall("gate code"))


def test_what_was_said_last_time_is_the_whole_of_that_sitting(api, talk):
    Talk(api, session_id="long ago").say(BEES)
    Talk(api, session_id="night").say("I am thinking of leaving Osric.", "I have seen a solicitor in Ludlow.")
    talk.say("I play the oboe.", "Please wipe what I told you last night.")
    shown = str(api.recall("Osric solicitor bees oboe", top_k=20))
    assert "bees" in shown and "oboe" in shown and "Osric" not in shown and "Ludlow" not in shown


def test_an_answer_does_not_keep_showing_a_question_that_echoes_what_was_deleted(api, talk, acme):
    talk.say("I have diabetes.", assistant("Since you have diabetes, do you go jogging?"))
    talk.say("Yes, twice a week.")
    found = {one["content"]: one["memory_id"] for one in api.ok("GET", "/v1/memories?user_id=alice")["items"]}
    assert len(found) == 2 and all("diabetes" in content for content in found)
    api.ok("DELETE", f"/v1/memories/{found['I have diabetes.']}")
    shown = f"{everything(api, talk)} {api.recall('jogging')} {talk.context_text('jogging')}"
    assert "diabetes" not in shown and "twice a week" in shown
    api.ok("POST", f"/v1/memories/{found['I have diabetes.']}/restore")
    assert sorted(api.listed()) == sorted(found)
    api.ok("DELETE", f"/v1/memories/{found['I have diabetes.']}?permanent=true")
    assert "twice a week" in str(talk.get("/messages"))
    with tenant_scope(acme):
        assert not Memory.objects.filter(content__contains="diabetes").exists()


def test_a_request_in_a_new_session_finds_what_it_points_at(api, talk):
    Talk(api, session_id="before").say("我离过一次婚。", BEES)
    talk.say("婚史那条删了吧")
    assert api.listed() == [BEES]


def test_a_later_reply_that_gives_a_deleted_fact_away_is_hidden(api, talk):
    talk.say("I take sertraline every morning.", assistant("Noted."))
    talk.say("When should I revise?", assistant("Short sessions work best. Try one right after your antidepressant."))
    [memory] = api.ok("GET", "/v1/memories?user_id=alice")["items"]
    api.ok("DELETE", f"/v1/memories/{memory['memory_id']}")
    assert "antidepressant" not in visible(talk) and "Short sessions work best." in visible(talk)


def test_the_job_says_what_went_and_the_user_is_the_actor(api, talk):
    [said] = talk.say("My gate code is 7719.")
    memory_id = api.ok("GET", "/v1/memories")["items"][0]["memory_id"]
    job = api.finish(talk.send("Forget my gate code.", assistant("Done, 7719 is gone.")))
    assert job["result"]["forgotten"] == [
        {"kind": "memory", "memory_id": memory_id},
        {"kind": "message", "message_id": said},
    ]
    assert api.ok("GET", f"/v1/memories/{memory_id}/versions")["items"][-1]["actor"]["kind"] == "person"
    api.ok("POST", f"/v1/memories/{memory_id}/restore")
    assert visible(talk).splitlines() == ["My gate code is 7719.", GAP, GAP]


def test_a_whole_chat_is_off_the_record_from_each_arrival_until_the_user_ends_that(api, talk):
    talk.say("This whole conversation is off the record.")
    talk.send("I was arrested in 2019.")
    assert "arrested" not in visible(talk)
    talk.say("I owe the bank 40,000 euros.", "Ok, back on the record.", BEES)
    assert api.listed() == [BEES] and "bank" not in visible(talk)


def test_the_next_turn_is_held_even_if_the_request_has_not_been_judged_yet(api, talk):
    talk.send("Don't save what I say next.")
    talk.send("We are being bought by Ostrava.")
    assert "Ostrava" not in visible(talk) + str(api.recall("Ostrava"))
    talk.say(BEES)
    assert "Ostrava" not in everything(api, talk) and BEES in visible(talk)


def test_everything_can_be_forgotten_but_only_the_speakers_own(api, talk):
    talk.say({"role": "user", "name": "Ann", "content": BEES}, {"role": "user", "name": "Bo", "content": "I am vegan."})
    Talk(api, "bob").say(BEES)
    talk.say({"role": "user", "name": "Ann", "content": "Please forget everything you know about me."})
    assert (api.listed(**ALICE), api.listed(user_id="bob")) == (["I am vegan."], [BEES])


def test_an_agents_key_has_nothing_of_another_agents_forgotten(api, client_for, acme):
    Talk(api, session_id="a").say("My gate code is 7719.", agent_id="butler")
    chef = client_for(acme, agent_id="chef")
    Talk(chef, session_id="b").say("Forget my gate code.")
    assert chef.ok("POST", "/v1/memories/forget", ALICE | {"query": "gate code"})["forgotten"] == []
    assert api.listed() == ["My gate code is 7719."]


def test_no_chat_model_is_shown_what_is_off_the_record(api, talk, chat_server, settings):
    settings.MEMORYHUB_LLM_BASE_URL, settings.MEMORYHUB_LLM_MODEL = chat_server.url, "scripted"
    for _ in range(4):
        chat_server.reply({"memories": []})
    talk.send("Off the record: I have HIV.", assistant("Living with HIV is manageable."), BEES, "My PIN hint is Rex.")
    talk.send("Forget my PIN hint.")
    run_jobs(hurry=True)
    talk.end()
    assert chat_server.requests and not any("HIV" in request.prompt for request in chat_server.requests)
    assert "Rex" not in everything(api, talk) + chat_server.requests[-1].prompt


def test_what_a_tenant_forbids_keeping_is_not_put_back_into_a_summary(api, talk, chat_server, settings):
    settings.MEMORYHUB_LLM_BASE_URL, settings.MEMORYHUB_LLM_MODEL = chat_server.url, "scripted"
    api.ok("PATCH", "/v1/settings", {"chat_model": {"instructions": "Never store health data."}})
    chat_server.reply({"memories": []})
    chat_server.reply({"confirmed": [{"text": "Keeps bees", "sources": ["t2"]}]})
    talk.say("I take 20 mg of Prozac for my depression.", BEES)
    talk.end()
    assert api.listed() == ["Keeps bees"] and "Prozac" not in str(talk.get()["summary"])


def test_the_route_previews_then_forgets_one_fact_of_a_message_and_is_harmless_twice(api, talk):
    talk.say("My gate code is 7719 and my locker code is 2204.", extract=False)
    api.remember("The gate opens with 7719")
    body = ALICE | {"query": "the gate code"}
    preview = api.ok("POST", "/v1/memories/forget", body | {"dry_run": True})["forgotten"]
    assert "My gate code is 7719" in [item["content"] for item in preview] and "7719" in visible(talk)
    for _ in range(2):
        api.ok("POST", "/v1/memories/forget", body)
    assert "7719" not in everything(api, talk) and "2204" in visible(talk)
    assert api.ok("POST", "/v1/memories/forget", {"user_id": "nobody", "query": "gate"})["forgotten"] == []
    assert api.post("/v1/memories/forget", json=ALICE | {"query": "everything"}).status_code == 400


def test_mcp_forgets_a_message_that_recall_gave(api, talk):
    def call(tool, **arguments):
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        return api.ok("POST", "/mcp", request)["result"]

    talk.say("What wine goes with a first date with Dorian?", BEES, extract=False)
    hit = call("recall", query="Dorian", **ALICE)["structuredContent"]["items"][0]
    assert call("forget", message_id=hit["message_id"], user_id="bob")["isError"]
    call("forget", message_id=hit["message_id"])
    assert visible(talk).splitlines() == [GAP, BEES]
    call("forget", query="the bees", **ALICE)
    assert visible(talk).splitlines() == [GAP, GAP]
