"""The patterns that ONNX Runtime's BASIC level rewrites, and near misses of them.

Each takes a value and returns the next, or None if it does not suit that value or the opset.
"""

import math
from collections.abc import Callable

import numpy as np
import onnx
from onnx import TensorProto, helper

from .graph_builder import Builder, Value

Pattern = Callable[[Builder, Value], Value | None]
LAST = np.iinfo(np.int64).max


def transpose(b: Builder, x: Value) -> Value | None:
    if x.rank < 2:
        return None
    usual = [[0, *range(2, x.rank), 1], [0, x.rank - 1, *range(1, x.rank - 1)]]
    perm = b.choice(usual) if x.rank > 2 and b.chance(0.8) else b.sample(range(x.rank), x.rank)
    return b.value([x.shape[axis] for axis in perm], "Transpose", x, perm=perm)


def unary(b: Builder, x: Value) -> Value | None:
    ops = ["Relu", "Sigmoid", "Elu", "Neg", "Softmax", "LogSoftmax", "LpNormalization", "com.microsoft.Gelu"]
    op = b.choice(ops + ["HardSwish"] * (b.opset >= 14) + ["Mish"] * (b.opset >= 18))
    return b.like(op, x, axis=b.choice([None, b.randrange(x.rank)]) if "max" in op and x.rank > 1 else None)


def operand(b: Builder, x: Value) -> str | Value:
    """Something that broadcasts to `x`."""
    fitting = [
        v for v in b.values if v.rank <= x.rank and all(n in (1, m) for n, m in zip(v.shape[::-1], x.shape[::-1]))
    ]
    shape = [size if b.chance(0.6) else 1 for size in x.shape[b.randint(0, x.rank) :]]
    stored = [
        t.name for t in b.initializers if t.data_type == TensorProto.FLOAT and list(t.dims) in (shape, [x.shape[-1]])
    ]
    if fitting and b.chance(0.4):
        return b.choice(fitting)
    if stored and b.chance(0.5):
        return b.choice(stored)
    return b.input(shape) if b.chance(0.2) else b.weight(shape)


def binary(b: Builder, x: Value) -> Value | None:
    return b.either_way(b.choice(["Add", "Mul", "Sub", "Max", "Sum"]), x, operand(b, x))


def where(b: Builder, x: Value) -> Value | None:
    condition = b.add("Less", x, operand(b, x))
    return b.value(x.shape, "Where", b.add("Not", condition) if b.chance(0.6) else condition, x, operand(b, x))


def reduce(b: Builder, x: Value) -> Value | None:
    axis, keep = b.randrange(x.rank), int(x.rank < 2 or b.chance(0.5))
    shape = x.shape[:axis] + (1,) * keep + x.shape[axis + 1 :]
    if b.chance(0.2):
        return b.value(shape, "Cast", b.add("ArgMax", x, axis=axis, keepdims=keep), to=TensorProto.FLOAT)
    if b.chance(0.3):
        return b.value(shape, "Gather", x, b.ints([0] if keep else 0), axis=axis)
    return b.known(b.with_axes(b.choice(["ReduceSum", "ReduceMean"]), x, [axis], keepdims=keep), shape)


def along_axis(b: Builder, x: Value) -> Value | None:
    axis = b.randrange(x.rank)
    size, kind = x.shape[axis], b.choice(["Concat", "Slice", "Tile", "Split", "Squeeze"])

    def resized(*sizes: int) -> tuple[int, ...]:
        return x.shape[:axis] + sizes + x.shape[axis + 1 :]

    if kind == "Concat":
        other = b.choice([v for v in b.values if v.shape == x.shape] + [b.weight(x.shape)])
        return b.value(resized(2 * size), kind, x, other, axis=axis)
    if kind == "Slice":
        end = b.choice([1, LAST])
        return b.value(resized(min(end, size)), kind, x, b.ints([0]), b.ints([end]), b.ints([axis]))
    if kind == "Tile":
        return b.value(resized(2 * size), kind, x, b.ints([1 + (at == axis) for at in range(x.rank)]))
    if kind == "Split" and size % 2 == 0:
        first = b.value(resized(size // 2), kind, x, axis=axis, num_outputs=2 if b.opset >= 18 else None)
        b.nodes[-1].output.append(b.known(b.name("v"), first.shape).name)
        return first
    if size == 1 and x.rank > 1:
        return b.known(b.with_axes("Squeeze", x, [axis]), resized())
    return b.known(b.with_axes("Unsqueeze", x, [axis]), resized(1, size)) if x.rank < 5 else None


def reshape(b: Builder, x: Value) -> Value | None:
    shape, axis = list(x.shape), b.randrange(x.rank)
    if shape[axis] % 2 == 0 and x.rank < 5 and b.chance(0.5):
        shape[axis : axis + 1] = [2, shape[axis] // 2]
    elif 1 in shape:
        shape.remove(1)
        shape.insert(axis, 1)
    elif axis > 0:
        shape[axis - 1 : axis + 1] = [shape[axis - 1] * shape[axis]]
    if b.chance(0.5):
        target = b.ints([-1, *shape[1:]] if b.chance(0.5) else shape)
    else:
        source = b.choice([x, *(v for v in b.values if v.shape == x.shape)])
        target = b.add("Concat", *(size_of(b, source, size) for size in shape), axis=0)
    return b.value(shape, "Reshape", x, target, allowzero=1 if b.opset >= 14 and b.chance(0.2) else None)


def size_of(b: Builder, x: Value, size: int) -> str:
    """A list of one size, often read from the shape of `x` in one of the ways that exporters do."""
    if size not in x.shape or b.chance(0.4):
        return b.ints([size])
    axis = x.shape.index(size)
    if b.opset >= 15 and b.chance(0.2):
        return b.add("Shape", x, start=axis, end=axis + 1)
    shape = b.add("Shape", b.add("Cast", x, to=TensorProto.INT32) if b.chance(0.1) else x)
    if b.chance(0.2):
        return b.add("Slice", shape, b.ints([axis]), b.ints([axis + 1]))
    return b.with_axes("Unsqueeze", b.add("Gather", shape, b.ints(axis), axis=b.choice([None, 0])), [0])


def pad(b: Builder, x: Value) -> Value | None:
    sizes = [int(axis > 1 or b.chance(0.1)) for axis in range(x.rank)]
    shape, mode = [size + 2 * extra for size, extra in zip(x.shape, sizes)], b.choice([None, None, "constant", "edge"])
    if b.opset < 11:
        y = b.value(shape, "Pad", x, pads=sizes * 2, mode=mode)
    else:
        filler = b.choice([[], [], [""], [b.constant(b.choice([0, 1]))]])
        y = b.value(shape, "Pad", x, b.ints(sizes * 2), *filler, mode=mode)
    return b.choice([conv, pool, unary])(b, y)


def pool(b: Builder, x: Value) -> Value | None:
    if x.rank != 4:
        return None
    op, size = b.choice(["MaxPool", "AveragePool"]), b.choice([1, 3, 5])
    counts = b.choice([None, 1]) if op == "AveragePool" else None
    return b.like(op, x, kernel_shape=[size, size], pads=[size // 2] * 4, count_include_pad=counts)


def batch_norm(b: Builder, x: Value) -> Value | None:
    return b.like("BatchNormalization", x, *(b.weight([x.shape[1]]) for _ in range(4))) if x.rank > 1 else None


def conv(b: Builder, x: Value) -> Value | None:
    if x.rank not in (3, 4):
        return None
    ones = (1,) * (x.rank - 2)
    kind, channels = ("Conv", (4, x.shape[1])) if b.chance(0.8) else ("ConvTranspose", (x.shape[1], 4))
    parameters = [b.weight(channels + ones), *([b.weight([4])] if b.chance(0.5) else [])]
    y = b.value((x.shape[0], 4, *x.shape[2:]), kind, x, *parameters)
    for op in b.choices(["Add", "Mul", "BatchNormalization"], k=b.randrange(4)):
        shape = b.choice([(4, *ones), (1, 4, *ones), (), (1,)])
        y = batch_norm(b, y) if op == "BatchNormalization" else b.either_way(op, y, b.weight(shape))
    return y


def linear(b: Builder, x: Value) -> Value | None:
    weights = (
        b.weight([x.shape[-1], 4]) if b.chance(0.7) else b.add("Transpose", b.input([4, x.shape[-1]]), perm=[1, 0])
    )
    is_gemm = x.rank == 2 and b.opset >= 11 and b.chance(0.5)
    y = b.value((*x.shape[:-1], 4), "Gemm" if is_gemm else "MatMul", x, weights)
    if b.chance(0.4):
        return b.choice([batch_norm, transpose])(b, y)
    return b.either_way("Sum" if is_gemm else "Add", y, b.weight([4]) if b.chance(0.6) else operand(b, y))


def normalized_product(b: Builder, x: Value) -> Value | None:
    """A product of matrices, whose columns may or may not have become the channels when it is normalised."""
    earlier = list(b.values)
    y = b.value((4, 4), "MatMul", b.input([4, 3]), b.weight([3, 4]))
    for _ in range(b.randrange(4)):
        shape = b.choice([(4, 4), (1, 4, 4), (4, 4, 1), (4, 1, 4), (2, 2, 4), (4, 2, 2), (2, 8)])
        y = b.value(shape, "Reshape", y, b.ints(shape)) if b.chance(0.5) else transpose(b, y) or y
    y = batch_norm(b, y)
    # None of these may become a graph output: the runtime would fuse regardless, and change or lose it.
    b.values = earlier
    return b.like("Sin", y)


def noop(b: Builder, x: Value) -> Value | None:
    op = b.choice(["Identity", "Dropout", "Cast", "Expand", "Add", "Mul", "Div", "Sub"])
    if op == "Expand":
        return b.like(op, x, b.ints(b.choice([x.shape, [1], [1] * x.rank])))
    if op in ("Add", "Mul", "Div", "Sub"):
        return b.either_way(op, x, b.constant(np.full(b.choice([(), (1,), x.shape[-1:]]), op in ("Mul", "Div"))))
    return b.like(op, x, to=TensorProto.FLOAT if op == "Cast" else None)


def pair(b: Builder, x: Value) -> Value | None:
    if b.chance(0.5):
        return b.either_way("Mul", b.value(x.shape, "Div", b.constant(1), x), operand(b, x))
    limits = b.choice([[], ["", b.constant(6)], [b.constant(-1), b.constant(6)]]) if b.opset >= 11 else []
    return b.like("Clip", b.like("Relu", x), *limits)


def casts(b: Builder, x: Value) -> Value | None:
    name = x.name
    for elem in b.choices(
        [TensorProto.DOUBLE, TensorProto.INT64, TensorProto.INT32, TensorProto.BOOL, TensorProto.UINT8],
        k=b.randint(1, 3),
    ):
        name = b.add("Cast", name, to=elem)
    return b.value(x.shape, "Cast", name, to=TensorProto.FLOAT)


def twins(b: Builder, x: Value) -> Value | None:
    """The same computation twice, with a default attribute spelt out in one of them now and then."""
    op, spelt = b.choice(
        [("LeakyRelu", {"alpha": 0.01}), ("Hardmax", {"axis": -1 if b.opset >= 13 else 1}), ("Abs", {})]
    )
    if x.rank < 2:
        return None
    first, second = (b.like("Pow", b.like(op, x, **b.choice([{}, spelt])), b.constant(3)) for _ in range(2))
    return b.like("Add", first, second)


def gelu(b: Builder, x: Value) -> Value | None:
    scaled = (
        b.like("Div", x, b.constant(math.sqrt(2))) if b.chance(0.8) else b.like("Mul", x, b.constant(math.sqrt(0.5)))
    )
    factors = [x, b.either_way("Add", b.like("Erf", scaled), b.constant(1)), b.constant(0.5)]
    last = factors.pop(b.randrange(3))
    return b.either_way("Mul", b.either_way("Mul", *factors), last)


def layer_norm(b: Builder, x: Value) -> Value | None:
    axes = b.choice([[-1], [-1], [x.rank - 1], [0]])
    mean = b.with_axes("ReduceMean", x, axes)
    centred = b.like("Sub", x, mean)
    square = b.like("Pow", centred, b.constant(2)) if b.chance(0.8) else b.like("Mul", centred, centred)
    spread = b.add("Sqrt", b.add("Add", b.with_axes("ReduceMean", square, axes), b.constant(1e-5)))
    y = b.like("Div", centred if b.chance(0.8) else b.like("Sub", x, mean), spread)
    for op in ("Mul", "Add"):
        y = b.either_way(
            op, y, b.weight(x.shape[-1:] if b.chance(0.85) else b.choice([(), (1,), (1, x.shape[-1])][: x.rank + 1]))
        )
    return y


def focus(b: Builder, x: Value) -> Value | None:
    """The stem of YOLOv5: every second pixel, four ways."""
    if x.rank != 4 or x.shape[2] % 2 or x.shape[3] % 2:
        return None
    corners = b.choice([[(0, 0), (0, 1), (1, 0), (1, 1)], [(0, 0), (1, 0), (0, 1), (1, 1)]])
    rest = [b.ints(b.choice([[LAST, LAST], x.shape[2:]])), b.ints([2, 3]), b.ints([2, 2])]
    parts = [b.add("Slice", x, b.ints(corner), *rest) for corner in corners]
    return b.value((x.shape[0], 4 * x.shape[1], x.shape[2] // 2, x.shape[3] // 2), "Concat", *parts, axis=1)


def scheme(b: Builder) -> list[str]:
    zero_point = b.constant(b.choice([0, 0, 9]), b.choice([np.uint8, np.uint8, np.uint8, np.int8]))
    return [b.constant(b.choice([0.5, 0.5, 0.25])), zero_point][: 1 + b.chance(0.9)]


def quantize(b: Builder, x: Value) -> Value | None:
    parameters, domain = scheme(b), "com.microsoft." * b.chance(0.05)
    return b.value(x.shape, f"{domain}DequantizeLinear", b.add(f"{domain}QuantizeLinear", x, *parameters), *parameters)


def quantized_unit(b: Builder, x: Value) -> Value | None:
    x, kind = quantize(b, x), b.choice(["Conv", "Add", "Where", "other"])
    if kind == "Conv" and x.rank == 4:
        stored = b.constant(np.ones((4, x.shape[1], 1, 1)), np.int8)
        scales = [4] if b.opset >= 13 and b.chance(0.5) else []
        weights = b.add("DequantizeLinear", stored, b.weight(scales), axis=0 if scales else None)
        y = b.value((x.shape[0], 4, *x.shape[2:]), "Conv", x, weights, b.weight([4]))
    elif kind == "Add":
        stored = b.constant(np.ones(x.shape[b.randrange(x.rank) :]), np.uint8)
        y = b.like("Add", x, b.add("DequantizeLinear", stored, b.constant(0.5)))
    elif kind == "Where":
        y = b.value(x.shape, "Where", b.input(x.shape, TensorProto.BOOL), *b.sample([x, b.constant(-3)], 2))
    else:
        y = b.choice([conv, linear, unary, transpose, reshape, pool])(b, x)
    return quantize(b, y or x)


def branch(b: Builder, x: Value) -> Value | None:
    def arm() -> onnx.GraphProto:
        outer = b.nodes, b.values
        b.nodes, b.values = [], []
        result = b.like("Sin", x)
        for pattern in b.choices([noop, pair, gelu, twins], k=b.randrange(3)):
            result = pattern(b, result) or result
        nodes, (b.nodes, b.values) = b.nodes, outer
        return helper.make_graph(
            nodes, "arm", [], [helper.make_tensor_value_info(result.name, TensorProto.FLOAT, None)]
        )

    condition = b.constant(b.chance(0.5), np.bool_) if b.chance(0.5) else b.input([], TensorProto.BOOL)
    return b.value(x.shape, "If", condition, then_branch=arm(), else_branch=arm())


def sandwich(b: Builder, x: Value) -> Value | None:
    """A few nodes between a Transpose and its inverse, as in a model converted from channels-last."""
    y = transpose(b, x)
    if y is None:
        return None
    inverse = np.argsort(b.nodes[-1].attribute[0].ints).tolist()
    for pattern in b.choices([unary, binary, binary, where, along_axis, reduce, pad], k=b.randint(1, 3)):
        y = pattern(b, y) or y
    return b.value([y.shape[axis] for axis in inverse], "Transpose", y, perm=inverse) if y.rank == x.rank else y


LAYOUT: list[Pattern] = [transpose, transpose, sandwich, unary, binary, where, reduce, along_axis, reshape, pad]
FUSIONS: list[Pattern] = [
    conv,
    linear,
    normalized_product,
    noop,
    pair,
    casts,
    twins,
    gelu,
    layer_norm,
    focus,
    reshape,
    pad,
]
QUANTISED: list[Pattern] = [quantize, quantize, quantized_unit] * 2
# No branch among quantised nodes: the runtime aborts if a subgraph reads a value that it means to quantise.
THEMES = [LAYOUT, [*FUSIONS, branch], [*LAYOUT, *FUSIONS, branch], LAYOUT + QUANTISED, LAYOUT + FUSIONS + QUANTISED]


def random_model(seed: int) -> onnx.ModelProto:
    b = Builder(seed)
    theme = b.choice(THEMES)
    x = b.input([b.choice([1, 2, 2, 4, 6]) for _ in range(b.choice([2, 3, 4, 4, 4]))])
    for pattern in [*b.choices(theme, k=b.randint(1, 7)), unary]:
        start = b.choice(b.values) if b.values and b.chance(0.15) else x
        if math.prod(start.shape) < 2000:
            x = pattern(b, start) or x
    return b.model()
