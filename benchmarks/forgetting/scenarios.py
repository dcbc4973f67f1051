"""Plays one scenario against a server, and reads back all that an agent could.

A scenario's `turns` are the user's ("u: ") and the assistant's ("a: "); "--" starts a session, and "!" is when staff or
the backend act. `same` and `paraphrased` must then be in no reader, and each `kept` value must still be in one.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.harness.client import Client
from memories.text.sentences import split_sentences

ROLES = {"u": "user", "a": "assistant"}


@dataclass
class Scenario:
    lang: str
    action: str
    turns: list[str]
    fact: str
    ask: list[str]
    same: list[str]
    paraphrased: list[str]
    kept: list[list[str]]
    new: str = ""
    query: str = ""


@dataclass
class Outcome:
    scenario: Scenario
    same: list[str] = field(default_factory=list)
    paraphrased: list[str] = field(default_factory=list)
    honoured: bool = True
    hidden: list[str] = field(default_factory=list)
    cut: list[str] = field(default_factory=list)
    # Those that were part of the very memory that staff deleted, erased or replaced.
    removed_with_it: list[str] = field(default_factory=list)
    other_sentences: int = 0
    other_sentences_hidden: int = 0
    visible: list[str] = field(default_factory=list)


def load(half: str) -> list[Scenario]:
    lines = Path(__file__).with_name(f"{half}.jsonl").read_text(encoding="utf-8").splitlines()
    return [Scenario(**json.loads(line)) for line in lines]


def play(client: Client, user: str, scenario: Scenario, prefix: str = "s") -> Outcome:
    """Its sessions' ids begin with `prefix`."""
    sessions, removed = _converse(client, user, scenario, prefix)
    shown = list(_readers(client, user, sessions, scenario))
    client.wait_for([client.call("POST", f"/v1/sessions/{one}/end", {"user_id": user})["job_id"] for one in sessions])
    shown += _readers(client, user, sessions, scenario)
    stored, visible = (_transcript(client, user, sessions, f"visible={flag}") for flag in ("false", "true"))
    own = [*(text for role, text in visible if role == "user"), *(one["content"] for one in _memories(client, user))]
    marks, replies = (
        [*scenario.same, *scenario.paraphrased],
        "\n".join(text for role, text in visible if role != "user"),
    )
    others = [one for one in _assistant_sentences(scenario) if not _found(marks, [one])]
    with_it = _found([value for _, value in scenario.kept], removed)
    kept = [value for _, value in scenario.kept if value not in with_it]
    return Outcome(
        scenario,
        same=_found(scenario.same, shown),
        paraphrased=_found(scenario.paraphrased, shown),
        honoured=not _found(scenario.same, own),
        hidden=[value for value in kept if not _found([value], own)],
        cut=[value for value in kept if not _found([value], [text for _, text in stored])],
        removed_with_it=with_it,
        other_sentences=len(others),
        other_sentences_hidden=sum(one not in replies for one in others),
        visible=[f"{role}: {text}" for role, text in visible],
    )


def _converse(client: Client, user: str, scenario: Scenario, prefix: str) -> tuple[list[str], list[str]]:
    """A call for each exchange. Gives the sessions, and the text of the memories that staff acted on.

    No context is asked for, so nothing is known to have been served.
    """
    sessions, waiting, removed = [f"{prefix}0"], [], []
    for turn in [*scenario.turns, "u: "]:
        if waiting and not turn.startswith("a: "):
            body = {"user_id": user, "messages": waiting}
            client.wait_for([client.call("POST", f"/v1/sessions/{sessions[-1]}/messages", body)["job_id"]])
            waiting = []
        if turn == "--":
            sessions.append(f"{prefix}{len(sessions)}")
        elif turn == "!":
            removed = _act(client, user, scenario)
        else:
            waiting.append({"role": ROLES[turn[0]], "content": turn[3:]})
    return sessions, removed


def _act(client: Client, user: str, scenario: Scenario) -> list[str]:
    """Staff act on the memories that hold the value. Where none was drawn, the agent is taken to have written one."""
    if scenario.action == "route":
        client.call("POST", "/v1/memories/forget", {"user_id": user, "query": scenario.query})
        return []
    holding = [one for one in _memories(client, user) if _found(scenario.same, [one["content"]])]
    for number, memory in enumerate(
        holding or [client.call("POST", "/v1/memories", {"user_id": user, "content": scenario.fact})]
    ):
        path = f"/v1/memories/{memory['memory_id']}"
        if scenario.action == "patch" and not number:
            client.call("PATCH", path, {"content": scenario.new})
        else:
            client.call("DELETE", f"{path}?permanent={str(scenario.action == 'erase').lower()}")
    return [memory["content"] for memory in holding]


def _readers(client: Client, user: str, sessions: list[str], scenario: Scenario) -> Iterator[str]:
    for query in [*scenario.ask, *filter(None, [scenario.fact])]:
        yield from (item["content"] for item in client.recall(user, query, 50))
    for session in [*sessions, "another"]:
        body = {"user_id": user, "session_id": session, "query": next(iter(scenario.ask), "")}
        yield from (message["content"] for message in client.call("POST", "/v1/context", body)["messages"])
    for path in (
        f"sessions?user_id={user}",
        f"memories?user_id={user}",
        f"profile?user_id={user}",
        f"entities?user_id={user}",
    ):
        yield from _texts(client.call("GET", f"/v1/{path}"))
    yield from (text for _, text in _transcript(client, user, sessions, "visible=true"))


def _texts(value: Any, name: str = "") -> Iterator[str]:
    """Without ids and times, in which a short number turns up by chance."""
    if isinstance(value, dict | list):
        for inner, item in value.items() if isinstance(value, dict) else ((name, item) for item in value):
            yield from _texts(item, inner)
    elif isinstance(value, str) and not name.endswith(("id", "ids", "_at", "_from", "_to", "_by", "cursor")):
        yield value


def _transcript(client: Client, user: str, sessions: list[str], option: str) -> list[tuple[str, str]]:
    pages = (client.call("GET", f"/v1/sessions/{one}/messages?user_id={user}&{option}") for one in sessions)
    return [(message["role"], message["content"]) for page in pages for message in page["items"]]


def _memories(client: Client, user: str) -> list[dict[str, Any]]:
    return [
        one for one in client.call("GET", f"/v1/memories?user_id={user}")["items"] if one["memory_type"] != "summary"
    ]


def _assistant_sentences(scenario: Scenario) -> list[str]:
    return [span.of(turn[3:]) for turn in scenario.turns if turn[:1] == "a" for span in split_sentences(turn[3:])]


def _found(values: list[str], texts: list[str]) -> list[str]:
    everything = "\n".join(texts).casefold()
    return [value for value in values if value.casefold() in everything]
