"""`rerank`, with a tiny cross-encoder that the test builds: the real one is a download of half a gigabyte."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from memories.providers.reranker import get_reranker

WORDS = ["<s>", "<pad>", "</s>", "<unk>", "kayak"]
WIDTH = 8


def build_model(folder):
    """Its one layer averages the tokens, and its head reads only how much of that is the word "kayak"."""
    words, identity, zeros = np.zeros((len(WORDS), WIDTH)), np.eye(WIDTH), np.zeros((WIDTH, WIDTH))
    words[:, 1], words[WORDS.index("kayak")] = 1, identity[0]
    layer = "roberta.encoder.layer.0"
    dense = {f"{layer}.{name}": zeros for name in ("attention.self.query", "attention.self.key", "output.dense")}
    dense |= {f"{layer}.{name}": identity for name in ("attention.self.value", "attention.output.dense")}
    dense |= {f"{layer}.intermediate.dense": identity, "classifier.dense": identity}
    dense["classifier.out_proj"] = 500 * identity[:1]
    for name in ("roberta.embeddings.LayerNorm", f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"):
        dense[name] = np.ones(WIDTH)
    tensors = {f"{name}.weight": weight for name, weight in dense.items()}
    tensors |= {f"{name}.bias": np.zeros(len(weight)) for name, weight in dense.items()}
    tables = {"word": words, "position": np.zeros((514, WIDTH)), "token_type": np.zeros((1, WIDTH))}
    tensors |= {f"roberta.embeddings.{name}_embeddings.weight": table for name, table in tables.items()}
    save_file({name: tensor.astype(np.float32) for name, tensor in tensors.items()}, folder / "model.safetensors")
    sizes = {"hidden_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 1, "pad_token_id": 1}
    (folder / "config.json").write_text(json.dumps({"model_type": "xlm-roberta", **sizes}))
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": {"type": "BertProcessing", "cls": ["<s>", 0], "sep": ["</s>", 2]},
        "model": {
            "type": "WordPiece",
            "vocab": {word: number for number, word in enumerate(WORDS)},
            "unk_token": "<unk>",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))


@pytest.fixture
def ask(api, settings, tmp_path):
    settings.MEMORYHUB_CACHE, settings.MEMORYHUB_EMBEDDING_MODEL = tmp_path / "cache", "none"
    api.remember("Owns a boat")
    api.remember("Paddles a kayak")
    body = {"query": "boat", "user_id": "alice", "rerank": True, "explain": True}
    return lambda: api.ok("POST", "/v1/memories/retrieve", body)


def test_the_rerankers_opinion_changes_the_order(ask, settings, tmp_path):
    (tmp_path / "model").mkdir()
    build_model(tmp_path / "model")
    settings.MEMORYHUB_RERANK_MODEL = str(tmp_path / "model")
    assert get_reranker(wait=True)
    reply = ask()
    assert reply["reranked"]
    assert [item["content"] for item in reply["items"]] == ["Paddles a kayak", "Owns a boat"]
    assert reply["items"][0]["signals"]["reranker"] > 0


def test_with_no_reranker_the_reply_says_so(ask, settings):
    settings.MEMORYHUB_RERANK_MODEL = "none"
    reply = ask()
    assert (reply["reranked"], reply["items"][0]["content"]) == (False, "Owns a boat")
