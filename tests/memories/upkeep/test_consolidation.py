import io
import zipfile

import pytest

from tests.fixtures.api import run_jobs
from tests.fixtures.traces import tables_with
from tests.fixtures.upkeep import reread, run_upkeep, steps_of

MEALS = ["Had ramen for lunch at Kinoko", "Had a falafel wrap for lunch", "Skipped lunch to fix the boiler"]


def undo(api, kind):
    [step] = steps_of(api, kind=kind)
    return api.post(f"/v1/upkeep/steps/{step['step_id']}/undo")


def only(api, memory_type):
    [memory] = api.ok("GET", "/v1/memories", params={"memory_type": memory_type})["items"]
    return memory


def test_near_duplicates_merge_into_the_fullest_and_can_be_parted_for_good(api):
    tea = ["I like green tea", "I really love green tea!", "User likes green tea"]
    for number, content in enumerate([*tea, "我喜欢喝绿茶", "我很喜欢喝绿茶。"]):
        api.remember(content, importance=0.5 + number / 10)
    assert run_upkeep(api)["merged"] == 3
    assert sorted(api.listed()) == ["I really love green tea!", "我很喜欢喝绿茶。"]
    [step] = [step for step in steps_of(api, kind="merge") if len(step["memory_ids"]) == 2]
    assert reread(api, {"memory_id": step["result_id"]})["importance"] == 0.7

    api.ok("POST", f"/v1/upkeep/steps/{step['step_id']}/undo")
    assert "merged" not in run_upkeep(api)
    api.ok("DELETE", f"/v1/memories/{step['result_id']}?permanent=true")
    assert sorted(api.listed()) == [tea[0], tea[2], "我很喜欢喝绿茶。"]


def test_exact_duplicates_merge_and_unmerge(api):
    for _ in range(3):
        api.remember("Rides a cargo bike", dedupe=False)
    assert run_upkeep(api)["merged"] == 2
    assert undo(api, "merge").status_code == 200
    assert len(api.listed()) == 3


def test_nothing_merges_across_owners_scopes_or_meanings(api):
    api.ok("PUT", "/v1/teams/crew/members", {"user_ids": ["alice"]})
    places = [
        *({}, {"user_id": "bob"}, {"namespace": "work"}, {"agent_id": "chef"}, {"access_scope": "global"}),
        *({"access_scope": "team", "team_id": "crew"}, {"memory_type": "fact"}, {"key": "diet"}),
    ]
    for place in places:
        api.remember("I eat fish", dedupe=False, **place)
    for content in ("I don't eat fish", "My locker is 114", "My locker is 141", "My son's locker is 114"):
        api.remember(content)
    assert "merged" not in run_upkeep(api)


def test_a_corrected_fact_does_not_return_through_its_merged_copy(api):
    kept = api.remember("I live in Leeds")
    api.remember("Lives in Leeds.")
    run_upkeep(api)
    api.ok("PATCH", f"/v1/memories/{kept['memory_id']}", {"content": "I live in Porto"})
    run_jobs()
    assert undo(api, "merge").json()["code"] == "outdated"
    assert api.recall("where do I live") == ["I live in Porto"]


def test_erasing_the_kept_memory_takes_its_copies(api):
    kept = api.remember("The shed key is under the gnome")
    api.remember("Shed key is under the gnome!")
    run_upkeep(api)
    api.ok("DELETE", f"/v1/memories/{kept['memory_id']}?permanent=true")
    assert api.listed(status="archived") == []


@pytest.fixture
def meals(api, wait_days, thinning):
    written = [api.remember(content, memory_type="event") for content in MEALS]
    api.remember("Lunch is at noon", memory_type="fact")
    api.remember("Had soup for lunch", memory_type="event", namespace="work")
    wait_days(120)
    return written


def test_old_detail_is_distilled_into_a_summary_that_can_be_undone(api, meals):
    counts = run_upkeep(api)
    assert (counts["distilled"], counts["summaries"]) == (3, 1)
    assert sorted(api.listed(status="archived")) == sorted(MEALS)
    assert all(meal in api.recall("where did I have ramen")[0] for meal in MEALS)
    assert set(steps_of(api, kind="distil")[0]["memory_ids"]) == {meal["memory_id"] for meal in meals}

    undo(api, "distil")
    assert api.listed(memory_type="summary") == []
    assert set(MEALS) <= set(api.listed())


def test_a_sources_correction_and_later_erasure_rebuild_the_summary(api, meals):
    run_upkeep(api)
    ramen = f"/v1/memories/{meals[0]['memory_id']}"
    api.ok("PATCH", ramen, {"content": "Had udon for lunch at Kinoko"})
    assert not any("ramen" in found for found in api.recall("ramen"))
    run_jobs()
    assert "udon" in only(api, "summary")["content"]

    api.ok("DELETE", ramen)
    run_jobs()
    assert "Kinoko" not in only(api, "summary")["content"]
    api.ok("DELETE", f"{ramen}?permanent=true")
    run_jobs()
    summary = only(api, "summary")
    assert "falafel" in summary["content"]
    assert "Kinoko" not in api.get(f"/v1/memories/{summary['memory_id']}/versions").text

    api.ok("DELETE", f"/v1/memories/{meals[1]['memory_id']}")
    run_jobs()
    assert api.listed(memory_type="summary") == []
    assert MEALS[2] in api.listed()


def test_export_redaction_and_erasure_reach_summaries_and_entities(api, meals):
    run_upkeep(api)
    export = api.finish(api.ok("POST", "/v1/exports", {"user_id": "alice"}))["result"]
    with zipfile.ZipFile(io.BytesIO(api.get(export["download_url"]).content)) as archive:
        exported = b"".join(map(archive.read, archive.namelist()))
    assert all(word in exported for word in (b"Earlier, from", b"entity_mentions", b"upkeep_steps"))

    assert {"memories_mention", "memories_memory"} <= tables_with("Kinoko")
    api.ok("POST", "/v1/redactions", {"user_id": "alice", "text": "Kinoko"})
    run_upkeep(api)
    assert tables_with("Kinoko") == set()
    assert "falafel" in only(api, "summary")["content"]
    api.finish(api.ok("POST", "/v1/erasures", {"user_id": "alice"}))
    assert (tables_with("falafel"), steps_of(api)) == (set(), [])


def test_an_erased_summary_is_not_written_again(api, meals):
    run_upkeep(api)
    api.ok("DELETE", f"/v1/memories/{only(api, 'summary')['memory_id']}?permanent=true")
    run_upkeep(api)
    assert api.listed(memory_type="summary") == []


@pytest.fixture
def sessions(api):
    said = ["Signed up for pottery", "My pottery glaze cracked", "Bought a wheel for pottery"]
    for content in ("Took up yoga", "Yoga hurts my wrists", "Bought a yoga mat"):
        api.remember(content, session_id="only")
    return [api.remember(content, session_id=f"s{number}") for number, content in enumerate(said)]


def test_a_theme_across_sessions_becomes_a_reflection_that_rests_on_its_evidence(api, sessions):
    assert run_upkeep(api)["reflections"] == 1
    assert "pottery" in only(api, "reflection")["content"]
    assert set(steps_of(api, kind="reflect")[0]["memory_ids"]) == {each["memory_id"] for each in sessions}
    api.ok("PATCH", f"/v1/memories/{sessions[0]['memory_id']}", {"content": "Signed up for fencing"})
    run_jobs()
    assert api.listed(memory_type="reflection") == []


def test_a_reflection_is_in_its_evidences_language_and_stays_undone(api):
    for number, content in enumerate(["最近开始练书法", "书法老师夸我进步了", "买了一套书法用的毛笔"]):
        api.remember(content, session_id=f"s{number}")
    run_upkeep(api)
    assert only(api, "reflection")["content"].startswith("反复出现的话题：书法")
    undo(api, "reflect")
    api.remember("周末去看书法展", session_id="s9")
    assert "reflections" not in run_upkeep(api)


def test_a_chat_model_words_reflections(api, sessions, chat_model):
    chat_model.reply({"insight": "Is taking pottery seriously.", "evidence": [1, 2, 3]}, schema="Insight")
    run_upkeep(api)
    assert only(api, "reflection")["content"] == "Is taking pottery seriously."


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ({"summary": "Lunched on ramen and falafel."}, "Lunched on"),
        ({"summary": "Ate 987 meals."}, MEALS[0]),
        ("", MEALS[0]),
    ],
)
def test_a_models_summary_is_used_unless_it_invents_or_fails(api, meals, chat_model, answer, expected):
    chat_model.reply(answer, schema="Distilled", always=True)
    run_upkeep(api)
    assert expected in only(api, "summary")["content"]
