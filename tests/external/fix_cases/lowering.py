"""Nodes that need more than a new version number to be lowered. The standard's own tests supply the others."""

from collections.abc import Iterator

import numpy as np

from .graphs import Case, Fed, fed, grid, parsed, single, weight
from .rewrites import attention, inline_functions


def cases() -> Iterator[Case]:
    scale, zero = np.array(0.05, np.float32), np.array(3, np.int8)
    yield Case(*single("QuantizeLinear", [fed(4, 9), scale, zero], 23, block_size=0, output_dtype=3, precision=1))
    yield Case(*single("QuantizeLinear", [fed(4, 9), scale], 21, output_dtype=2))
    yield Case(*single("QuantizeLinear", [fed(4, 9), scale, np.array(3, np.int16)], 21), applies=False)
    integers = fed(4, 8, dtype=np.int8)
    yield Case(*single("DequantizeLinear", [integers, scale, zero], 23, output_dtype=1))
    yield Case(*single("DequantizeLinear", [integers, abs(weight(4, 2))], 21, block_size=4), applies=False)
    yield Case(*single("Cast", [fed(4, 9)], 24, to=6, round_mode="up"))
    for shape, dynamic in [((2, 4, 3, 5), [0, 2]), ((2, 4), []), ((1, 4, 6), [])]:
        inputs = [fed(*shape, dynamic=dynamic), weight(4), weight(4)]
        yield Case(*single("GroupNormalization", inputs, 21, num_groups=2, epsilon=0.5))
    for window in grid(kernel_shape=[[2, 2]], strides=[[2, 3]], pads=[None, [1] * 4], ceil_mode=[1]):
        for op in ("MaxPool", "AveragePool"):
            yield Case(*single(op, [fed(1, 2, 5, 6)], 22, **window))
            yield Case(*single(op, [fed(1, 2, 5, 6, dynamic=[3])], 22, **window), applies=False)
    yield Case(*single("RMSNormalization", [fed(2, 3, 4, dynamic=[0, 1]), weight(4)], 23))
    yield from (Case(*single("Swish", [fed(4, 9)], 24, **case)) for case in grid(alpha=[None, 0.4]))
    yield from (Case(case.model, case.feeds) for case in attention())
    for case in inline_functions():
        for importer in (case.model, *case.model.functions):
            importer.opset_import[0].version = 23
        case.model.ir_version = 11
        yield Case(case.model, case.feeds)
    text = """g(float[2,4] x, bool c)=>(float[2,4] y){y=If<then_branch=a()=>(float[2,4] u){u=RMSNormalization(x,w)},
        else_branch=b()=>(float[2,4] v){v=Sin(x)}>(c)}"""
    yield Case(*parsed(text, 23, ir=11, w=weight(4)))
    yield Case(*single("TensorScatter", [fed(1, 4, 2), fed(1, 2, 2), Fed(np.int64([1]))], 24), applies=False)
