"""Rewrites a model's graph to take several texts through each layer before any goes on to the next.

A short text spends much of its time waiting for the weights to come from memory. This way they come once for all the
texts. Each text still runs alone, so its vector is the same to the last bit: in a padded batch, int8 output would shift
with the other texts.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
        made = helper.make_value_info(nodes[-1].output[0], result.type)
        body = helper.make_graph(nodes, f"layer_{number}", [given], [made])
        steps.append(helper.make_node("SequenceMap", [values], [f"after_{number}"], body=body))
        given, values = made, steps[-1].output[0]
    inputs = [helper.make_tensor_sequence_value_info(STAGED_INPUT, TensorProto.INT64, None)]
    outputs = [helper.make_tensor_sequence_value_info(values, TensorProto.FLOAT, None)]
    # In a step's own body, the weights would stay mapped after they are packed, and the word table could not be lent.
    graph = helper.make_graph(steps, "staged", inputs, outputs, constants)
    return helper.make_model(graph, opset_imports=model.opset_import, ir_version=model.ir_version).SerializeToString()


def word_table(source: Path) -> dict[str, Any] | None:
    """Where the table that `input_ids` index is kept, in a graph that was built here."""
    graph = onnx.load(source, load_external_data=False).graph
    if graph.name != GRAPH_NAME:
        return None
    indexed = {node.input[0] for node in graph.node if node.op_type == "Gather" and node.input[1] == "input_ids"}
    for table in graph.initializer:
        place = {entry.key: entry.value for entry in table.external_data}
        if table.name in indexed and table.data_type == TensorProto.INT8 and place:
            offset = int(place.get("offset", 0))
            return {"name": table.name, "shape": list(table.dims), "file": place["location"], "offset": offset}
    return None


def _layers(nodes: list[onnx.NodeProto]) -> Iterator[list[onnx.NodeProto]]:
    """The embeddings end in one normalisation, and each layer has two. The embeddings go with the first layer."""
    after_norms = [place + 1 for place, node in enumerate(nodes) if node.op_type == "LayerNormalization"]
    cuts = after_norms[2:-1:2]
    for start, end in zip([0, *cuts], [*cuts, len(nodes)], strict=True):
        yield nodes[start:end]
