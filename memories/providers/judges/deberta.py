"""Builds an int8 ONNX graph from mDeBERTa's safetensors weights and a judge's adapters, without torch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from memories.providers.judges.network import MAX_TOKENS
from memories.providers.judges.vocabulary import WIDTH

FUSED = "com.microsoft"  # onnxruntime's own operators
HEADS, EPSILON = 12, 1e-7
SCALE = (3 * WIDTH / HEADS) ** -0.5
PROJECTIONS = tuple(f"attention.self.{part}_proj" for part in ("query", "key", "value"))
ADAPTED = (*PROJECTIONS, "attention.output.dense", "intermediate.dense", "output.dense")
HEAD_WIDTH = WIDTH // HEADS


class Base:
    """The published weights, from an open safetensors file."""

    def __init__(self, file: Any) -> None:
        self._file = file

    def pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self._tensor(f"{name}.weight"), self._tensor(f"{name}.bias")

    def distances(self, layer: int) -> tuple[np.ndarray, np.ndarray]:
        """A layer's query and key for each distance from -MAX_TOKENS on, as (head, width, distance)."""
        table = self._tensor("encoder.rel_embeddings.weight")
        rows = table[len(table) // 2 - MAX_TOKENS : len(table) // 2 + MAX_TOKENS]
        gain, shift = self.pair("encoder.LayerNorm")
        rows = (rows - rows.mean(1, keepdims=True)) / np.sqrt(rows.var(1, keepdims=True) + EPSILON) * gain + shift
        projections = (self.pair(f"encoder.layer.{layer}.{name}") for name in PROJECTIONS[:2])
        query, key = ((weight @ rows.T + bias[:, None]).reshape(HEADS, -1, len(rows)) for weight, bias in projections)
        return query, key

    def _tensor(self, name: str) -> np.ndarray:
        return self._file.get_tensor(f"deberta.{name}").astype(np.float32)


def build_graph(base: Base, layers: int, trained: Mapping[str, np.ndarray], target: Path) -> None:
    """Write the first `layers` as a graph that gives each token's scores, or its state if `trained` has no head."""
    onnx.save(_Builder(base, trained).model(layers), target)


def kept_of(part: str, heads: np.ndarray, neurons: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the columns of one of `ADAPTED` that a layer needs, if it keeps only these heads and neurons."""
    every, of_heads = np.arange(WIDTH), np.arange(WIDTH).reshape(HEADS, -1)[heads].ravel()
    own = of_heads if part.startswith("attention") else neurons
    return (every, own) if part.endswith("output.dense") else (own, every)


def in_seven_bits(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Its transpose as whole numbers, and each column's step. Processors without VNNI overflow on eight bits."""
    steps = np.maximum(np.abs(weight).max(axis=1), 1e-12) / 63
    return np.rint(weight.T / steps).astype(np.int8), steps


class _Builder:
    def __init__(self, base: Base, trained: Mapping[str, np.ndarray]) -> None:
        self.base, self.trained = base, {name: value.astype(np.float32) for name, value in trained.items()}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def model(self, layers: int) -> onnx.ModelProto:
        hidden = self.normalised("words", "embeddings.LayerNorm")
        for number in range(layers):
            hidden = self.layer(hidden, number)
        if "head.weight" in self.trained:
            scores = self.node("MatMul", hidden, self.trained["head.weight"].T)
            hidden = self.node("Add", scores, self.trained["head.bias"])
        inputs = [
            helper.make_tensor_value_info("words", TensorProto.FLOAT, ["texts", "tokens", WIDTH]),
            helper.make_tensor_value_info("padding", TensorProto.FLOAT, ["texts", 1, 1, "tokens"]),
            helper.make_tensor_value_info("distances", TensorProto.INT64, ["texts", HEADS, "tokens", "tokens"]),
            *(helper.make_tensor_value_info(name, TensorProto.INT64, [1]) for name in ("nearest", "farthest")),
        ]
        outputs = [helper.make_tensor_value_info(hidden, TensorProto.FLOAT, ["texts", "tokens", "scores"])]
        graph = helper.make_graph(self.nodes, "judge", inputs, outputs, self.constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=versions, ir_version=8)

    def layer(self, hidden: str, number: int) -> str:
        name = f"encoder.layer.{number}"
        attended = self.linear(self.quantised(self.attention(hidden, number)), name, "attention.output.dense")
        hidden = self.normalised(self.node("Sum", attended, hidden), f"{name}.attention.output.LayerNorm")
        widened = self.node("Gelu", self.linear(self.quantised(hidden), name, "intermediate.dense"), domain=FUSED)
        narrowed = self.linear(self.quantised(widened), name, "output.dense")
        return self.normalised(self.node("Sum", narrowed, hidden), f"{name}.output.LayerNorm")

    def attention(self, hidden: str, number: int) -> str:
        """DeBERTa scores a pair of tokens by their contents, and by each one's content against their distance."""
        given, layer = self.quantised(hidden), f"encoder.layer.{number}"
        heads, _ = self.kept(layer)
        query, key, value = (self.heads(self.linear(given, layer, part)) for part in PROJECTIONS)
        by_query, by_key = (
            self.node("Slice", table[heads], "nearest", "farthest", np.array([2]))
            for table in self.base.distances(number)
        )
        distances = self.node("Slice", "distances", np.array([0]), np.array([len(heads)]), np.array([1]))
        outward = self.node("GatherElements", self.node("MatMul", query, by_key), distances, axis=3)
        inward = self.node("GatherElements", self.node("MatMul", key, by_query), self.flipped(distances), axis=3)
        scores = self.node("Sum", self.node("MatMul", query, self.flipped(key)), outward, self.flipped(inward))
        shares = self.node("Softmax", self.node("Add", self.node("Mul", scores, np.float32(SCALE)), "padding"))
        mixed = self.node("Transpose", self.node("MatMul", shares, value), perm=[0, 2, 1, 3])
        return self.node("Reshape", mixed, np.array([0, 0, -1]))

    def kept(self, layer: str) -> tuple[np.ndarray, np.ndarray]:
        """Its heads and neurons. A slimmed judge names those that it keeps."""
        heads = self.trained.get(f"{layer}.heads", np.arange(HEADS))
        return heads.astype(int), self.trained.get(f"{layer}.neurons", np.arange(4 * WIDTH)).astype(int)

    def heads(self, value: str) -> str:
        return self.node("Transpose", self.node("Reshape", value, np.array([0, 0, -1, HEAD_WIDTH])), perm=[0, 2, 1, 3])

    def flipped(self, value: str) -> str:
        return self.node("Transpose", value, perm=[0, 1, 3, 2])

    def quantised(self, value: str) -> tuple[str, str]:
        """Each token has its own scale, so that neither an outlier nor the rest of its batch can blur it."""
        largest = self.node("Max", self.node("ReduceMax", self.node("Abs", value), axes=[-1]), np.float32(1e-6))
        return self.node(
            "QuantizeLinear", self.node("Div", value, largest), np.float32(1 / 127), np.uint8(128)
        ), largest

    def linear(self, given: tuple[str, str], layer: str, part: str) -> str:
        name, (rows, columns) = f"{layer}.{part}", kept_of(part, *self.kept(layer))
        weight, bias = self.base.pair(name)
        weight, bias = weight[rows][:, columns], bias[rows] + self.trained.get(f"{name}.shift", 0)
        if f"{name}.up" in self.trained:
            weight = weight + self.trained[f"{name}.up"] @ self.trained[f"{name}.down"]
        whole, steps = in_seven_bits(weight)
        values, largest = given
        product = self.node(
            "MatMulIntegerToFloat", values, whole, np.float32(1 / 127), steps, np.uint8(128), domain=FUSED
        )
        return self.node("Add", self.node("Mul", product, largest), bias)

    def normalised(self, value: str, name: str) -> str:
        return self.node("LayerNormalization", value, *self.base.pair(name), epsilon=EPSILON)

    def node(self, operator: str, *inputs: str | np.ndarray | np.generic, **attributes: Any) -> str:
        """Add a node, with arrays among its inputs as constants, and return its output's name."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [output], name=output, **attributes))
        return output

    def constant(self, value: np.ndarray | np.generic) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.array(value, order="C"), name))
        return name
