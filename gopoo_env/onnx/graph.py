"""An ONNX graph under construction."""

from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

OPSET, IR_VERSION = 17, 8  # old enough for any runtime since 2022
# The batch size used in tracing. It is a prime that divides no fixed size, so any multiple of it
# marks a dimension that depends on the batch.
ROWS = 1013


def element_type(dtype: Any) -> int:
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def follows_batch(size: int) -> bool:
    return size > 0 and size % ROWS == 0


class Graph:
    """Collects inputs, constants and nodes. Values are referred to by name."""

    def __init__(self) -> None:
        self._inputs: list[onnx.ValueInfoProto] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[Any, onnx.TensorProto] = {}

    def add_input(self, name: str, dtype: Any, shape: list[int | str]) -> None:
        self._inputs.append(helper.make_tensor_value_info(name, element_type(dtype), shape))

    def constant(self, values: np.ndarray) -> str:
        key = values.dtype, values.shape, values.tobytes()
        if key not in self._constants:
            name = f"constant_{len(self._constants)}"
            self._constants[key] = numpy_helper.from_array(values, name)
        return self._constants[key].name

    def node(self, operator: str, *inputs: Any, results: int = 1, **attributes: Any) -> str:
        """Adds a node and returns its last output's name. Non-string inputs are int64 constants."""
        names = [x if isinstance(x, str) else self.constant(np.array(x, np.int64)) for x in inputs]
        outputs = [f"{operator.lower()}_{len(self._nodes)}_{n}" for n in range(results)]
        self._nodes.append(helper.make_node(operator, names, outputs, **attributes))
        return outputs[-1]

    def batch_size(self) -> str:
        return self.node("Gather", self.node("Shape", self._inputs[0].name), 0)

    def model(self, name: str, outputs: dict[str, tuple[str, tuple[int, ...]]]) -> onnx.ModelProto:
        """Builds the model without unused nodes. `outputs` maps to (float32 value, row shape)."""
        nodes = [helper.make_node("Identity", [v], [output]) for output, (v, _) in outputs.items()]
        needed = {value for value, _ in outputs.values()}
        for node in reversed(self._nodes):
            if needed.intersection(node.output):
                needed.update(node.input)
                nodes.append(node)
        described = [
            helper.make_tensor_value_info(output, onnx.TensorProto.FLOAT, ["batch", *row])
            for output, (_, row) in outputs.items()
        ]
        constants = [constant for constant in self._constants.values() if constant.name in needed]
        graph = helper.make_graph(nodes[::-1], name, self._inputs, described, constants)
        return helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
        )
