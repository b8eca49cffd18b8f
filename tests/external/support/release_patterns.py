"""Patterns that only some releases of ONNX Runtime rewrite at the BASIC level, in the form of graph_patterns.py."""

import math

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from . import graph_patterns as common
from .graph_builder import Builder, Value

# Most are ones that every release loads.
OPSETS = (11, 12, 13, 13, 14, 15, 17, 17, 18, 19, 20, 20, 21, 21, 22, 23, 24, 25, 26, 27, 28)


def activation_before_quantize(b: Builder, x: Value) -> Value | None:
    limits = b.choice([[0, 6], [0, 200], [-100, 100], [0]])
    return common.quantize(b, b.like("Relu", x) if b.chance(0.5) else b.like("Clip", x, *map(b.constant, limits)))


def dequantized_mover(b: Builder, x: Value) -> Value | None:
    """Stored or computed integers, with or without a zero point, go through a node that only moves them."""
    dtype = b.choice([np.uint8, np.int8])
    elem = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    data = b.constant(np.ones(x.shape), dtype) if b.chance(0.5) else b.add("Cast", x, to=elem)
    y = b.value(x.shape, "DequantizeLinear", data, b.constant(0.5), *[b.constant(0, dtype)][: b.chance(0.7)])
    y = b.choice([common.transpose, common.reshape, common.along_axis, common.pool])(b, y) or y
    if b.chance(0.3):
        b.like("Sin", y)
    return b.like("Cos", y)


def forked_pairs(b: Builder, x: Value) -> Value | None:
    parameters = common.scheme(b)
    quantised = b.add("QuantizeLinear", common.quantize(b, x) or x, *parameters)
    ends = [b.value(x.shape, "DequantizeLinear", quantised, *parameters) for _ in range(b.randint(1, 2))]
    return b.like("Sum", *(b.like("Sin", end) for end in ends))


def per_axis_operand(b: Builder, x: Value) -> Value | None:
    """Weights with a scale for each channel, added between two Transposes or given to a convolution."""
    if b.opset < 13 or x.rank != 4:
        return None
    if b.chance(0.5):
        op, axis, size = b.choice(["Conv", "ConvTranspose"]), b.randrange(2), x.shape[1]
        stored = b.constant(np.ones((size, size, 1, 1)), np.int8)
        weights = b.add("DequantizeLinear", stored, b.weight([size]), axis=axis)
        y = b.like(op, common.quantize(b, x) or x, weights, b.weight([size]))
        return common.quantize(b, y) if b.chance(0.7) else y
    y = b.value([x.shape[axis] for axis in (0, 2, 3, 1)], "Transpose", x, perm=[0, 2, 3, 1])
    stored = b.constant(np.ones(y.shape[b.randrange(4) :]), np.int8)
    y = b.like("Add", y, b.add("DequantizeLinear", stored, b.weight(y.shape[-1:]), axis=-1))
    return b.value(x.shape, "Transpose", y, perm=[0, 3, 1, 2])


def lone_where(b: Builder, x: Value) -> Value | None:
    y = b.value(
        x.shape, "DequantizeLinear", b.input(x.shape, TensorProto.UINT8), b.constant(2), b.constant(1, np.uint8)
    )
    return b.like("Add", x, b.value(x.shape, "Where", b.input(x.shape, TensorProto.BOOL), y, b.constant(-3)))


def filled_twins(b: Builder, x: Value) -> Value | None:
    """Equal tensor attributes, of several types and encodings."""
    number = np.ones(1, b.choice([np.float32, np.int64, np.int32, np.bool_, np.float64]))
    elem = helper.np_dtype_to_tensor_dtype(number.dtype)
    value = numpy_helper.from_array(number) if b.chance(0.5) else helper.make_tensor("", elem, [1], number)
    sizes = b.input([1], TensorProto.INT64)
    fills = (b.add("Cast", b.add("ConstantOfShape", sizes, value=value), to=TensorProto.FLOAT) for _ in range(2))
    return b.like("Mul", x, b.add("ReduceMax", b.add("Sub", *fills)))


def random_twins(b: Builder, x: Value) -> Value | None:
    source = x if b.chance(0.6) else Value(b.weight(x.shape), x.shape)
    if b.opset >= 15 and b.chance(0.5):
        return b.like("Sum", x, b.like("Bernoulli", source), b.like("Bernoulli", source))
    if b.opset < 12:
        return None
    settings = [b.constant(0.5), b.constant(False, np.bool_)]
    for _ in range(2):
        y = b.like("Dropout", source, *settings)
        b.nodes[-1].output.append(b.name("v"))
        x = b.like("Sum", x, y, b.add("Cast", b.nodes[-1].output[1], to=TensorProto.FLOAT))
    return x


def unforeseeable_constant(b: Builder, x: Value) -> Value | None:
    numbers = b.weight([3])
    op, others = b.choice(
        [("NonZero", []), ("Compress", [b.constant([1, 0, 1], np.bool_)]), ("Unique", [])]
        + [("GreaterOrEqual", [numbers])] * (b.opset >= 12)
    )
    return b.like("Add", x, b.add("ReduceMax", b.add("Cast", b.add(op, numbers, *others), to=1), keepdims=0))


def empty_operand(b: Builder, x: Value) -> Value | None:
    b.like("Sin", b.value([0], b.choice(["Add", "Mul"]), b.add("Abs", b.input([0])), b.constant([])))
    return x


def padded_window(b: Builder, x: Value) -> Value | None:
    if x.rank != 4:
        return None
    x = x if b.chance(0.7) else Value(b.add("Cast", x, to=TensorProto.UINT8), x.shape)
    y = b.add("Pad", x, b.ints([0, 0, 1, 1] * 2))
    if x not in b.values and b.chance(0.5) or b.chance(0.2):
        y = b.add("Cast", y, to=TensorProto.FLOAT)
    is_float = x in b.values or b.nodes[-1].op_type == "Cast"
    op = b.choice(["Conv", "MaxPool", "AveragePool"]) if is_float else "MaxPool"
    pads = b.choice([None, [0] * 4, [1] * 4])
    if op == "Conv":
        y = b.add(op, y, b.weight([x.shape[1], x.shape[1], 3, 3]), pads=pads)
    else:
        counts = b.choice([None, 1]) if op == "AveragePool" else None
        y = b.add(op, y, kernel_shape=[3, 3], pads=pads, ceil_mode=b.choice([None, None, 1]), count_include_pad=counts)
    grown = 2 * (pads == [1] * 4)
    return b.value((*x.shape[:2], x.shape[2] + grown, x.shape[3] + grown), "Cast", y, to=TensorProto.FLOAT)


def odd_product(b: Builder, x: Value) -> Value | None:
    """A product whose operand or result is transposed, perhaps by a permutation that moves nothing."""
    perms = [b.choice([[1, 0], [1, 0], [0, 1], None]) for _ in range(2)]
    left = b.add("Transpose", b.input([4, 4]), perm=perms[0]) if b.chance(0.6) else b.input([4, 4])
    y = b.value((4, 4), "Gemm", left, b.weight([4, 4]))
    return b.like("Sin", b.like("Transpose", y, perm=perms[1]) if b.chance(0.6) else y)


def unshaped_projection(b: Builder, x: Value) -> Value | None:
    """A square projection of a tensor of unknown rank, then normalised, or reshaped by that tensor's own sizes."""
    source = b.add("Abs", b.add("Reshape", b.input([2, 3, 4]), b.add("Unique", b.input([3], TensorProto.INT64))))
    product = b.add("MatMul", source, b.weight([4, 4]))
    if b.chance(0.3):
        return b.like("Sin", b.value((4, 4), "BatchNormalization", product, *(b.weight([4]) for _ in range(4))))
    sizes = [b.with_axes("Unsqueeze", b.add("Gather", b.add("Shape", source), b.ints(at)), [0]) for at in range(2)]
    target = b.add("Concat", *sizes, b.ints([2, 2]), axis=0)
    return b.value((2, 3, 2, 2), "Reshape", b.add("Add", product, b.weight([4])), target)


def reshaped_twice(b: Builder, x: Value) -> Value | None:
    y = b.value([math.prod(x.shape)], "Reshape", x, b.ints([math.prod(x.shape)]))
    return b.value(x.shape, "Reshape", y, b.ints(x.shape), allowzero=b.choice([None, 1]) if b.opset >= 14 else None)


def measured_twice(b: Builder, x: Value) -> Value | None:
    """The shapes of two tensors whose sizes have the same names."""
    return b.like("Add", *(b.value(x.shape, "Expand", b.input([1]), b.add("Shape", y)) for y in (x, b.like("Sin", x))))


def cast_layer_norm(b: Builder, x: Value) -> Value | None:
    source = b.input(x.shape, TensorProto.DOUBLE)
    return common.layer_norm(b, b.value(x.shape, "Cast", source, to=TensorProto.FLOAT))


def passed_activation(b: Builder, x: Value) -> Value | None:
    y = common.transpose(b, x)
    if y is None:
        return None
    inverse = np.argsort(b.nodes[-1].attribute[0].ints).tolist()
    ops = ["Elu", "Selu", *(f"com.microsoft.{op}" for op in ("Gelu", "QuickGelu", "FastGelu"))]
    y = b.like(b.choice(ops + ["Gelu", "Gelu"] * (b.opset >= 20)), y)
    if b.chance(0.3):
        b.like("LpNormalization", y)
    return b.value(x.shape, "Transpose", y, perm=inverse)


PATTERNS: list[common.Pattern] = [
    activation_before_quantize, dequantized_mover, forked_pairs, per_axis_operand, lone_where, filled_twins,
    random_twins, unforeseeable_constant, empty_operand, padded_window, odd_product, unshaped_projection,
    reshaped_twice, measured_twice, cast_layer_norm, passed_activation,
]  # fmt: skip


def random_model(seed: int) -> onnx.ModelProto:
    """One or two of these patterns, now and then beside one that every release knows."""
    b = Builder(seed, OPSETS)
    x = b.like("Abs", b.input([b.choice([1, 2, 2, 4]) for _ in range(b.choice([2, 4, 4]))]))
    others = b.choices(common.LAYOUT + common.FUSIONS + common.QUANTISED, k=b.randrange(2))
    patterns = b.choices(PATTERNS, k=b.randint(1, 2)) + others
    for pattern in b.sample(patterns, len(patterns)):
        x = pattern(b, x) or x
    return b.model()
