"""The chat client against each provider's own refusals, and the recipes in docs/models.md."""

import json
import re
import socket
import threading
from contextlib import suppress
from email.utils import formatdate
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from memories.providers.chat import ChatError, ChatModel, Endpoint, get_chat_model, try_chat_model
from memories.providers.chat.selection import Greeting
from memories.providers.prompts.extraction import Extraction
from memories.providers.prompts.summary import SessionSummary
from tests.memories.providers import contracts

PAGE = (Path(__file__).parents[3] / "docs/models.md").read_text()
HELLO = {"greeting": "Hello"}


def ask(server, text="Say hello.", **options):
    model = ChatModel(Endpoint(server.url, "scripted", guarded=False), **options)
    return model.ask([{"role": "user", "content": text}], Greeting).greeting


def failure(server, *arguments, **options):
    with pytest.raises(ChatError) as raised:
        ask(server, *arguments, **options)
    return raised.value


@pytest.mark.parametrize("provider", contracts.RULES)
def test_the_recipe_works(provider, chat_server, settings, in_acme):
    url, model, extra = re.search(rf"^\| {provider} \| `(.*?)` \| (.*?) \| `?(.*?)`? ?\|$", PAGE, re.MULTILINE).groups()
    settings.MEMORYHUB_LLM_BASE_URL = f"http://{chat_server.host}{urlsplit(url).path}"
    settings.MEMORYHUB_LLM_MODEL, settings.MEMORYHUB_LLM_API_KEY = model, "the-key"
    settings.MEMORYHUB_LLM_EXTRA_BODY = json.loads(extra or "{}")
    chat_server.rules = contracts.RULES[provider]
    for schema, answer in ((Greeting, HELLO), (Extraction, {"memories": []}), (SessionSummary, {"goal": []})):
        chat_server.reply(answer)
        assert get_chat_model().ask([{"role": "user", "content": "Hi"}], schema) == schema.model_validate(answer)
        assert chat_server.requests[-1].format == ("json_object" if provider == "DeepSeek" else "json_schema")


def test_qwen_without_its_field_is_told_what_to_set(chat_model, in_acme):
    chat_model.rules = contracts.dashscope
    trial = try_chat_model()
    assert (trial.code, len(chat_model.requests)) == ("model_needs_field", 1)
    assert '{"enable_thinking": false}' in trial.detail


@pytest.mark.parametrize(
    ("refusal", "code"),
    [
        pytest.param(refusal, code, id=f"{code}: {provider}")
        for code, refusals in {
            "model_refused": contracts.FILTERED,
            "model_context_exceeded": contracts.TOO_LONG,
            "model_out_of_credit": contracts.OUT_OF_CREDIT,
        }.items()
        for provider, refusal in refusals.items()
    ],
)
def test_a_refusal_is_named_at_once_and_leaves_the_format_alone(chat_server, refusal, code):
    chat_server.queue(refusal)
    chat_server.reply(HELLO)
    error = failure(chat_server)
    assert (error.code, error.retryable, len(chat_server.requests)) == (code, False, 1)
    assert ask(chat_server) == "Hello"
    assert chat_server.requests[-1].format == "json_schema"


@pytest.mark.parametrize("provider", contracts.BUSY)
def test_a_busy_provider_is_asked_again(chat_server, provider):
    chat_server.queue(contracts.BUSY[provider])
    chat_server.reply(HELLO)
    assert ask(chat_server) == "Hello"


def test_an_unexplained_400_is_not_blamed_on_a_format_that_has_worked(chat_server):
    chat_server.reply(HELLO)
    chat_server.fail(400, content="No.")
    assert ask(chat_server) == "Hello"
    assert (failure(chat_server).code, len(chat_server.requests)) == ("model_rejected", 2)


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize("header", ["seconds", "date", "milliseconds"])
def test_no_call_is_made_before_retry_after(chat_server, time_machine, status, header):
    time_machine.move_to(1_800_000_000, tick=False)
    headers = {
        "seconds": {"Retry-After": "40"},
        "date": {"Retry-After": formatdate(1_800_000_040, usegmt=True)},
        "milliseconds": {"retry-after-ms": "40000", "Retry-After": "1"},
    }
    chat_server.fail(status, headers=headers[header])
    chat_server.reply(HELLO)
    assert failure(chat_server).retry_after == 40
    time_machine.shift(30)
    assert (failure(chat_server).retry_after, len(chat_server.requests)) == (10, 1)
    time_machine.shift(11)
    assert ask(chat_server) == "Hello"


@pytest.mark.parametrize(
    ("text", "counted", "was_cut"),
    [
        ("The cat sat on the mat. " * 1125, 2050, True),
        ("我们下周二在杭州开会。" * 1200, 2050, True),
        ("The cat sat on the mat. " * 330, 2048, True),
        ("The cat sat on the mat. " * 330, 2345, False),
        ("我们下周二在杭州开会。" * 300, 1530, False),
        ("The cat sat on the mat. " * 330, 0, False),
    ],
    ids=lambda value: len(value) if isinstance(value, str) else value,
)
def test_a_reply_to_a_prompt_that_ollama_cut_is_refused(chat_server, text, counted, was_cut):
    choice = {"message": {"content": json.dumps(HELLO)}, "finish_reason": "stop"}
    usage = {"prompt_tokens": counted, "completion_tokens": 9, "total_tokens": counted + 9}
    chat_server.reply(None, body={"system_fingerprint": "fp_ollama", "choices": [choice], "usage": usage})
    if was_cut:
        assert failure(chat_server, text).code == "model_context_exceeded"
    else:
        assert ask(chat_server, text) == "Hello"


def test_blank_lines_that_keep_the_connection_alive_do_not_outlast_the_timeout():
    def drip():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
            while not done.wait(0.02):
                connection.send(b"\n")

    done = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(30)
        threading.Thread(target=drip, daemon=True).start()
        endpoint = Endpoint(f"http://127.0.0.1:{listener.getsockname()[1]}", "busy", guarded=False)
        try:
            with pytest.raises(ChatError) as raised:
                ChatModel(endpoint, timeout=0.3).ask([{"role": "user", "content": "Hi"}], Greeting)
        finally:
            done.set()
    assert raised.value.code == "model_timeout"
