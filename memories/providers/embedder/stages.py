"""Rewrites a model's graph to take several texts through each layer before any goes on to the next.

A short text spends much of its time waiting for the weights to come from memory. This way they come once for all the
texts. Each text still runs alone, so its vector is the same to the last bit: in a padded batch, int8 output would shift
with the other texts.
"""

from collections.abc import Iterator
from pathlib import Path

import onnx
from onnx import TensorProto, helper

from memories.providers.embedder.bert import GRAPH_NAME
from memories.providers.embedder.manifest import STAGED_INPUT


def staged_graph(source: Path) -> bytes:
    """A graph from a list of inputs to a list of outputs, which reads the source's weights if it is put beside it.

    It is empty for a graph that it cannot part, such as a publisher's own, whose layers may be joined in any way.
    """
    model = onnx.load(source, load_external_data=False)
    layers = list(_layers(list(model.graph.node)))
    if model.graph.name != GRAPH_NAME or len(layers) < 2:
        return b""
    constants, [given], [result] = model.graph.initializer, model.graph.input, model.graph.output
    steps, values = [], STAGED_INPUT
    for number, nodes in enumerate(layers):
        used = {name for node in nodes for name in node.input}
        made = helper.make_value_info(nodes[-1].output[0], result.type)
        body = helper.make_graph(nodes, f"layer_{number}", [given], [made], [c for c in constants if c.name in used])
        steps.append(helper.make_node("SequenceMap", [values], [f"after_{number}"], body=body))
        given, values = made, steps[-1].output[0]
    inputs = [helper.make_tensor_sequence_value_info(STAGED_INPUT, TensorProto.INT64, None)]
    outputs = [helper.make_tensor_sequence_value_info(values, TensorProto.FLOAT, None)]
    graph = helper.make_graph(steps, "staged", inputs, outputs)
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version).SerializeToString()


def _layers(nodes: list[onnx.NodeProto]) -> Iterator[list[onnx.NodeProto]]:
    """The embeddings end in one normalisation, and each layer has two. The embeddings go with the first layer."""
    after_norms = [place + 1 for place, node in enumerate(nodes) if node.op_type == "LayerNormalization"]
    cuts = after_norms[2:-1:2]
    for start, end in zip([0, *cuts], [*cuts, len(nodes)], strict=True):
        yield nodes[start:end]
