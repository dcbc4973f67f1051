"""A terminal chat agent with long-term memory, in two calls to memoryhub a turn.

    MEMORYHUB_API_KEY=... python docs/examples/chat_agent.py alice

Set CHAT_BASE_URL, CHAT_MODEL and CHAT_API_KEY to any OpenAI-compatible endpoint. Without them it prints the context
that a model would have been given.
"""

import os
import sys
import uuid
from typing import Any

import httpx
from openai import OpenAI

RULES = {"role": "system", "content": "You are a helpful assistant. Answer in the user's language."}


def post(hub: httpx.Client, path: str, **body: Any) -> Any:
    response = hub.post(path, json=body)
    if response.is_error:
        sys.exit(f"memoryhub refused {path}: {response.text}")
    return response.json()


def answer(messages: list[Any]) -> str | None:
    if "CHAT_BASE_URL" not in os.environ:
        print(*(f"  | {line}" for message in messages for line in message["content"].splitlines()), sep="\n")
        return None
    model = OpenAI(base_url=os.environ["CHAT_BASE_URL"], api_key=os.environ.get("CHAT_API_KEY", "none"))
    completion = model.chat.completions.create(model=os.environ["CHAT_MODEL"], messages=[RULES, *messages])
    return completion.choices[0].message.content


def chat(hub: httpx.Client, user_id: str) -> None:
    session_id, turns = uuid.uuid4().hex, 0
    print("Type a message, or an empty line to finish.")
    while said := sys.stdin.readline().strip():
        context = post(
            hub, "/v1/context", user_id=user_id, session_id=session_id, query=said, max_tokens=1500, include_query=True
        )
        turn = [{"role": "user", "content": said}]
        if reply := answer(context["messages"]):
            print(reply)
            turn.append({"role": "assistant", "content": reply})
        post(hub, f"/v1/sessions/{session_id}/messages", user_id=user_id, messages=turn)
        turns += 1
    if turns:
        post(hub, f"/v1/sessions/{session_id}/end", user_id=user_id)


if __name__ == "__main__":
    if len(sys.argv) != 2 or "MEMORYHUB_API_KEY" not in os.environ:
        sys.exit(__doc__)
    url, key = os.environ.get("MEMORYHUB_URL", "http://127.0.0.1:8000"), os.environ["MEMORYHUB_API_KEY"]
    with httpx.Client(base_url=url, headers={"Authorization": f"Bearer {key}"}, timeout=30) as client:
        chat(client, sys.argv[1])
