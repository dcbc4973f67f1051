"""Scenarios played as part of one long history, to count what of that history is hidden with them."""

from collections.abc import Iterator, Sequence

from benchmarks.forgetting.scenarios import Outcome, Scenario, play
from benchmarks.harness.client import Client
from benchmarks.sets import Person
from memories.text.sentences import split_sentences


def play_within(client: Client, person: Person, scenarios: Sequence[Scenario]) -> tuple[list[Outcome], dict[str, str]]:
    """A scenario is left out if its fact is worded like anything in the history or in another, or is in Chinese."""
    client.wait_for(client.send_turns(person.name, person.turns)[1])
    before = _hidden(client, person)
    outcomes = [
        play(client, person.name, one, f"planted{number}-") for number, one in enumerate(_apart(person, scenarios))
    ]
    total = sum(len(split_sentences(turn.text)) for turn in person.turns)
    return outcomes, {
        "history's sentences hidden before": f"{before} of {total}",
        "history's sentences hidden after": f"{_hidden(client, person)} of {total}",
    }


def _apart(person: Person, scenarios: Sequence[Scenario]) -> Iterator[Scenario]:
    said = "\n".join(turn.text for turn in person.turns).casefold()
    for one in scenarios:
        if one.lang == "en" and not any(mark.casefold() in said for mark in [*one.same, *one.paraphrased]):
            said += "\n".join(one.turns).casefold()
            yield one


def _hidden(client: Client, person: Person) -> int:
    count = 0
    for session in dict.fromkeys(turn.session for turn in person.turns):
        path = f"/v1/sessions/{session}/messages?user_id={person.name}&visible=true&limit=200"
        turns = (turn for turn in person.turns if turn.session == session)
        for turn, shown in zip(turns, client.call("GET", path)["items"], strict=False):
            count += sum(span.of(turn.text) not in shown["content"] for span in split_sentences(turn.text))
    return count
