"""Builds an int8 ONNX graph from a BERT model's safetensors weights, so that torch is never needed."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from safetensors import safe_open

from memories.providers.embedder.manifest import HEAD_FILE, WORDS_FILE

MODEL_TYPES = ("bert", "xlm-roberta", "roberta")
FUSED = "com.microsoft"  # onnxruntime's own operators
WORDS = "embeddings.word_embeddings.weight"
ROWS_AT_ONCE = 8192


def can_build(config: dict[str, Any]) -> bool:
    return (
        config.get("model_type") in MODEL_TYPES
        and config.get("hidden_act", "gelu") == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
    )


def build_graph(weights: Path, config: dict[str, Any], target: Path) -> None:
    """Write a graph from `input_ids` (one text, unpadded) to `last_hidden_state`."""
    with safe_open(weights, "np") as file:
        model = _Builder(file, config).model()
        # A cross-encoder's head is small, and the reranker applies it itself.
        if head := {name: file.get_tensor(name) for name in file.offset_keys() if name.startswith("classifier.")}:
            np.savez(target.with_name(HEAD_FILE), **head)
    logging.disable(logging.WARNING)  # the quantiser advises steps that only exported graphs need
    quantize_dynamic(
        model,
        target,
        op_types_to_quantize=["MatMul", "Attention"],
        per_channel=True,
        reduce_range=True,  # processors without VNNI overflow on the full range
        weight_type=QuantType.QInt8,
        use_external_data_format=True,  # mapped, so words that never occur take no memory
        extra_options={"DefaultTensorType": TensorProto.FLOAT},
    )
    _record_word_table(target)


def _record_word_table(graph_file: Path) -> None:
    """Write down where among the weights `WordTable` finds the table that `input_ids` index."""
    graph = onnx.load(graph_file, load_external_data=False).graph
    indexed = {node.input[0] for node in graph.node if node.op_type == "Gather" and node.input[1] == "input_ids"}
    for table in graph.initializer:
        place = {entry.key: entry.value for entry in table.external_data}
        if table.name in indexed and table.data_type == TensorProto.INT8 and place:
            found = {"name": table.name, "shape": list(table.dims), "file": place["location"]}
            graph_file.with_name(WORDS_FILE).write_text(json.dumps(found | {"offset": int(place.get("offset", 0))}))


class _Builder:
    def __init__(self, file: Any, config: dict[str, Any]) -> None:
        self.file, self.config = file, config
        self.prefix = next(name for name in file.offset_keys() if name.endswith(WORDS)).removesuffix(WORDS)
        self.epsilon = float(config.get("layer_norm_eps", 1e-12))
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def model(self) -> onnx.ModelProto:
        hidden = self.embeddings()
        for number in range(self.config["num_hidden_layers"]):
            hidden = self.layer(hidden, f"encoder.layer.{number}")
        self.nodes.append(helper.make_node("Identity", [hidden], ["last_hidden_state"]))
        inputs = [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])]
        shape: list[int | str] = [1, "tokens", self.config["hidden_size"]]
        outputs = [helper.make_tensor_value_info("last_hidden_state", TensorProto.FLOAT, shape)]
        graph = helper.make_graph(self.nodes, "bert", inputs, outputs, self.constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def embeddings(self) -> str:
        table, scales = self.quantised_words()
        words = self.node("Cast", self.node("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        words = self.node("Mul", words, self.node("Gather", scales, "input_ids"))
        first = 0 if self.config["model_type"] == "bert" else self.config["pad_token_id"] + 1
        positions = self.weight("embeddings.position_embeddings.weight")[first:]
        positions = positions + self.weight("embeddings.token_type_embeddings.weight")[0]
        length = self.node("Shape", "input_ids", start=1)
        summed = self.node("Add", words, self.node("Slice", positions, np.zeros(1, np.int64), length))
        return self.node("LayerNormalization", summed, *self.pair("embeddings.LayerNorm"), epsilon=self.epsilon)

    def quantised_words(self) -> tuple[np.ndarray, np.ndarray]:
        """The word table as int8 with a scale for each row. It is most of a multilingual model, so read it in parts."""
        source = self.file.get_slice(self.prefix + WORDS)
        count, width = source.get_shape()
        table, scales = np.empty((count, width), np.int8), np.empty((count, 1), np.float32)
        for start in range(0, count, ROWS_AT_ONCE):
            part = slice(start, min(start + ROWS_AT_ONCE, count))
            rows = source[part].astype(np.float32)
            scales[part] = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12) / 127
            table[part] = np.rint(rows / scales[part])
        return table, scales

    def layer(self, hidden: str, name: str) -> str:
        projections = [self.pair(f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        weights = np.concatenate([weight.T for weight, _ in projections], axis=1)
        biases = np.concatenate([bias for _, bias in projections])
        heads = self.config["num_attention_heads"]
        attended = self.node("Attention", hidden, weights, biases, domain=FUSED, num_heads=heads)
        hidden = self.residual(attended, hidden, f"{name}.attention.output")
        weight, bias = self.pair(f"{name}.intermediate.dense")
        widened = self.node("BiasGelu", self.node("MatMul", hidden, weight.T), bias, domain=FUSED)
        return self.residual(widened, hidden, f"{name}.output")

    def residual(self, value: str, skipped: str, name: str) -> str:
        weight, bias = self.pair(f"{name}.dense")
        # `Sum` keeps onnxruntime from fusing these into SkipLayerNormalization, which takes three times as long.
        summed = self.node("Sum", self.node("Add", self.node("MatMul", value, weight.T), bias), skipped)
        return self.node("LayerNormalization", summed, *self.pair(f"{name}.LayerNorm"), epsilon=self.epsilon)

    def weight(self, name: str) -> np.ndarray:
        return self.file.get_tensor(self.prefix + name).astype(np.float32)

    def pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.weight(f"{name}.weight"), self.weight(f"{name}.bias")

    def node(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        """Add a node, with arrays among its inputs as constants, and return its output's name."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], name=output, **attributes))
        return output

    def constant(self, value: np.ndarray) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name
