"""Products with the base's frozen weights, in int8 both forward and backward. They are most of a training step."""

from typing import Any

import numpy as np
import onnxruntime
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from memories.providers.judges.deberta import FUSED, in_seven_bits


class Product:
    """Multiplies rows by the transpose of `weight`. Each row has its own scale, as in the server."""

    def __init__(self, weight: np.ndarray) -> None:
        whole, steps = in_seven_bits(weight)
        constants = [numpy_helper.from_array(whole, "weight"), numpy_helper.from_array(steps, "steps")]
        node = helper.make_node("DynamicQuantizeMatMul", ["rows", "weight", "steps"], ["product"], domain=FUSED)
        rows, product = (helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in ("rows", "product"))
        graph = helper.make_graph([node], "product", [rows], [product], constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        model = helper.make_model(graph, opset_imports=versions, ir_version=8)
        self._session = onnxruntime.InferenceSession(model.SerializeToString(), options)

    def __call__(self, rows: Tensor) -> Tensor:
        largest = rows.amax(1, keepdim=True).maximum(-rows.amin(1, keepdim=True)).clamp_min_(1e-20)
        [product] = self._session.run(None, {"rows": (rows * largest.reciprocal()).numpy()})
        return torch.from_numpy(product).mul_(largest)


class Frozen(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, there: Product, back: Product) -> Tensor:
        context.back = back
        return there(rows.detach())

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return context.back(gradients[0]), None, None
