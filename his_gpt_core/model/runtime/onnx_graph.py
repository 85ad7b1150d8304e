"""Writes a network into an ONNX Runtime graph that multiplies in 8-bit integers.

On a CPU, a short text costs what it costs to fetch the weights from memory, so a quarter of the bytes is about four
times the speed. A whole graph also runs outside Python's interpreter lock, which PyTorch takes back after every layer.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
import onnxruntime
import torch
from scipy.linalg import hadamard
from torch import Tensor, nn

_CONTRIBUTED = "com.microsoft"
_CONTRIBUTED_OPERATORS = {
    "Gelu", "GroupQueryAttention", "MatMulIntegerToFloat", "MultiHeadAttention", "QuickGelu", "SkipLayerNormalization",
    "SkipSimplifiedLayerNormalization",
}  # fmt: skip
_LARGE_BYTES = 2**16
_MIXED_TOGETHER = 64  # channels
_LARGEST_WEIGHT = 63  # AVX2 adds pairs of products in 16 bits, which larger codes would overflow


class Graph:
    """Values are known by their names. Tensors and arrays among an operator's inputs become constants."""

    def __init__(self) -> None:
        self._model = onnx.helper.make_model(
            onnx.helper.make_graph([], "graph", [], []),
            opset_imports=[
                onnx.helper.make_opsetid("", 17),
                onnx.helper.make_opsetid(_CONTRIBUTED, 1),
            ],
            ir_version=8,
        )
        self._graph = self._model.graph
        self._large: dict[str, Any] = {}  # kept beside the graph, since that holds at most 2 GB

    def input(self, name: str, dtype: type = np.float32) -> str:
        element = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(onnx.helper.make_tensor_value_info(name, element, None))
        return name

    def constant(self, values: Tensor | np.ndarray) -> str:
        name = f"constant{len(self._graph.initializer)}"
        array = values.detach().float().numpy() if isinstance(values, Tensor) else values
        if array.nbytes < _LARGE_BYTES:
            self._graph.initializer.append(onnx.numpy_helper.from_array(array, name))
        else:
            element = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = self._graph.initializer.add(
                name=name, data_type=element, dims=array.shape, data_location="EXTERNAL"
            )
            tensor.external_data.add(key="location", value=name)
            self._large[name] = onnxruntime.OrtValue.ortvalue_from_numpy(
                np.ascontiguousarray(array)
            )
        return name

    def apply_many(
        self, operator: str, outputs: int, *inputs: str | Tensor | np.ndarray, **settings: Any
    ) -> list[str]:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        results = [f"{operator}{len(self._graph.node)}.{index}" for index in range(outputs)]
        domain = _CONTRIBUTED if operator in _CONTRIBUTED_OPERATORS else ""
        self._graph.node.append(
            onnx.helper.make_node(operator, names, results, domain=domain, **settings)
        )
        return results

    def apply(self, operator: str, *inputs: str | Tensor | np.ndarray, **settings: Any) -> str:
        return self.apply_many(operator, 1, *inputs, **settings)[0]

    def linear(self, value: str, *layers: nn.Linear) -> str:
        """The outputs of several layers, side by side, for a value of shape (batch, tokens, width).

        A few channels of a transformer are far larger than the rest, and would leave them no bits. So value and weights
        are both turned by a Hadamard matrix, which evens the channels out and keeps the product. Each token has a scale
        of its own, so that its result does not depend on the tokens that are read with it.
        """
        weight = torch.cat([layer.weight.detach().float() for layer in layers])
        block = math.gcd(weight.shape[1], _MIXED_TOGETHER)
        turn = torch.tensor(hadamard(block) / block**0.5, dtype=torch.float32)
        weight = (weight.view(-1, block) @ turn).view_as(weight)
        weight_scales = weight.abs().amax(dim=1).clamp(min=1e-12) / _LARGEST_WEIGHT
        weight_codes = weight.div_(weight_scales[:, None]).round_().to(torch.int8).numpy().T

        turned = self.apply(
            "MatMul", self.apply("Reshape", value, np.array([0, 0, -1, block])), turn
        )
        turned = self.apply("Reshape", turned, np.array([0, 0, -1]))
        peaks = self.apply("ReduceMax", self.apply("Abs", turned), axes=[-1])
        step, zero = np.array(1 / 127, np.float32), np.array(128, np.uint8)
        codes = self.apply("QuantizeLinear", self.apply("Div", turned, peaks), step, zero)
        product = self.apply("MatMulIntegerToFloat", codes, weight_codes, step, weight_scales, zero)
        product = self.apply("Mul", product, peaks)
        if layers[0].bias is None:
            return product
        return self.apply("Add", product, torch.cat([layer.bias for layer in layers]))

    def linears(self, value: str, *layers: nn.Linear) -> list[str]:
        """The output of each layer, from one product."""
        widths = np.array([layer.out_features for layer in layers])
        return self.apply_many("Split", len(layers), self.linear(value, *layers), widths, axis=-1)

    def session(self, outputs: Sequence[str]) -> Any:
        """It takes as many threads as PyTorch does."""
        self._graph.output.extend(
            onnx.helper.make_tensor_value_info(o, onnx.TensorProto.FLOAT, None) for o in outputs
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        options.graph_optimization_level = (
            onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        )  # it is written fused
        options.log_severity_level = 3
        options.enable_cpu_mem_arena = False  # or one long question would hold its memory for good
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_external_initializers(list(self._large), list(self._large.values()))
        return onnxruntime.InferenceSession(
            self._model.SerializeToString(), options, ["CPUExecutionProvider"]
        )
