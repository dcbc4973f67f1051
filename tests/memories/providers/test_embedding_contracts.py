"""The remote embedder, its backlog and `doctor`, against each provider's own refusals."""

import time
from types import SimpleNamespace

import numpy as np
import pytest

from memories.providers.embedder import EmbedderUnavailable, current, embedder_status, get_embedder
from memories.recall.jobs import backlog
from memoryhub.doctor import machine, work
from tenants.scope import tenant_scope
from tests.fixtures.api import run_jobs

DENSE = "1, 2; " * 200 + "zebra"
TOO_LONG = {
    "llama.cpp": (500, "input (902 tokens) is too large to process. increase the physical batch size"),
    "Ollama": (400, "the input length exceeds the context length"),
    "vLLM": (400, "This model's maximum context length is 512 tokens."),
    "unexplained": (500, "Internal Server Error"),
}
REFUSED = {
    "DashScope": (400, "Input data may contain inappropriate content.", "data_inspection_failed"),
    "unexplained": (500, "failed to encode response: json: unsupported value: NaN"),
}


def refusing(at_fault, status, message, code=None):
    return lambda texts: (status, {"error": {"message": message, "code": code}}) if any(map(at_fault, texts)) else None


def holds_all_of(server, text):
    """Whether the text's last word has a share in its vector."""
    server.use("wide", 512)
    with_word, without, word = get_embedder().embed([text, text.removesuffix("zebra"), "zebra"])
    return with_word @ word > without @ word + 0.002


@pytest.mark.parametrize("provider", TOO_LONG)
def test_a_text_over_the_limit_is_embedded_whole_in_pieces(embedding_server, provider):
    embedding_server.rules = refusing(lambda text: len(text) > 400, *TOO_LONG[provider])
    assert holds_all_of(embedding_server, DENSE)
    assert machine.embedder().status == "ok"


@pytest.mark.parametrize(("window", "text"), [(256, "a b " * 200 + "zebra"), (512, DENSE)], ids=["small", "dense"])
def test_a_text_that_ollama_would_cut_is_embedded_in_pieces(embedding_server, window, text):
    embedding_server.window = window
    assert holds_all_of(embedding_server, text)


def test_dashscopes_ten_texts_a_request_are_learned_once(embedding_server):
    embedding_server.max_inputs, texts = 10, [f"word{number}" for number in range(64)]
    first = get_embedder().embed(texts)
    embedding_server.requests.clear()
    assert np.allclose(get_embedder().embed(texts), first)
    assert max(len(body["input"]) for _, body in embedding_server.requests) <= 10


@pytest.mark.parametrize("provider", REFUSED)
def test_a_refused_text_holds_up_no_other_and_doctor_names_it(embedding_server, api, acme, provider):
    embedding_server.rules = refusing(lambda text: "forbidden" in text, *REFUSED[provider])
    said = [{"role": "user", "content": text} for text in ("A forbidden text", "About tea", "About coffee")]
    api.ok("POST", "/v1/sessions/s/messages", {"user_id": "u", "messages": said, "extract": False})
    run_jobs()
    with tenant_scope(acme):
        assert [entry.message.text for entry in backlog()] == ["A forbidden text"]
    assert embedder_status().state == "ready"
    finding = work.backlog()
    assert finding.status == "warn" and "refuses one text" in finding.detail


def test_doctor_fails_an_endpoint_that_embeds_only_short_texts(embedding_server):
    embedding_server.rules = refusing(lambda text: len(text) > 100, 502, "Bad gateway")
    assert machine.embedder().status == "fail"


def test_a_rate_limited_endpoint_is_left_alone_until_retry_after(embedding_server, monkeypatch):
    embedder, now = get_embedder(), time.monotonic()
    embedding_server.status, embedding_server.headers = 429, {"Retry-After": "600"}
    with pytest.raises(EmbedderUnavailable):
        embedder.embed(["tea"])
    embedding_server.status, asked = 200, len(embedding_server.requests)
    monkeypatch.setattr(current, "time", SimpleNamespace(monotonic=lambda: now + 500))
    assert get_embedder() is None
    time.sleep(0.1)
    assert len(embedding_server.requests) == asked


def test_extra_fields_are_sent(embedding_server, settings):
    settings.MEMORYHUB_EMBEDDING_EXTRA_BODY = {"dimensions": 8}
    get_embedder().embed(["tea"])
    assert {body["dimensions"] for _, body in embedding_server.requests} == {8}
