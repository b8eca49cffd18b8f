"""A seeded zoo of small graphs for comparing platforms: every second one is float16, and half have dynamic sizes.

Arm differs from x86-64 mostly in its float16 kernels, which decide what is folded, fused, cast or run as its body.
"""

import itertools
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from . import graph_patterns, layers

OPSETS = (13, 14, 17, 18, 19, 20, 20, 21, 22, 23, 25)
# Operators that have a function body, or a float16 kernel on Arm alone.
ACTIVATIONS = ("Gelu", "Relu", "LeakyRelu", "Erf", "HardSwish", "Mish", "Elu", "Softmax", "LogSoftmax", "Softplus")


def activated(net: Any, x: str, rng: random.Random) -> str:
    """A product or a convolution, perhaps with a bias that has to be folded, and then an activation."""
    y = net.MatMul(x, net.weight(16, 16)) if rng.random() < 0.6 else layers.conv(net, x)
    if rng.random() < 0.7:
        y = net.Add(y, net.weight(16) if rng.random() < 0.7 else net.Mul(net.weight(16), net.const(2)))
    if net.opset >= 20 and rng.random() < 0.5:
        return str(net.Gelu(y, approximate=rng.choice(["none", "tanh"])))
    return str(getattr(net, rng.choice(ACTIVATIONS))(y))


def network(seed: int) -> onnx.ModelProto:
    """Activated layers among others, now and then with the last node in a function of the model's own."""
    rng = random.Random(seed)
    net, value = layers.Net(rng.choice(OPSETS)), "x"
    for _ in range(rng.randint(1, 3)):
        value = activated(net, value, rng)
        if rng.random() < 0.5:
            value = rng.choice(layers.PROVOKING_LAYERS)[1](net, value)
    model: onnx.ModelProto = net.model(net.Neg(value), layers.SHAPE)
    if rng.random() < 0.25:
        body = [helper.make_node("Neg", ["a"], ["b"])]
        model.functions.append(helper.make_function("zoo", "Own", ["a"], ["b"], body, model.opset_import))
        model.opset_import.append(helper.make_opsetid("zoo", 1))
        model.graph.node[-1].domain, model.graph.node[-1].op_type = "zoo", "Own"
    return model


def halve(graph: onnx.GraphProto) -> None:
    """Turns float into float16 throughout, except for the scales of a Resize, which must stay."""
    scales = {name for node in graph.node if node.op_type == "Resize" for name in node.input[1:]}
    tensors = [tensor for tensor in graph.initializer if tensor.name not in scales]
    for attribute in (attribute for node in graph.node for attribute in node.attribute):
        if attribute.HasField("g"):
            halve(attribute.g)
        elif attribute.HasField("t"):
            tensors.append(attribute.t)
        elif attribute.name == "to" and attribute.i == TensorProto.FLOAT:
            attribute.i = TensorProto.FLOAT16
    for tensor in tensors:
        if tensor.data_type == TensorProto.FLOAT:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), tensor.name))
    for value in (*graph.input, *graph.output):
        if value.type.tensor_type.elem_type == TensorProto.FLOAT:
            value.type.tensor_type.elem_type = TensorProto.FLOAT16


def is_valid(model: onnx.ModelProto) -> bool:
    opset = model.opset_import[0].version
    if not all(node.domain or onnx.defs.has(node.op_type, opset) for node in model.graph.node):
        return False
    try:
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
    except onnx.shape_inference.InferenceError:
        return False
    return True


def candidates(index: int) -> Iterator[onnx.ModelProto]:
    """Graphs of the family, type and kind of shape that the index stands for. Not every one is valid."""
    family = (network, layers.random_stack, graph_patterns.random_model)[index // 4 % 3]
    for attempt in itertools.count():
        model = family(index * 1000 + attempt)
        data = model.graph.input[0].type.tensor_type
        if data.elem_type != TensorProto.FLOAT:
            continue
        if index % 2:
            halve(model.graph)
        if index // 2 % 2:
            data.shape.dim[0].dim_param = data.shape.dim[0].dim_param or "batch"
        elif any(size.dim_param for value in model.graph.input for size in value.type.tensor_type.shape.dim):
            continue
        yield model


def write(folder: Path, count: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        name = f"{index:04}_{('float', 'float16')[index % 2]}_{('fixed', 'dynamic')[index // 2 % 2]}.onnx"
        onnx.save(next(filter(is_valid, candidates(index))), folder / name)
