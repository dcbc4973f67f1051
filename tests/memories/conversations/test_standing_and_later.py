"""A context is right even where extraction missed a change: it opens with a profile, and brings what was said later."""

from tests.fixtures.api import run_jobs
from tests.fixtures.conversations import Talk, assistant


def context(api, query, **fields):
    return Talk(api, session_id="new").context_text(query, **fields)


def test_the_profile_opens_a_context_for_any_request_within_its_share(api, talk):
    talk.say("I am allergic to peanuts.", "My name is Priya.", "Always answer in Chinese.", "I love jazz.")
    for number in range(30):
        api.remember(f"I take {number + 1} mg of medicine number {number} for my blood pressure every morning.")
    run_jobs()
    shown = context(api, "Book a restaurant for Friday")
    assert all(word in shown for word in ("peanuts", "Priya", "in Chinese")) and "jazz" not in shown
    small = context(api, "Do I like jazz?", max_tokens=250)
    assert "peanuts" in small and "jazz" in small and small.partition("Recalled:")[0].count("medicine") <= 1


def test_the_profile_keeps_to_its_namespace_and_its_agent(api, talk, client_for, acme):
    talk.say("I am allergic to peanuts.", namespace="health", agent_id="doctor")
    assert "peanuts" in context(api, "Any films?", namespace="health")
    assert "peanuts" not in context(api, "Any films?", namespace="cinema")
    assert "peanuts" not in context(client_for(acme, agent_id="chef"), "Any films?")


def test_a_later_statement_comes_with_the_earlier_and_ahead_of_it(api):
    api.remember("Our team writes its tests with unittest", valid_from="2024-01-05T12:00:00Z")
    api.remember("We switched everything over to pytest", valid_from="2024-06-05T12:00:00Z")
    api.remember("I adore mangoes", valid_from="2024-07-05T12:00:00Z")
    api.remember("We switched to nose", "bob", valid_from="2024-08-05T12:00:00Z")
    run_jobs()
    shown = context(api, "unittest", top_k=1)
    assert shown.index("2024-06-05: We switched") < shown.index("2024-01-05: Our team")
    assert "mangoes" not in shown and "nose" not in shown


def test_greetings_and_acknowledgements_are_not_recalled(api, talk):
    talk.say("Hello there!", "My bicycle is a red Brompton.", assistant("Got it, your bicycle is a red Brompton!"))
    shown = context(api, "Hello, what bicycle do I have?", min_score=0)
    assert shown.count("Brompton") == 1 and "Hello there" not in shown


def test_a_query_that_fits_only_superseded_words_gets_what_holds_now(api, talk):
    talk.say("I write my novels in Scrivener.")
    [old] = api.ok("GET", "/v1/memories?user_id=alice")["items"]
    api.ok("PATCH", f"/v1/memories/{old['memory_id']}", {"key": "k"})
    api.remember("Switched over to Bear", key="k")
    new = api.remember("Switched over to Ulysses", key="k")
    run_jobs()
    assert api.recall("Scrivener", min_score=0.3) == []
    shown = context(api, "Scrivener")
    assert "Ulysses" in shown and "Scrivener" not in shown and "Bear" not in shown
    assert "Ulysses" not in context(api, "How far away is Neptune?")
    assert "Ulysses" not in context(api, "Scrivener", namespace="other")
    api.ok("DELETE", f"/v1/memories/{new['memory_id']}")
    assert "Ulysses" not in context(api, "Scrivener")
