"""Builds a small ONNX model node by node, with seeded random choices and a record of each value's shape."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OPSETS = (10, 11, 12, 13, 14, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25)
AXES_INPUT_SINCE = {"Squeeze": 13, "Unsqueeze": 13, "ReduceSum": 13}
REDUCE_AXES_INPUT_SINCE = 18


@dataclass(frozen=True)
class Value:
    """A float tensor, with the shape that it has when every dynamic size takes its usual value."""

    name: str
    shape: tuple[int, ...]

    @property
    def rank(self) -> int:
        return len(self.shape)


class Builder(random.Random):
    def __init__(self, seed: int, opsets: Sequence[int] = OPSETS) -> None:
        super().__init__(seed)
        self.opset = self.choice(opsets)
        self.is_dynamic = self.chance(0.3)
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.initializers: list[TensorProto] = []
        self.values: list[Value] = []
        self.names = 0

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def input(self, shape: Sequence[int], elem: int = TensorProto.FLOAT) -> Value:
        declared: list[int | str] = list(shape)
        if self.is_dynamic and len(shape) > 1 and shape[0] > 1:
            declared[0] = f"n{shape[0]}"
        self.inputs.append(helper.make_tensor_value_info(self.name("x"), elem, declared))
        return Value(self.inputs[-1].name, tuple(shape))

    def constant(self, numbers: object, dtype: type = np.float32) -> str:
        """An initializer or a Constant node; now and then a float one that the caller may override."""
        tensor = numpy_helper.from_array(np.asarray(numbers, dtype), self.name("c"))
        if self.chance(0.2):
            self.nodes.append(helper.make_node("Constant", [], [tensor.name], value=tensor))
            return tensor.name
        self.initializers.append(tensor)
        if dtype is np.float32 and self.chance(0.02):
            self.inputs.append(helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
        return tensor.name

    def ints(self, numbers: object) -> str:
        return self.constant(numbers, np.int64)

    def weight(self, shape: Sequence[int]) -> str:
        return self.constant(np.reshape([self.uniform(0.1, 2) for _ in range(int(np.prod(shape)))], shape))

    def add(self, op: str, *inputs: str | Value, **attributes: object) -> str:
        """Adds a node and returns the name of its output. `op` may start with a domain."""
        domain, _, op_type = op.rpartition(".")
        names = [value.name if isinstance(value, Value) else value for value in inputs]
        given = {key: value for key, value in attributes.items() if value is not None}
        self.nodes.append(helper.make_node(op_type, names, [self.name("v")], domain=domain, **given))
        return self.nodes[-1].output[0]

    def value(self, shape: Sequence[int], op: str, *inputs: str | Value, **attributes: object) -> Value:
        """As `add`, for a float result that later patterns may read or that may become a graph output."""
        self.values.append(Value(self.add(op, *inputs, **attributes), tuple(shape)))
        return self.values[-1]

    def like(self, op: str, first: Value, *others: str | Value, **attributes: object) -> Value:
        return self.value(first.shape, op, first, *others, **attributes)

    def either_way(self, op: str, first: Value, second: str | Value) -> Value:
        return self.value(first.shape, op, *((first, second) if self.chance(0.8) else (second, first)))

    def with_axes(self, op: str, data: str | Value, axes: Sequence[int], **attributes: object) -> str:
        """A node that takes its axes as an attribute or as an input, whichever the opset demands."""
        if self.opset < AXES_INPUT_SINCE.get(op, REDUCE_AXES_INPUT_SINCE):
            return self.add(op, data, axes=list(axes), **attributes)
        return self.add(op, data, self.ints(axes), **attributes)

    def known(self, name: str, shape: Sequence[int]) -> Value:
        self.values.append(Value(name, tuple(shape)))
        return self.values[-1]

    def model(self) -> onnx.ModelProto:
        """The graph's outputs are the values that nothing reads, and a few that something does."""
        read = {name for node in self.nodes for name in node.input}
        exposed = [value for value in self.values if value.name not in read or self.chance(0.03)]
        outputs = [helper.make_tensor_value_info(value.name, TensorProto.FLOAT, None) for value in exposed]
        graph = helper.make_graph(self.nodes, "random", self.inputs, outputs, self.initializers)
        imports = [helper.make_opsetid("", self.opset), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=imports, ir_version=9 if self.opset <= 20 else 10)
