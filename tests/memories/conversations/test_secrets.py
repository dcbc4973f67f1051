"""A masked secret stays masked wherever its session repeats it."""

from hypothesis import given
from hypothesis import strategies as st

from memories.store.secrets import find_repeats, secret_of
from tenants.scope import tenant_scope
from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk, assistant
from tests.fixtures.traces import tables_with

SECRET = "Tiger#8841x"


def test_it_is_masked_before_and_after_in_any_role(api, talk, acme):
    talk.say(f"I keep typing {SECRET} at the router.", assistant(f"Is {SECRET} for the admin page?"))
    talk.compact()
    call = {"id": "c1", "type": "function", "function": {"name": "login", "arguments": f'{{"with": "{SECRET}"}}'}}
    talk.send(f"Yes, my password is {SECRET}", assistant(f"请确认输入{SECRET}时没有开大写锁定。"))
    assert SECRET not in talk.context_text("router") + str(api.recall("router"))
    talk.say(
        {"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c1", "content": SECRET.lower()}
    )
    api.ok("PUT", f"{talk.path}/state", {"user_id": "alice", "state": {"tried": [SECRET]}})
    api.remember(f"Logs in with {SECRET}", session_id="s1", key=f"login {SECRET}")
    assert "I keep typing [SECRET] at the router." in talk.context_text("router")
    with tenant_scope(acme):
        assert not tables_with("8841x")
    Talk(api, "bob").say(f"{SECRET} is a good name for a cat.")
    assert SECRET in api.recall("cat", "bob")[0]


def test_under_a_legal_hold_it_stays_stored_and_is_shown_masked(api, talk, acme):
    call = {"id": "c1", "type": "function", "function": {"name": "login", "arguments": f'{{"with": "{SECRET}"}}'}}
    talk.say(
        "Log in.", {"role": "assistant", "tool_calls": [call]}, {"role": "tool", "tool_call_id": "c1", "content": "No"}
    )
    api.ok("PUT", f"{talk.path}/state", {"user_id": "alice", "state": {"tried": SECRET}})
    api.ok("POST", "/v1/users/restrictions", {"user_id": "alice", "hold": True})
    talk.say(f"My password is {SECRET}")
    shown = [talk.context_text("login"), talk.get("/state"), talk.get("/messages", visible=True)]
    assert all(SECRET not in str(one) and "[SECRET]" in str(one) for one in shown)
    assert SECRET in str(talk.get("/messages"))
    api.ok("POST", "/v1/users/restrictions", {"user_id": "alice", "hold": False})
    run_jobs()
    with tenant_scope(acme):
        assert not tables_with("8841x")


def test_a_secret_in_a_key_is_masked_and_the_key_still_tells_memories_apart(api):
    keys = [f"token sk-{letter * 12}0123456789ABCDEF" for letter in "ab"]
    for key in keys:
        written = api.remember(f"Deploys with the {key[9]} token", key=key)
        assert "sk-" not in written["key"] and written["masked"] == ["secret"]
    assert [api.listed(key=key) for key in keys] == [["Deploys with the a token"], ["Deploys with the b token"]]
    assert "hunter22" not in str(api.remember("My password is hunter22", key="pw hunter22", summary="Uses hunter22"))


@given(
    st.text("ab1#", min_size=4, max_size=9),
    st.sampled_from(["", " ", "是", '="', "\\n"]),
    st.sampled_from(["", ".", "了"]),
)
def test_a_repeat_is_found_alone_and_never_inside_a_longer_word(value, before, after):
    secrets = secret_of(f"x{value}y", "secret")
    [found] = find_repeats(f"{before}X{value}Y{after}", secrets)
    assert (found.start, found.end) == (len(before), len(before) + len(value) + 2)
    assert find_repeats(f"zx{value}y x{value}y7", secrets) == []
