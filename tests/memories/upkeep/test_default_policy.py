"""Upkeep takes nothing out of recall that a tenant did not ask it to."""

from memories.upkeep.policy import UpkeepPolicy
from tests.fixtures.upkeep import run_upkeep

OLD = {
    "Had ramen for lunch at Kinoko": "event",
    "Had a falafel wrap for lunch": "event",
    "Skipped lunch to fix the boiler": "event",
    "Return the ladder": "task",
    "The tram was late": "general",
}


def write_old(api, wait_days):
    for content, memory_type in OLD.items():
        api.remember(content, memory_type=memory_type, importance=0.1)
    wait_days(5000)


def test_by_default_the_oldest_and_slightest_memory_can_still_be_recalled(api, wait_days):
    write_old(api, wait_days)
    assert not any(api.ok("POST", "/v1/upkeep/preview", {"days": 5000})["counts"].values())
    assert run_upkeep(api) == {"examined": 5}
    assert [api.recall(content)[0] for content in OLD] == list(OLD)
    assert (UpkeepPolicy().max_memories_per_user, UpkeepPolicy().retention_days) == (0, {})


def test_setting_a_half_life_thins_that_type_alone_and_a_threshold_every_type(api, wait_days):
    write_old(api, wait_days)
    api.ok("PATCH", "/v1/settings", {"upkeep": {"half_life_days": {"task": 7}}})
    run_upkeep(api)
    assert api.listed(status="archived") == ["Return the ladder"]
    api.ok("PATCH", "/v1/settings", {"upkeep": {"archive_below": 0.1}})
    assert run_upkeep(api)["faded"] == 4
