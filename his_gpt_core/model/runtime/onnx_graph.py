"""Writes a network into an ONNX Runtime graph that multiplies in 8-bit integers.

On a CPU, a short text costs what it costs to fetch the weights from memory, so a quarter of the
bytes is about four times the speed. A whole graph also runs outside Python's interpreter lock,
which PyTorch takes back after every layer.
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

OMITTED = ""  # ONNX's name for an optional input that is left out.

_IR_VERSION = 8
_CONTRIBUTED_DOMAIN = "com.microsoft"
_OPSET_VERSIONS = {"": 17, _CONTRIBUTED_DOMAIN: 1}
_CONTRIBUTED_OPERATORS = {
    "Gelu",
    "GroupQueryAttention",
    "MatMulIntegerToFloat",
    "MultiHeadAttention",
    "QuickGelu",
    "SkipLayerNormalization",
    "SkipSimplifiedLayerNormalization",
}
_LARGE_BYTES = 2**16  # Such constants are kept beside the graph, since that holds at most 2 GB.
_LOG_ERRORS_ONLY = 3

_HADAMARD_CHANNELS = 64
_LARGEST_WEIGHT = 63  # AVX2 adds pairs of products in 16 bits, which larger codes would overflow.
_LEAST_WEIGHT_PEAK = 1e-12  # Gives a row of zeros a scale.
_LARGEST_ACTIVATION = 127
_ACTIVATION_ZERO_POINT = 128


class Graph:
    """An ONNX graph that is being written. Values are known by their names."""

    def __init__(self) -> None:
        opsets = [onnx.helper.make_opsetid(*opset) for opset in _OPSET_VERSIONS.items()]
        empty = onnx.helper.make_graph([], "graph", [], [])
        self._model = onnx.helper.make_model(empty, opset_imports=opsets, ir_version=_IR_VERSION)
        self._graph = self._model.graph
        self._large: dict[str, Any] = {}

    def input(self, name: str, dtype: type = np.float32) -> str:
        """Declare an input of any shape."""
        element = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self._graph.input.append(onnx.helper.make_tensor_value_info(name, element, None))
        return name

    def constant(self, values: Tensor | np.ndarray) -> str:
        """Store values in the graph. A tensor becomes float32, and an array keeps its type."""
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
            contiguous = np.ascontiguousarray(array)
            self._large[name] = onnxruntime.OrtValue.ortvalue_from_numpy(contiguous)
        return name

    def apply_many(
        self, operator: str, outputs: int, *inputs: str | Tensor | np.ndarray, **settings: Any
    ) -> list[str]:
        """Add a node, and return the names of its outputs.

        Args:
            operator: One of ONNX's, or of ONNX Runtime's contributed ones.
            outputs: How many it has.
            inputs: Names of values. Tensors and arrays become constants.
            settings: The operator's attributes.
        """
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        results = [f"{operator}{len(self._graph.node)}.{index}" for index in range(outputs)]
        domain = _CONTRIBUTED_DOMAIN if operator in _CONTRIBUTED_OPERATORS else ""
        node = onnx.helper.make_node(operator, names, results, domain=domain, **settings)
        self._graph.node.append(node)
        return results

    def apply(self, operator: str, *inputs: str | Tensor | np.ndarray, **settings: Any) -> str:
        """`apply_many`, for an operator with one output."""
        return self.apply_many(operator, 1, *inputs, **settings)[0]

    def linear(self, value: str, *layers: nn.Linear) -> str:
        """The outputs of several layers, side by side, for a value of shape (batch, tokens, width).

        A few channels of a transformer are far larger than the rest, and would leave them no bits.
        So value and weights are both rotated by a Hadamard matrix, which evens the channels out
        and keeps the product. Each token has a scale of its own, so that its result does not
        depend on the tokens that are read with it.
        """
        weight = torch.cat([layer.weight.detach().float() for layer in layers])
        block = math.gcd(weight.shape[1], _HADAMARD_CHANNELS)
        rotation = torch.tensor(hadamard(block) / block**0.5, dtype=torch.float32)
        weight = (weight.view(-1, block) @ rotation).view_as(weight)
        weight_scales = weight.abs().amax(dim=1).clamp(min=_LEAST_WEIGHT_PEAK) / _LARGEST_WEIGHT
        weight_codes = weight.div_(weight_scales[:, None]).round_().to(torch.int8).numpy().T

        blocks = self.apply("Reshape", value, np.array([0, 0, -1, block]))
        rotated = self.apply("MatMul", blocks, rotation)
        rotated = self.apply("Reshape", rotated, np.array([0, 0, -1]))

        peaks = self.apply("ReduceMax", self.apply("Abs", rotated), axes=[-1])
        step = np.array(1 / _LARGEST_ACTIVATION, np.float32)
        zero = np.array(_ACTIVATION_ZERO_POINT, np.uint8)
        codes = self.apply("QuantizeLinear", self.apply("Div", rotated, peaks), step, zero)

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
        """Finish the graph. Its session takes as many threads as PyTorch does."""
        for name in outputs:
            output = onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)
            self._graph.output.append(output)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        # The graph is written fused.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.log_severity_level = _LOG_ERRORS_ONLY
        options.enable_cpu_mem_arena = False  # Or one long question would hold its memory for good.
        options.enable_mem_pattern = False
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.add_external_initializers(list(self._large), list(self._large.values()))
        serialised = self._model.SerializeToString()
        return onnxruntime.InferenceSession(serialised, options, ["CPUExecutionProvider"])
