"""The cases of each rewrite. A function is named for the rewrite's id."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import permutations

import numpy as np

from .graphs import RANDOM, Case, Fed, fed, grid, ints, parsed, refused, single, weight

Cases = Iterator[Case]
REWRITES: dict[str, Callable[[], Cases]] = {}
MS = "com.microsoft:"
LOW_RANK = ["input0.rank <= 4"]
RANK_4 = ["input0.rank in 4"]


def rewrite(cases: Callable[[], Cases]) -> Callable[[], Cases]:
    REWRITES[cases.__name__.replace("_", "-")] = cases
    return cases


@rewrite
def constant_inputs() -> Cases:
    text = "g(float[2,3] x, float[4,3] w, float[1] k)=>(float[2,4] y){t=Transpose(w) m=MatMul(x,t) y=Mul(m,k)}"
    yield Case(*parsed(text, w=weight(4, 3), k=weight(1)), "MatMul", ["input1 is constant"])


@rewrite
def fold_sizes() -> Cases:
    text = "g(float[N,5] x)=>(float[N,5] y){s=Shape(x) n=Gather(s,i) f=Cast<to=1>(n) y=Div(x,f)}"
    yield Case(*parsed(text, i=ints(1)), "Gather")
    yield Case(*parsed(text, i=ints(0)), "Gather", applies=False)


@rewrite
def declare_shapes() -> Cases:
    text = "g(float[512,512] x)=>(float[?,?] y){s=ai.onnx.ml.Scaler<offset=[1.],scale=[2.]>(x) y=MatMul(s,w)}"
    model, feeds = parsed(text, w=weight(512, 512))
    model.opset_import.add(domain="ai.onnx.ml", version=1)
    yield Case(model, feeds, provider="nnapi")


@rewrite
def inline_functions() -> Cases:
    text = """g(float[2,3] x, bool c)=>(float[2,3] y, float[2,3] z){
        t=local.Outer<slope=0.3>(x) y=local.Outer<slope=0.1>(t) z=local.Choose(x,c)}
        <domain: "local", opset_import: ["" : 17, "local" : 1]>
        Outer<slope>(p)=>(q){k=Constant<value=float[30,3]{WEIGHTS}>() i=Constant<value_int=29>() r=Gather(k,i) t=Mul(p,r)
            q=local.Inner<a=@slope>(t)}
        <domain: "local", opset_import: ["" : 17]>
        Inner<a>(p)=>(q){t=HardSigmoid<alpha:float=@a>(p) k=Constant<value_float=0.5>() q=Sub(t,k)}
        <domain: "local", opset_import: ["" : 17]>
        Choose(p,c)=>(q){t=HardSigmoid(p) q=If<then_branch=a()=>(float[2,3] u){u=Neg(t)},
            else_branch=b()=>(float[2,3] v){v=Abs(t)}>(c)}"""
    yield Case(*parsed(text.replace("WEIGHTS", ",".join(map(str, weight(90))))), "HardSigmoid")


@rewrite
def needless() -> Cases:
    yield refused("Cast", [fed(2, 3)], to=1)
    yield refused("Cast", [fed(2, 3)], to=6, applies=False)
    yield refused("Expand", [fed(2, 3), ints(1, 3)])
    yield refused("Tile", [fed(2, 3), ints(1, 1)])
    yield refused("Tile", [fed(2, 3), ints(1, 2)], applies=False)
    yield refused("Concat", [fed(2, 3)], axis=-1)
    yield from (refused(op, [fed(2, 3)]) for op in ("Sum", "Mean", "Max", "Min"))


@rewrite
def cast_like() -> Cases:
    text = "g(float[2,3] x)=>(float[2,3] y){c=CastLike(k,x) y=Mul(x,c)}"
    yield Case(*parsed(text, k=ints(2, -3, 4)), "Mul", ["input1 is constant"])


@rewrite
def as_reshape() -> Cases:
    for case in grid(axis=[None, 0, 2, 3, -1, -3], opset=[11, 21]):
        yield refused("Flatten", [fed(2, 3, 4)], **case)
    yield refused("Flatten", [fed(2, 3, 4, dynamic=[0])], 9)
    yield refused("Flatten", [fed(0, 3, 4, dynamic=[0])])
    yield refused("Flatten", [fed(2, 3, 4, dynamic=[2])])
    yield refused("Flatten", [fed(2, 3, 4, dynamic=[0, 2])], applies=False)
    yield refused("Flatten", [fed(3, 0, 4)], axis=2, applies=False)
    yield refused("Squeeze", [fed(1, 1)])
    yield refused("Squeeze", [fed(1, 3, 1, dynamic=[0])], applies=False)
    yield refused("Unsqueeze", [fed(2, 3, dynamic=[1]), ints(-1, 0)])
    yield refused("Expand", [fed(2, 3), ints(1, 1, 3)])
    # The names that new values would get are taken, and the nodes are in a loop's body that reads an outer value.
    text = """g(float[2,3,4] x)=>(float[2,12] y, float[3,2,12] all){fixed=Abs(x) start=Flatten(fixed)
        y,all=Loop<body=b(int64 i,bool c,float[2,12] s)=>(bool d,float[2,12] t,float[2,12] u){
            d=Identity(c) fixed_1=Flatten(x) t=Add(s,fixed_1) u=Neg(t)}>(n,go,start)}"""
    yield Case(*parsed(text, n=np.array(3), go=np.array(True)), "Flatten")
    yield Case(*parsed("g(float[2,3,4] x)=>(float[2,12] y){y=Flatten(x)}", 8, ir=3), "Flatten")


@rewrite
def expand_as_product() -> Cases:
    for shape in (ints(2, 4, 3), ints(5, 1, 4, 1)):
        yield refused("Expand", [fed(2, 1, 3), shape])
    yield refused("Expand", [fed(2, 1, dtype=np.int64), ints(2, 3)], applies=False)


@rewrite
def split_as_slices() -> Cases:
    for axis in (1, -1):
        yield refused("Split", [fed(2, 7), ints(2, 0, 5)], 13, "a b c", axis=axis)
        yield refused("Split", [fed(2, 7, dynamic=[0])], 18, "a b c", axis=axis, num_outputs=3)
    yield refused("Split", [fed(7, 2)], 9, "a b", split=[3, 4])
    yield refused("Split", [fed(6, 2, dynamic=[0])], 13, "a b", applies=False)


@rewrite
def plain_pad() -> Cases:
    for value in (None, np.array(2, np.float32)):
        yield refused("Pad", [fed(2, 3, 4), ints(1, 0, -1, 2), value, ints(-1, 0)], 18, unless=["input3 is absent"])
    yield refused("Pad", [fed(2, 3), ints(1, 0, 0, 2)], unless=["input2 is present"])


@rewrite
def pad_as_gather() -> Cases:
    for mode in ("reflect", "edge", "wrap"):
        yield refused("Pad", [fed(2, 4, 5, dynamic=[0]), ints(0, 3, 1, 0, 2, 4)], 19, mode=mode)
        yield refused("Pad", [fed(2, 4, 5), ints(1, 2), None, ints(-2)], 19, mode=mode)
        yield refused("Pad", [fed(4, 5), ints(0, -1, 0, 2)], 19, mode=mode, applies=False)
    yield refused("Pad", [fed(4, 5)], 10, mode="reflect", pads=[1, 0, 0, 2])


@rewrite
def other_rank() -> Cases:
    for perm in list(permutations(range(5)))[1::3]:
        for shape in ((2, 3, 4, 5, 2), (1, 3, 1, 5, 2)):
            text = f"g(float[{np.prod(shape)}] x)=>(float[?] y){{r=Reshape(x,to) t=Transpose<perm={list(perm)}>(r) y=Reshape(t,flat)}}"
            yield Case(*parsed(text, to=ints(*shape), flat=ints(-1)), provider="nnapi", applies=None)
    yield refused("Transpose", [fed(2, 3, 2, 3, 2, 4)], unless=LOW_RANK)
    high = fed(2, 3, 4, 5, 6)
    yield refused("Slice", [high, ints(1, -1), ints(99, -99), ints(2, -1), ints(2, -2)], unless=LOW_RANK)
    yield refused("Slice", [high, ints(0, -2), ints(1, 3)], unless=LOW_RANK)
    yield refused("Slice", [high], 9, unless=LOW_RANK, starts=[1], ends=[-1], axes=[3])
    for axis in (0, 2, -1):
        yield refused("Gather", [high, ints(1, -1, 0, 1).reshape(2, 2)], unless=LOW_RANK, axis=axis)
        yield refused("Gather", [fed(2, 3, 4), np.array(-1)], unless=["input1.rank >= 1"], axis=axis)
        yield refused("Concat", [fed(2, 3, 4), fed(2, 3, 4), weight(2, 3, 4)], unless=RANK_4, axis=axis)
    for op, other in [("Sub", (5, 6)), ("Mul", (2, 1, 1, 5, 6)), ("Max", ()), ("Add", (3, 1, 1, 1))]:
        yield refused(op, [high, fed(*other)], unless=LOW_RANK)
    yield refused("Add", [fed(2, 1, 1, 5, 1), fed(3, 4, 1, 6)], unless=LOW_RANK)
    yield refused("Add", [high, fed(3, 1, 5, 1)], unless=LOW_RANK, applies=False)
    yield refused("LeakyRelu", [high], unless=LOW_RANK, alpha=0.3)
    for shape in ((4,), (2, 3, 4), (2, 1, 3, 4)):
        yield refused("MatMul", [fed(*shape), weight(4, 5)], unless=["inputs.rank in 2"])
    for shape in ((2, 3), (2, 3, 4), (2, 3, 2, 2, 2)):
        statistics = [weight(3), weight(3), weight(3), abs(weight(3))]
        yield refused("BatchNormalization", [fed(*shape), *statistics], unless=RANK_4, epsilon=0.1)
    yield from (refused(op, [fed(2, 3, 5)], unless=RANK_4) for op in ("GlobalMaxPool", "GlobalAveragePool"))
    for padding in ({}, {"pads": [2, 1]}, {"auto_pad": "SAME_LOWER"}):
        for op in ("Conv", "ConvTranspose"):
            yield refused(
                op, [fed(2, 4, 9), weight(4, 2, 3), weight(4)], unless=RANK_4, strides=[2], group=2, **padding
            )
        for op in ("MaxPool", "AveragePool"):
            yield refused(op, [fed(2, 4, 9)], unless=RANK_4, kernel_shape=[3], strides=[2], **padding)
    yield refused("Conv", [fed(1, 2, 9), weight(4, 2, 3)], unless=RANK_4, dilations=[2])
    yield refused("MaxPool", [fed(2, 4, 9)], 17, "y at", RANK_4, False, kernel_shape=[3])
    yield refused("PRelu", [fed(2, 3, 4, 4), weight(1, 3, 1, 1)], unless=["input1.rank in 3"])
    text = """g(float[2,5,24] x)=>(float[2,2,5,5] y, float[2,2,5,4] v){r=Reshape(x,to) t=Transpose<perm=[2,0,3,1,4]>(r)
        a,b,c=Split(t) q=Squeeze(a,zero) k=Squeeze(b,zero) v=Squeeze(c,zero) u=Transpose<perm=[0,1,3,2]>(k) y=MatMul(q,u)}"""
    yield Case(*parsed(text, to=ints(2, 5, 3, 2, 4), zero=ints(0)), provider="nnapi")


@rewrite
def ceil_as_padding() -> Cases:
    for _ in range(40):
        kernel, strides, size = (RANDOM.integers(low, high, 2).tolist() for low, high in ((1, 5), (1, 4), (7, 12)))
        window = {"kernel_shape": kernel, "strides": strides, "pads": RANDOM.integers(0, kernel * 2).tolist()}
        window["dilations"] = RANDOM.choice([1, 1, 2], 2).tolist()
        common = (int(RANDOM.choice([19, 22])), "y", ["@ceil_mode in 0"], None)
        yield refused("MaxPool", [fed(1, 2, *size)], *common, ceil_mode=1, **window)
        counts = int(RANDOM.integers(2))
        yield refused("AveragePool", [fed(1, 2, *size)], *common, ceil_mode=1, count_include_pad=counts, **window)


@rewrite
def uncounted_padding() -> Cases:
    for pad in (0, 1):
        window = {"kernel_shape": [3, 3], "pads": [0, 0, 0, pad], "count_include_pad": 1}
        yield refused("AveragePool", [fed(1, 2, 5, 5)], 17, "y", ["@count_include_pad in 0"], not pad, **window)


@rewrite
def nearest_by_floor() -> Cases:
    floor = ["@nearest_mode in floor"]
    modes = [None, "pytorch_half_pixel", "half_pixel_symmetric"]
    for case in grid(coordinate_transformation_mode=modes, nearest_mode=[None, "round_prefer_ceil"]):
        yield refused("Resize", [fed(1, 2, 5, 7), None, np.float32([1, 1, 2, 3])], 19, unless=floor, **case)
        yield refused("Resize", [fed(1, 2, 1, 7), None, None, ints(1, 2, 1, 49)], 19, unless=floor, **case)
    yield refused("Resize", [fed(1, 2, 3, 3), None, np.float32([1, 1, 2.3, 2])], unless=floor, applies=False)


@rewrite
def blocks_as_channels() -> Cases:
    for block, bias in [(2, [weight(5)]), (3, [])]:
        inputs = [fed(2, 3, 4, 5, dynamic=[2]), weight(3, 5, block, block), *bias]
        yield refused("ConvTranspose", inputs, strides=[block, block])
        yield refused("ConvTranspose", inputs, strides=[block, block], output_padding=[1, 0], applies=False)
        yield refused("ConvTranspose", inputs, applies=False)


@rewrite
def hard_swish() -> Cases:
    yield Case(*parsed("g(float[1,8] x)=>(float[1,8] y){a=Tanh(x) h=HardSwish(x) y=Add(a,h)}"), "HardSwish")


@rewrite
def hard_sigmoid() -> Cases:
    for case in grid(alpha=[None, -0.4], beta=[None, 0.7], opset=[7, 11, 22]):
        yield replace(refused("HardSigmoid", [fed(4, 9, dynamic=[0])], **case), tolerance=0)
    yield refused("HardSigmoid", [fed(4, 9, dtype=np.float16)])


@rewrite
def clip() -> Cases:
    low, high = np.array(-1, np.float32), np.array(2, np.float32)
    for bounds in ([low, high], [high, low], [None, high], [Fed(low)], []):
        yield refused("Clip", [fed(4, 9), *bounds])
    yield refused("Clip", [fed(4, 9)], 10, max=1.5)
    yield refused("Clip", [fed(4, 9), np.array(low + 1), np.array(high - 1)], unless=["passes clips-as-relu"])
    yield refused("Clip", [Fed(np.float32([-np.inf, np.inf, 1])), low])


@rewrite
def arithmetic() -> Cases:
    yield from (refused(op, [fed(4, 9)]) for op in ("Neg", "Reciprocal"))
    yield refused("Neg", [fed(4, dtype=np.int32)], applies=False)
    yield refused("Sum", [fed(4, 9), fed(9), weight(4, 1)])
    yield from (refused(op, [fed(4, 9), fed(9), weight(4, 1)], unless=["inputs.count in 2"]) for op in ("Max", "Min"))


@rewrite
def activation() -> Cases:
    yield refused("Gelu", [fed(4, 9)], 20, approximate="tanh")
    yield replace(refused("Gelu", [fed(4, 9)], 20), flags=["--approximate"], provider="nnapi", tolerance=4e-4)
    yield from (refused(MS + op, [fed(4, 9)]) for op in ("Gelu", "FastGelu", "QuickGelu"))
    yield from (refused(MS + op, [fed(4, 9), weight(9)]) for op in ("BiasGelu", "FastGelu"))
    yield refused(MS + "QuickGelu", [fed(4, 9)], alpha=1.0)


@rewrite
def reduction() -> Cases:
    for op in ("ReduceL2", "ReduceSumSquare", "ReduceSum"):
        for case in grid(keepdims=[None, 0]):
            yield refused(op, [fed(2, 3, 4)], 11, axes=[-1, 0], **case)
            yield refused(op, [fed(2, 3, 4), ints(-2)], 18, **case)
            yield refused(op, [fed(2, 3, 4)], 18, **case)
        yield refused(op, [fed(2, 3, 4)], 18, noop_with_empty_axes=1, applies=False)
    yield refused("ReduceL2", [fed(2, 3, 4)], 13, axes=[1])
    yield refused("ReduceSum", [fed(2, 0), ints(1)], applies=False)


@rewrite
def normalization() -> Cases:
    for dtype in (np.float32, np.float16):
        x, row, plane = fed(2, 3, 4, dtype=dtype, dynamic=[0]), weight(4, dtype=dtype), weight(3, 4, dtype=dtype)
        yield refused("LayerNormalization", [x, row, -row])
        yield refused("LayerNormalization", [x, plane], 18, axis=1, epsilon=0.5)
        yield refused("RMSNormalization", [x, plane], 23, axis=-2, epsilon=0.5)
        yield refused("SimplifiedLayerNormalization", [x, row], 14)
    x, row = fed(2, 3, 4), weight(4)
    yield refused("LayerNormalization", [x, row], 17, "y mean", applies=False)
    for case in grid(opset=[12, 17], epsilon=[None, 0.5], outputs=["y", "y _ _ sum"]):
        yield refused(MS + "SkipLayerNormalization", [x, fed(2, 3, 4), row, -row, weight(4)], **case)
        yield refused(MS + "SkipLayerNormalization", [x, fed(1, 3, 4), row], **case)
        yield refused(MS + "SkipSimplifiedLayerNormalization", [x, fed(2, 3, 4), row, weight(4)], **case)
    for shape in ((2, 4, 5), (2, 4, 3, 5)):
        yield refused("InstanceNormalization", [fed(*shape), row, weight(4)], 11, epsilon=0.5)


@rewrite
def attention() -> Cases:
    hidden = np.ones((4, 4), bool)
    hidden[1], hidden[2, 0] = False, False
    for case in grid(is_causal=[None, 1], scale=[None, 0.3]):
        for mask in (None, Fed(hidden), fed(2, 1, 4, 4), Fed(np.where(hidden, 0, -np.inf).astype(np.float32))):
            yield refused("Attention", [fed(2, 4, 4, 3), fed(2, 2, 4, 3), fed(2, 2, 4, 5), mask], 23, **case)
        joined = [fed(2, 3, width, dynamic=[0, 1]) for width in (12, 6, 10)]
        yield refused("Attention", joined, 24, q_num_heads=4, kv_num_heads=2, **case)
        past = [None, fed(2, 2, 6, 3), fed(2, 2, 6, 5)]
        yield refused("Attention", joined + past, 23, "y k v", q_num_heads=4, kv_num_heads=2, **case)
    places = Fed(ints(0, 4, 2, 1, 1, 3).reshape(2, 3))
    for case in grid(interleaved=[None, 1], rotary_embedding_dim=[None, 4]):
        half = case.get("rotary_embedding_dim", 8) // 2
        yield refused("RotaryEmbedding", [fed(2, 4, 3, 8), weight(5, half), weight(5, half), places], 23, **case)
        yield refused("RotaryEmbedding", [fed(2, 3, 16), fed(2, 3, half), fed(2, 3, half)], 23, num_heads=2, **case)


@rewrite
def fused() -> Cases:
    activations = {"Relu": [], "Tanh": [], "Sigmoid": [], "LeakyRelu": [0.3], "HardSigmoid": [0.1, 0.4]}
    for name, numbers in (activations | {"Clip": [-1.0, 2.0]}).items():
        for more in ([], [weight(4), fed(1, 4, 5, 5)]):
            inputs = [fed(1, 2, 5, 5), weight(4, 2, 3, 3) / 8, *more]
            parameters = {"activation_params": numbers} if numbers else {}
            yield refused(MS + "FusedConv", inputs, activation=name, pads=[1] * 4, **parameters)
    for name, numbers in activations.items():
        parameters = dict(zip(("activation_alpha", "activation_beta"), numbers))
        yield refused(MS + "FusedGemm", [fed(2, 3), weight(4, 3), weight(4)], activation=name, transB=1, **parameters)
    for case in grid(transA=[None, 1], transB=[None, 1], alpha=[None, 0.5]):
        yield refused(MS + "FusedMatMul", [fed(2, 3, 3), fed(3, 3)], **case)


@rewrite
def gemm_factors() -> Cases:
    for case in grid(alpha=[-0.5], beta=[None, 2.0], transB=[None, 1]):
        yield refused("Gemm", [fed(2, 3), weight(3, 3), weight(3)], unless=["@alpha in 1", "@beta in 1"], **case)


@rewrite
def gemm_bias() -> Cases:
    yield Case(*single("Gemm", [fed(2, 3), weight(3, 4)], 13), provider="xnnpack")
    yield Case(*single("Gemm", [fed(2, 3), weight(4, 3)], 13, transB=1), provider="xnnpack")


@rewrite
def explicit_pads() -> Cases:
    yield Case(*single("ConvTranspose", [fed(1, 2, 4, 4), weight(2, 3, 3, 3)]), provider="coreml-mlprogram")


@rewrite
def shape_to_end() -> Cases:
    yield Case(*single("Shape", [fed(2, 3, 4, dynamic=[2])], start=1, end=3), provider="coreml-mlprogram")


@rewrite
def no_empty_scales() -> Cases:
    inputs = [fed(1, 2, 3, 3), None, np.float32([]), ints(1, 2, 6, 6)]
    yield Case(*single("Resize", inputs, 13, mode="linear"), provider="nnapi")


@rewrite
def erf_as_tanh() -> Cases:
    yield replace(refused("Erf", [fed(40, 90)]), flags=["--approximate"], tolerance=4e-4)
    yield refused("Erf", [fed(4, 9)], applies=False)
