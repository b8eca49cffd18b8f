"""Layers that provoke the runtime's optimizers above BASIC, and small models made of them."""

import random

import numpy as np
import onnx

SHAPE = [1, 16, 16, 16]  # every size alike, so that any layer fits after any other


class Net:
    """Builds a model node by node: `net.Relu(x)` adds a node and returns its output."""

    def __init__(self, opset, dtype=np.float32):
        self.opset, self.dtype, self.nodes, self.constants = opset, dtype, [], []

    def __getattr__(self, op):
        def add(*inputs, outputs=1, **attributes):
            names = [f"v{len(self.nodes)}_{i}" for i in range(outputs)]
            self.nodes.append(onnx.helper.make_node(op, inputs, names, **attributes))
            return names if outputs > 1 else names[0]

        return add

    def const(self, value, dtype=None):
        name = f"c{len(self.constants)}"
        self.constants.append(onnx.numpy_helper.from_array(np.array(value, dtype or self.dtype), name))
        return name

    def ints(self, *values):
        return self.const(values, np.int64)

    def weight(self, *shape, dtype=None):
        return self.const(np.random.default_rng(len(self.constants)).uniform(1, 3, shape), dtype)

    def along(self, op, x, *axes):
        """An operator whose axes moved from an attribute to an input."""
        as_input = self.opset >= (18 if op == "ReduceMean" else 13)
        add = getattr(self, op)
        return add(x, self.ints(*axes)) if as_input else add(x, axes=axes)

    def quantisation(self, dtype):
        return self.const(0.1), self.const(0, dtype)

    def stored(self, *shape):
        return self.DequantizeLinear(self.weight(*shape, dtype=np.uint8), *self.quantisation(np.uint8))

    def model(self, output, shape):
        element = onnx.helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype))
        inputs = [onnx.helper.make_tensor_value_info("x", element, shape)]
        outputs = [onnx.helper.make_empty_tensor_value_info(output)]
        graph = onnx.helper.make_graph(self.nodes, "g", inputs, outputs, self.constants)
        imports = [onnx.helper.make_opsetid("", self.opset)]
        return onnx.helper.make_model(graph, opset_imports=imports, ir_version=9 if self.opset <= 20 else 10)


def conv(n, x):
    return n.Conv(x, n.weight(16, 16, 1, 1), n.weight(16))


def linear(n, x):
    return n.Add(n.MatMul(x, n.weight(16, 16)), n.weight(16))


def qdq(n, x, dtype=np.uint8):
    return n.DequantizeLinear(n.QuantizeLinear(x, *n.quantisation(dtype)), *n.quantisation(dtype))


def batch_norm(n, x):
    return n.BatchNormalization(x, *(n.weight(16) for _ in range(4)))


def max_pool(n, x):
    return n.MaxPool(x, kernel_shape=[3, 3], pads=[1] * 4)


def average_pool(n, x):
    return n.AveragePool(x, kernel_shape=[3, 3], pads=[1] * 4)


def to_nhwc(n, x):
    return n.Transpose(x, perm=[0, 2, 3, 1])


def to_nchw(n, x):
    return n.Transpose(x, perm=[0, 3, 1, 2])


def gelu(n, x):
    return n.Mul(n.Mul(x, n.Add(n.Erf(n.Div(x, n.const(2**0.5))), n.const(1))), n.const(0.5))


def tanh_gelu(n, x):
    inner = n.Mul(n.Add(x, n.Mul(n.Pow(x, n.const(3)), n.const(0.044715))), n.const(0.7978845834732056))
    return n.Mul(n.Mul(x, n.const(0.5)), n.Add(n.Tanh(inner), n.const(1)))


def rms_norm(n, x):
    variance = n.along("ReduceMean", n.Pow(x, n.const(2)), -1)
    return n.Mul(n.Div(x, n.Sqrt(n.Add(variance, n.const(1e-5)))), n.weight(16))


def layer_norm(n, x):
    return n.Add(rms_norm(n, n.Sub(x, n.along("ReduceMean", x, -1))), n.weight(16))


def as_tokens(layer):
    return lambda n, x: n.Reshape(layer(n, n.Reshape(x, n.ints(1, 256, 16))), n.ints(*SHAPE))


def as_matrix(layer):
    return lambda n, x: n.Reshape(layer(n, n.Flatten(x, axis=3)), n.ints(*SHAPE))


def upsample(n, x):
    roi, scales = n.const([], np.float32), n.const([1, 1, 2, 2], np.float32)
    doubled = n.Resize(x, roi, scales, coordinate_transformation_mode="asymmetric", nearest_mode="floor")
    return n.MaxPool(doubled, kernel_shape=[2, 2], strides=[2, 2])


def halves(n, x):
    return n.Concat(*(n.Slice(x, n.ints(start), n.ints(start + 8), n.ints(1)) for start in (8, 0)), axis=1)


def unbind(n, x):
    pair = n.Concat(*(n.along("Unsqueeze", part, 0) for part in (x, n.Neg(x))), axis=0)
    return n.Sub(*(n.Gather(pair, n.const(index, np.int64)) for index in (0, 1)))


def focus(n, x):
    phases = [(0, 0), (1, 0), (0, 1), (1, 1)]
    parts = [n.Slice(x, n.ints(*phase), n.ints(16, 16), n.ints(2, 3), n.ints(2, 2)) for phase in phases]
    return n.Concat(*parts, axis=1)


def gather_range(n, x):
    limit = n.Cast(n.ReduceMax(x, keepdims=0), to=onnx.TensorProto.INT64)
    return n.Gather(x, n.Range(n.const(0, np.int64), limit, n.const(1, np.int64)), axis=1)


def transposed_tile(n, x):
    repeats = n.Cast(n.ReduceMax(n.Reshape(x, n.ints(4, -1)), axes=[1], keepdims=0), to=onnx.TensorProto.INT64)
    return to_nchw(n, n.Tile(to_nhwc(n, x), repeats))


def integer_matmul(n, x, dynamic):
    if dynamic:
        data, scale, zero = n.DynamicQuantizeLinear(x, outputs=3)
    else:
        data, scale, zero = n.Cast(x, to=onnx.TensorProto.UINT8), n.ReduceMax(x, keepdims=0), n.const(0, np.uint8)
    product = n.MatMulInteger(data, n.weight(16, 16, dtype=np.uint8), zero, n.const(0, np.uint8))
    return n.Mul(n.Cast(product, to=onnx.TensorProto.FLOAT), n.Mul(scale, n.const(0.1)))


def dequantised_transpose(n, x):
    return n.Neg(to_nhwc(n, n.DequantizeLinear(n.Cast(x, to=onnx.TensorProto.UINT8), n.const(0.1))))


def int4_matmul(n, x):
    weight = n.const(np.ones((16, 16)), onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.INT4))
    return n.MatMul(x, n.DequantizeLinear(weight, n.weight(1, 16), axis=0, block_size=16))


def packed_attention(n, x):
    tokens = n.Transpose(n.Reshape(x, n.ints(1, 16, 256)), perm=[0, 2, 1])
    packed = n.Reshape(n.MatMul(tokens, n.weight(16, 48)), n.ints(1, 256, 3, 2, 8))
    q, k, v = n.Split(packed, n.ints(1, 1, 1), axis=2, outputs=3)
    q, v = (n.along("Squeeze", n.Transpose(part, perm=[2, 0, 3, 1, 4]), 0) for part in (q, v))
    scores = n.MatMul(n.Mul(q, n.const(0.25)), to_nhwc(n, n.along("Squeeze", k, 2)))
    heads = n.Transpose(n.MatMul(n.Softmax(scores, axis=-1), v), perm=[0, 2, 1, 3])
    return linear(n, n.Reshape(heads, n.ints(1, 256, 16)))


def bert_layer(n, x):
    ids = n.NonZero(n.Reshape(x, n.ints(-1)))  # of unknown length, or MatMulAddFusion takes the pattern apart
    hidden = layer_norm(n, n.Gather(n.weight(9, 16), ids))
    mask = n.Cast(n.along("Unsqueeze", n.along("Unsqueeze", n.Sign(ids), 1), 2), to=onnx.TensorProto.FLOAT)
    q, k, v = (
        n.Transpose(n.Reshape(linear(n, hidden), n.ints(0, 0, 2, 8)), perm=perm)
        for perm in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
    )
    scores = n.Add(n.Div(n.MatMul(q, k), n.const(8**0.5)), n.Mul(n.Sub(n.const(1), mask), n.const(-10000)))
    heads = n.Transpose(n.MatMul(n.Softmax(scores, axis=3), v), perm=[0, 2, 1, 3])
    return layer_norm(n, n.Add(linear(n, n.Reshape(heads, n.ints(0, 0, 16))), hidden))


def quantised(layer):
    return lambda n, x: qdq(n, layer(n, qdq(n, x)))


def transposed(layer):
    return lambda n, x: to_nchw(n, layer(n, to_nhwc(n, x)))


# Layers that keep the shape, by the operator that the runtime makes of them.
PROVOKING_LAYERS = [
    ("Gemm", linear),
    ("Gemm", as_matrix(lambda n, x: batch_norm(n, n.MatMul(x, n.weight(16, 16))))),
    ("Gelu", gelu),
    ("BiasGelu", lambda n, x: gelu(n, n.Add(x, n.weight(16)))),
    ("FastGelu", lambda n, x: n.Neg(tanh_gelu(n, n.Neg(x)))),
    ("QuickGelu", lambda n, x: n.Mul(x, n.Sigmoid(x))),
    ("LayerNormalization", layer_norm),
    ("SimplifiedLayerNormalization", rms_norm),
    ("SkipLayerNormalization", as_tokens(lambda n, x: layer_norm(n, n.Add(x, n.Neg(x))))),
    ("FusedGemm", as_matrix(lambda n, x: n.Softsign(linear(n, x)))),
    ("FusedConv", lambda n, x: n.Relu(batch_norm(n, conv(n, x)))),
    # The groups are narrower than any processor's NCHWc block, or that layout would take the node.
    ("FusedConv", lambda n, x: n.Add(n.Conv(x, n.weight(16, 4, 1, 1), n.weight(16), group=4), n.Neg(x))),
    ("FusedMatMul", lambda n, x: n.MatMul(x, n.Transpose(x, perm=[0, 1, 3, 2]))),
    ("FusedMatMul", lambda n, x: n.Div(n.MatMul(x, x), n.const(4))),
    ("FusedMatMul", lambda n, x: n.MatMul(n.Mul(x, n.const(4)), x)),
    ("Split", halves),
    ("Squeeze", unbind),
    ("Unsqueeze", transposed(lambda n, x: n.Add(x, n.ReduceMax(x, axes=[0, 1, 2], keepdims=0)))),
    ("Identity", transposed(lambda n, x: x)),
    ("MaxPool", max_pool),
    ("AveragePool", average_pool),
    ("GlobalMaxPool", lambda n, x: n.Sub(x, n.GlobalMaxPool(conv(n, x)))),
    ("Upsample", lambda n, x: upsample(n, max_pool(n, x))),
    ("Conv", lambda n, x: batch_norm(n, max_pool(n, x))),
    ("Reshape", lambda n, x: n.Add(conv(n, x), n.GlobalAveragePool(conv(n, x)))),
    ("DynamicQuantizeMatMul", lambda n, x: integer_matmul(n, x, dynamic=True)),
    ("MatMulIntegerToFloat", lambda n, x: integer_matmul(n, x, dynamic=False)),
    ("MatMulIntegerToFloat", lambda n, x: n.MatMul(qdq(n, x), n.stored(16, 16))),
    ("QLinearConv", quantised(conv)),
    ("NhwcMaxPool", quantised(lambda n, x: max_pool(n, qdq(n, n.Conv(x, n.stored(16, 16, 1, 1)))))),
    ("QLinearMatMul", quantised(lambda n, x: n.MatMul(x, n.stored(16, 16)))),
    ("QGemm", as_matrix(quantised(lambda n, x: n.Gemm(x, n.stored(16, 16))))),
    ("QLinearAdd", quantised(lambda n, x: n.Add(x, n.stored(16)))),
    ("QLinearMul", quantised(lambda n, x: n.Mul(x, n.stored(16)))),
    ("QLinearSigmoid", quantised(lambda n, x: n.Sigmoid(x))),
    ("QLinearLeakyRelu", quantised(lambda n, x: n.LeakyRelu(x, alpha=0.1))),
    ("QLinearSoftmax", quantised(lambda n, x: n.Softmax(x))),
    ("QLinearAveragePool", quantised(average_pool)),
    ("QLinearWhere", quantised(lambda n, x: n.Where(n.const(np.eye(16), bool), x, n.stored(16)))),
]
# (operator, layer, opset): layers that change the shape or need a certain opset.
PROVOKING_MODELS = [
    ("Gelu", gelu, 20),
    ("FastGelu", lambda n, x: n.Gelu(n.Add(x, n.weight(16)), approximate="tanh"), 20),
    ("FusedConv", lambda n, x: n.HardSigmoid(conv(n, n.HardSwish(x))), 22),
    ("SpaceToDepth", focus, 13),
    ("Slice", gather_range, 13),
    ("Gather", transposed_tile, 13),
    ("MatMulNBits", int4_matmul, 21),
    ("MultiHeadAttention", packed_attention, 17),
    ("Attention", bert_layer, 12),
    ("QLinearConcat", quantised(lambda n, x: n.Concat(x, n.stored(*SHAPE), axis=1)), 13),
    ("QLinearGlobalAveragePool", quantised(lambda n, x: n.GlobalAveragePool(x)), 13),
    ("QuantizeLinear", dequantised_transpose, 13),
]
PLAIN_LAYERS = [
    *(lambda n, x, op=op: getattr(n, op)(x) for op in ("Relu", "Tanh", "Elu", "Identity", "Dropout", "Softmax")),
    *(conv, batch_norm, qdq, to_nhwc, to_nchw),
    lambda n, x: qdq(n, x, np.int8),
    lambda n, x: n.Clip(x, n.const(0), n.const(6)),
    lambda n, x: n.Mul(x, n.weight(16, 1, 1)),
    lambda n, x: n.Mul(x, n.const(1)),
    lambda n, x: n.Add(x, n.weight(16)),
    lambda n, x: n.MatMul(x, n.weight(16, 16)),
    lambda n, x: n.Add(x, n.along("ReduceMean", x, 1)),
    lambda n, x: n.PRelu(x, n.weight(16, 1, 1)),
    lambda n, x: n.Sum(x, n.Neg(x)),
    lambda n, x: n.Mul(x, n.HardSigmoid(x)),
    lambda n, x: n.Div(n.const(1), x),
    lambda n, x: n.Where(n.Not(n.Less(x, n.const(0))), x, n.weight(16)),
    lambda n, x: n.Reshape(x, n.Shape(x)),
    lambda n, x: n.Expand(x, n.ints(*SHAPE)),
    lambda n, x: n.along("Squeeze", n.Abs(n.along("Unsqueeze", x, 2)), 2),
    lambda n, x: n.Gather(x, n.ints(*range(15, -1, -1)), axis=1),
    lambda n, x: n.DepthToSpace(n.SpaceToDepth(x, blocksize=2), blocksize=2),
    lambda n, x: n.MaxPool(n.Pad(x, n.ints(0, 0, 1, 1, 0, 0, 1, 1)), kernel_shape=[3, 3]),
    lambda n, x: n.ConvTranspose(x, n.weight(16, 16, 1, 1), n.weight(16)),
    lambda n, x: n.InstanceNormalization(x, n.weight(16), n.weight(16)),
    lambda n, x: n.CastLike(n.Cast(x, to=onnx.TensorProto.DOUBLE), x),
    as_matrix(lambda n, x: n.Gemm(x, n.weight(16, 16))),
    upsample,
]


def single(layer, opset):
    net = Net(opset)
    return net.model(layer(net, "x"), SHAPE)


def random_stack(seed):
    """Layers in a random order, with skip connections. Not every stack is a valid model."""
    rng = random.Random(seed)
    net = Net(rng.choice([11, 12, 13, 15, 17, 18, 20, 21, 23, 25]), np.float16 if rng.random() < 0.15 else np.float32)
    values = ["x"]
    for _ in range(rng.randint(2, 6)):
        layer = rng.choice(PROVOKING_LAYERS)[1] if rng.random() < 0.3 else rng.choice(PLAIN_LAYERS)
        value = layer(net, values[-1])
        values.append(net.Add(value, rng.choice(values)) if rng.random() < 0.15 else value)
    return net.model(values[-1], rng.choice([SHAPE, ["batch", *SHAPE[1:]]]))
