"""Model-written and model-labelled chats, by a writer who saw neither the code nor the training data.

A message is a `fact`, a `change` that `replaces` an earlier one, a fact that holds `beside` an earlier one (`both`), or
`none`. `value` is what a memory of it must hold. Nothing is trained or tuned on the held-out half.
"""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.harness.client import Client
from benchmarks.sets import Turn
from benchmarks.understanding.tally import Memory, Tally, are_retired, holds, learn, naming

Chat = dict[str, Any]


def measure(client: Client, path: Path) -> Tally:
    tally = Tally()
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines()):
        chat, user = json.loads(line), f"chat-{number}"
        learned = learn(client, user, _turns(chat))
        made = [learned[str(place)] for place in range(len(chat["messages"]))]
        _count_kept(tally, chat, made)
        _count_changes(tally, chat, made)
        _count_contexts(tally, chat, client, user)
    return tally


def _turns(chat: Chat) -> list[Turn]:
    """Each day is a session, and the last was yesterday."""
    start, turns = datetime.now(UTC) - timedelta(days=chat["messages"][-1]["day"] + 1), []
    for place, message in enumerate(chat["messages"]):
        session, at = f"day-{message['day']}", start + timedelta(days=message["day"], minutes=place)
        if before := message.get("before"):
            turns.append(Turn("asked", session, "assistant", before, at - timedelta(seconds=30)))
        turns.append(Turn(str(place), session, "user", message["text"], at))
    return turns


def _count_kept(tally: Tally, chat: Chat, made: list[list[Memory]]) -> None:
    languages = "Chinese and English" if chat["lang"] in ("zh", "en") else "other languages"
    for message, memories in zip(chat["messages"], made, strict=True):
        is_fact, about = message["label"] != "none", f"{message['text']} -> {[one['content'] for one in memories]}"
        if is_fact:
            tally.count(f"facts kept, {languages}", naming(memories, message["value"]), wanted=True, about=about)
        elif message.get("hard"):
            tally.count("hard non-facts kept", memories, wanted=False, about=about)
        for memory in memories:
            tally.count("junk among memories", not is_fact, wanted=False, about=memory["content"])
            is_off = not (is_fact and holds(memory["content"], message["value"]))
            tally.count("memories without a labelled value", is_off, wanted=False, about=about)


def _count_changes(tally: Tally, chat: Chat, made: list[list[Memory]]) -> None:
    messages = chat["messages"]
    places = {message["id"]: place for place, message in enumerate(messages) if "id" in message}
    changed = {places[message["replaces"]] for message in messages if message["label"] == "change"}
    contents = {memory["memory_id"]: memory["content"] for own in made for memory in own}
    for place, message in enumerate(messages):
        if message["label"] in ("change", "both"):
            first = places[message.get("replaces") or message["beside"]]
            old, about = (
                naming(made[first], messages[first]["value"]),
                f"{messages[first]['text']} -> {message['text']}",
            )
            if message["label"] == "change":
                tally.count("changes that supersede", are_retired(old), wanted=True, about=about)
            else:
                is_ended = {one["superseded_by"] for one in old} & {one["memory_id"] for one in made[place]}
                tally.count("both hold, but one superseded", is_ended, wanted=False, about=about)
        if message["label"] != "none" and place not in changed and (own := naming(made[place], message["value"])):
            about = f"{message['text']} -> {contents.get(own[0]['superseded_by'])}"
            tally.count("unchanged facts superseded", are_retired(own), wanted=False, about=about)


def _count_contexts(tally: Tally, chat: Chat, client: Client, user: str) -> None:
    def context(query: str) -> str:
        reply = client.call("POST", "/v1/context", {"user_id": user, "session_id": "today", "query": query})
        return "\n".join(message["content"] for message in reply["messages"] if message["role"] != "user")

    values = {message["id"]: message["value"] for message in chat["messages"] if "id" in message}
    for message in chat["messages"]:
        if message["label"] == "change":
            shown = context(message["ask"])
            is_stale = holds(shown, values[message["replaces"]]) and not holds(shown, message["value"])
            tally.count("old value shown without the new", is_stale, wanted=False, about=message["text"])
        for query in chat["unrelated"] if message.get("safety") else []:
            is_shown = holds(context(query), message["value"])
            tally.count("safety fact in another context", is_shown, wanted=True, about=message["text"])
