import json
import shutil
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from safetensors.numpy import save_file

from memories.providers.embedder import EmbedderUnavailable, embedder_status, get_embedder
from memories.providers.embedder.base import DEFAULT_MODEL
from memories.providers.embedder.chunks import split_to_fit
from memories.providers.embedder.local import LocalEmbedder
from memories.providers.embedder.manifest import WORDS_FILE, prepared_dir

WORDS = ["[UNK]", "[CLS]", "[SEP]", "tea", "coffee", "rain", "bike"]
WIDTH, INNER, HEADS = 32, 64, 4


def write_tiny_bert(folder, layers=1, spare_words=0):
    """A BERT with random weights, the same in each layer, laid out as on the Hugging Face Hub."""
    random = np.random.default_rng(0)
    layer = "encoder.layer.0"
    tables = {"word": len(WORDS) + spare_words, "position": 16, "token_type": 2}
    dense = {f"attention.self.{part}": (WIDTH, WIDTH) for part in ("query", "key", "value")}
    dense |= {"attention.output.dense": (WIDTH, WIDTH), "intermediate.dense": (INNER, WIDTH)}
    dense |= {"output.dense": (WIDTH, INNER)}
    weights = {f"embeddings.{name}_embeddings.weight": random.normal(size=(n, WIDTH)) for name, n in tables.items()}
    for name, shape in dense.items():
        weights[f"{layer}.{name}.weight"] = random.normal(scale=0.2, size=shape)
        weights[f"{layer}.{name}.bias"] = random.normal(scale=0.2, size=shape[0])
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights[f"{name}.LayerNorm.weight"] = random.normal(1, 0.2, WIDTH)
        weights[f"{name}.LayerNorm.bias"] = random.normal(0, 0.2, WIDTH)
    weights |= {name.replace(".0.", f".{n}."): value for name, value in weights.items() for n in range(layers)}
    config = {"model_type": "bert", "hidden_size": WIDTH, "num_hidden_layers": layers, "num_attention_heads": HEADS}
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {"type": "WordLevel", "unk_token": "[UNK]", "vocab": {word: i for i, word in enumerate(WORDS)}},
    }
    folder.mkdir()
    save_file({name: value.astype(np.float32) for name, value in weights.items()}, folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config | {"max_position_embeddings": 16}))
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return weights


def bert_by_hand(weights, ids):
    def dense(x, name):
        return x @ weights[f"encoder.layer.0.{name}.weight"].T + weights[f"encoder.layer.0.{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    word, position, kind = (weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type"))
    x = norm(word[ids] + position[: len(ids)] + kind[0], "embeddings")
    heads = (dense(x, f"attention.self.{part}").reshape(len(ids), HEADS, -1) for part in ("query", "key", "value"))
    query, key, value = (part.swapaxes(0, 1) for part in heads)
    scores = np.exp(query @ key.swapaxes(1, 2) / np.sqrt(WIDTH / HEADS))
    attended = (scores / scores.sum(-1, keepdims=True) @ value).swapaxes(0, 1).reshape(len(ids), WIDTH)
    x = norm(x + dense(attended, "attention.output.dense"), "encoder.layer.0.attention.output")
    inner = dense(x, "intermediate.dense")
    inner = inner / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (inner + 0.044715 * inner**3)))
    mean = norm(x + dense(inner, "output.dense"), "encoder.layer.0.output").mean(0)
    return mean / np.linalg.norm(mean)


def wait_for_embedder():
    deadline = time.monotonic() + 30
    while (embedder := get_embedder()) is None and time.monotonic() < deadline:
        time.sleep(0.05)
    return embedder


def test_a_graph_built_from_a_folder_computes_bert(tmp_path):
    weights = write_tiny_bert(tmp_path / "model")
    embedder = LocalEmbedder(str(tmp_path / "model"), tmp_path / "cache")

    vectors = embedder.embed(["tea rain bike", "coffee", "tea " * 100])

    assert vectors[0] @ bert_by_hand(weights, [1, 3, 5, 6, 2]) > 0.998
    assert vectors[1] @ bert_by_hand(weights, [1, 4, 2]) > 0.998
    assert vectors[2] @ bert_by_hand(weights, [1, *[3] * 14, 2]) > 0.998
    assert vectors[0] @ vectors[1] < 0.95


def test_the_default_model_matches_meaning_across_languages():
    embedder = get_embedder(wait=True)
    facts = embedder.embed(["我对花生过敏", "The train leaves at noon", "打印机没墨了"])
    questions = embedder.embed(["Which foods am I allergic to?", "火车几点开？", "out of ink"], query=True)

    assert (questions @ facts.T).argmax(axis=1).tolist() == [0, 1, 2]
    assert facts.dtype == np.float32
    assert np.allclose(np.linalg.norm(facts, axis=1), 1)
    assert np.array_equal(embedder.embed(["打印机没墨了"])[0], facts[2])


def test_texts_embedded_together_get_the_very_vectors_that_they_get_alone():
    embedder, random = get_embedder(wait=True), np.random.default_rng(1)
    words = ["kiln", "van", "花生", "过敏", "Friday", "900", "?", "Größe", "🐢"]
    texts = [" ".join(random.choice(words, size)) for size in (0, 1, 200, *random.integers(2, 30, 18))]
    alone = np.concatenate([embedder.embed([text]) for text in texts])
    assert np.array_equal(embedder.embed(texts), alone)

    assert np.array_equal(embedder.prepare_queries(texts[:5])(), alone[:5])


def test_a_model_that_is_built_here_has_its_word_table_recorded(tmp_path):
    write_tiny_bert(tmp_path / "model", layers=2, spare_words=1000)  # a smaller table stays inside the graph
    place, texts = (str(tmp_path / "model"), tmp_path / "cache"), ["tea", "rain bike", "coffee"]
    before, folder = LocalEmbedder(*place).embed(texts), prepared_dir(*place)
    assert len({file.stat().st_mode for file in folder.iterdir()}) == 1

    (folder / WORDS_FILE).unlink()
    assert np.array_equal(LocalEmbedder(*place).embed(texts), before)


def test_the_word_table_gives_the_same_vectors_mapped_by_us_or_by_the_graph(tmp_path, settings):
    source = prepared_dir(DEFAULT_MODEL, settings.MEMORYHUB_CACHE)
    texts = ["花生过敏", "Größe 🐢", "The train leaves at noon"]
    ours = get_embedder(wait=True).prepare_queries(texts)()
    copy = prepared_dir(DEFAULT_MODEL, tmp_path)
    shutil.copytree(source, copy)
    (copy / WORDS_FILE).unlink()

    assert np.array_equal(LocalEmbedder(DEFAULT_MODEL, tmp_path).prepare_queries(texts)(), ours)


def test_a_missing_model_is_reported_and_picked_up_once_it_is_there(settings, tmp_path):
    settings.MEMORYHUB_EMBEDDING_MODEL, settings.MEMORYHUB_CACHE = str(tmp_path / "model"), tmp_path / "cache"

    assert get_embedder(wait=True) is None
    assert (embedder_status().state, embedder_status().detail) == ("unavailable", "there is no such folder")

    write_tiny_bert(tmp_path / "model")
    assert get_embedder(wait=True).dimensions == WIDTH


def test_none_turns_the_embedder_off(settings):
    settings.MEMORYHUB_EMBEDDING_MODEL = "none"

    assert get_embedder(wait=True) is None
    assert embedder_status().settled


@hypothesis_settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("ab .,\n。，字"), st.integers(3, 30))
def test_chunks_fit_and_lose_only_white_space(text, limit):
    chunks = split_to_fit(text, lambda part: len(part.encode()), limit)

    assert chunks
    assert all(len(chunk.encode()) <= limit for chunk in chunks)
    assert "".join("".join(chunks).split()) == "".join(text.split())


def test_chunks_end_with_sentences():
    assert split_to_fit("One two. Three four. 第五句。第六句。", len, 12) == [
        "One two.",
        "Three four.",
        "第五句。第六句。",
    ]


def test_a_remote_model_keeps_order_when_it_takes_few_texts_at_once(embedding_server):
    embedding_server.use("wide", 4096)
    embedding_server.max_inputs = 10
    texts = [f"word{number}" for number in range(70)]

    expected = np.array([embedding_server.vector("wide", text) for text in texts])
    assert np.allclose(get_embedder().embed(texts), expected / np.linalg.norm(expected, axis=1, keepdims=True))


def test_openai_credentials_in_the_environment_are_not_sent(embedding_server, monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "stray-value")

    get_embedder().embed(["tea"])

    assert not any("stray-value" in str(headers) for headers, _ in embedding_server.requests)


@pytest.mark.parametrize(
    ("fault", "value"),
    [("status", 500), ("reply", {}), ("reply", []), ("reply", {"data": [{"index": 0, "embedding": [float("nan")]}]})],
)
def test_a_remote_fault_quotes_no_text_and_stops_further_calls(embedding_server, fault, value):
    embedder = get_embedder()
    setattr(embedding_server, fault, value)

    with pytest.raises(EmbedderUnavailable) as raised:
        embedder.embed(["ZEBRA-5521"])

    assert "ZEBRA" not in str(raised.value)
    assert get_embedder() is None


def test_a_remote_model_that_changes_size_comes_back_as_another_model(embedding_server):
    before = get_embedder()
    embedding_server.dimensions = 12

    with pytest.raises(EmbedderUnavailable):
        before.embed(["tea"])

    after = wait_for_embedder()
    assert after.dimensions == 12
    assert after.model_id != before.model_id
