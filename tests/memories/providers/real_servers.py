"""The protocol, against real llama.cpp and Ollama servers. Run it by name, with both programs on the PATH.

The models are too small to answer well. Ollama converts them to GGUF, and llama.cpp serves the same files.
"""

import json
import os
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest
from huggingface_hub import snapshot_download

from memories.providers.chat import ChatError, ChatModel, Endpoint
from memories.providers.chat.selection import Greeting
from memories.providers.chat.usage import tokens_used_today
from memories.providers.embedder import get_embedder
from memories.providers.prompts.extraction import Extraction
from memories.recall.jobs import backlog
from memoryhub.doctor import machine, work
from tenants.scope import tenant_scope
from tests.fixtures.api import run_jobs

MODELS = {"chat": "HuggingFaceTB/SmolLM2-135M-Instruct", "embedder": "sentence-transformers/all-MiniLM-L6-v2"}
FILES = ["model.safetensors", "config.json", "modules.json", "tokenizer*.json", "special_tokens_map.json"]
CONTEXT = "1024"


@contextmanager
def serving(command, environment=lambda port: {}):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command(str(port)), env=os.environ | environment(port), **quiet) as process:
        try:
            while process.poll() is None:
                with suppress(httpx.HTTPError):
                    httpx.get(f"http://127.0.0.1:{port}/v1/models").raise_for_status()
                    break
                time.sleep(0.3)
            assert process.poll() is None
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def mean_pooling_in_one_folder(folder):
    """`ollama create` reads no subfolder, and that is where sentence-transformers keeps the pooling's settings."""
    config, modules = folder / "config.json", folder / "modules.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"pooling_mode_mean_tokens": True}))
    modules.write_text(modules.read_text().replace("1_Pooling", "."))


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    """Its address, and each model's GGUF file."""
    home, files = tmp_path_factory.mktemp("ollama"), {}
    settings = {"HOME": str(home), "OLLAMA_NO_CLOUD": "1", "OLLAMA_CONTEXT_LENGTH": CONTEXT}
    with serving(lambda _: ["ollama", "serve"], lambda port: settings | {"OLLAMA_HOST": f"127.0.0.1:{port}"}) as url:
        for name, repository in MODELS.items():
            folder = Path(snapshot_download(repository, allow_patterns=FILES, local_dir=home / name))
            if name == "embedder":
                mean_pooling_in_one_folder(folder)
            (folder / "Modelfile").write_text("FROM .\nPARAMETER num_thread 1")
            options = {"cwd": folder, "env": os.environ | settings | {"OLLAMA_HOST": url}, "text": True}
            subprocess.run(["ollama", "create", name], check=True, capture_output=True, **options)
            shown = subprocess.check_output(["ollama", "show", "--modelfile", name], **options)
            files[name] = shown.partition("\nFROM ")[2].splitlines()[0]
        yield url, files


@pytest.fixture(scope="module", params=["llama.cpp", "Ollama"])
def urls(request, ollama):
    """The base URLs of the chat model and of the embedder."""
    url, files = ollama
    if request.param == "Ollama":
        yield f"{url}/v1", f"{url}/v1"
        return

    def llama(name, *options):
        return serving(lambda port: ["llama-server", "-m", files[name], "--port", port, "-t", "1", *options])

    with llama("chat", "-c", CONTEXT) as chat, llama("embedder", "--embeddings") as embedder:
        yield f"{chat}/v1", f"{embedder}/v1"


@pytest.fixture
def configured(urls, settings):
    settings.MEMORYHUB_LLM_BASE_URL, settings.MEMORYHUB_EMBEDDING_BASE_URL = urls
    settings.MEMORYHUB_LLM_MODEL, settings.MEMORYHUB_EMBEDDING_MODEL = MODELS
    settings.MEMORYHUB_LLM_EXTRA_BODY, settings.MEMORYHUB_LLM_TIMEOUT = {"temperature": 0, "max_tokens": 150}, 600
    httpx.post(f"{urls[1]}/embeddings", json={"model": "embedder", "input": "load it"}, timeout=120)


def ask(urls, text, schema, **extra_body):
    endpoint = Endpoint(urls[0], "chat", guarded=False, extra_body={"temperature": 0, **extra_body})
    return ChatModel(endpoint, timeout=600).ask([{"role": "user", "content": text}], schema)


def test_the_answer_has_the_shape_that_was_asked_for(urls):
    assert ask(urls, "Say hello.", Greeting, max_tokens=60).greeting


@pytest.mark.parametrize("sentences", [160, 1125])
def test_a_prompt_past_the_context_is_named(urls, sentences):
    with pytest.raises(ChatError) as raised:
        ask(urls, "The cat sat on the mat. " * sentences, Greeting, max_tokens=1)
    assert raised.value.code == "model_context_exceeded"


def test_the_extraction_schema_is_accepted_and_extra_fields_are_obeyed(urls):
    with pytest.raises(ChatError) as raised:
        ask(urls, "I live in Leeds.", Extraction, max_tokens=3)
    assert raised.value.code == "model_reply_cut_off"


def test_a_text_past_the_embedders_window_is_embedded_whole(configured):
    lead = "a, " * 400
    with_words, without, words = get_embedder().embed([f"{lead}zebras graze", lead, "zebras graze"])
    assert with_words @ words > without @ words + 0.01
    assert machine.embedder().status == "ok"


def test_a_conversation_is_learned_from_and_recalled(configured, api, acme):
    texts = ["1, 2; " * 300, "I am allergic to peanuts."]
    for number, text in enumerate(texts):
        body = {"user_id": "u", "messages": [{"role": "user", "content": text}], "extract": bool(number)}
        job_id = api.ok("POST", "/v1/sessions/s/messages", body)["job_id"]
    run_jobs(hurry=True)
    assert api.ok("GET", f"/v1/jobs/{job_id}")["status"] == "succeeded"
    found = api.ok("POST", "/v1/memories/retrieve", {"user_id": "u", "query": "Which food makes me ill?"})
    assert "peanuts" in found["items"][0]["content"]
    with tenant_scope(acme):
        assert tokens_used_today() > 300 and not backlog().exists()
    assert work.backlog().status == "ok"
