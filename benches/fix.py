#!/usr/bin/env python3
"""Fix the batch size of a 300 MB model with zooscan and with onnxslim, and compare time and peak memory.

Needs `pip install onnxslim`. Both run as processes of their own, in turn, on a warm page cache. Python's time leaves out
its start-up and imports; zooscan's includes its start-up, and its rewrites for NNAPI. Fails if zooscan misses its
targets, or the two results compute other values.
"""

import sys
from pathlib import Path

from side_by_side import Job, main

LEAST_RATIO = 10
LAYERS, WIDTH, TOKENS = 128, 768, 16  # 302 MB of float weights

PYTHON_TOOL = f"""
import sys, time, onnxslim
began = time.perf_counter()
onnxslim.slim(sys.argv[1], sys.argv[2], input_shapes=["h0:1,{TOKENS},{WIDTH}"])
print(time.perf_counter() - began)
"""


def make_model(path: Path) -> None:
    import numpy as np
    import onnx
    from onnx import helper, numpy_helper

    random = np.random.default_rng(0)
    nodes, weights = [], [numpy_helper.from_array(np.ones(WIDTH, np.float32), "scale")]
    for n in range(LAYERS):
        weights.append(numpy_helper.from_array((random.random((WIDTH, WIDTH), np.float32) - 0.5) / 16, f"w{n}"))
        nodes.append(helper.make_node("LayerNormalization", [f"h{n}", "scale"], [f"n{n}"]))
        nodes.append(helper.make_node("MatMul", [f"n{n}", f"w{n}"], [f"m{n}"]))
        nodes.append(helper.make_node("HardSigmoid", [f"m{n}"], [f"g{n}"]))
        nodes.append(helper.make_node("Add", [f"h{n}", f"g{n}"], [f"h{n + 1}"]))
    shape: list[str | int] = ["batch", TOKENS, WIDTH]
    first, last = (helper.make_tensor_value_info(f"h{n}", onnx.TensorProto.FLOAT, shape) for n in (0, LAYERS))
    graph = helper.make_graph(nodes, "layers", [first], [last], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path)


def compare_results(ours: Path, theirs: Path) -> None:
    import numpy as np
    import onnxruntime

    feeds = {"h0": np.random.default_rng(0).uniform(-1, 1, (1, TOKENS, WIDTH)).astype(np.float32)}
    (a,), (b,) = (onnxruntime.InferenceSession(path).run(None, feeds) for path in (ours, theirs))
    if not np.allclose(a, b, 0, 1e-3 * abs(b).max()):
        sys.exit("the two results compute other values")


if __name__ == "__main__":
    flags = ["--provider=nnapi", "--dim=batch=1"]
    main(Job(make_model, "fix", flags, "onnxslim", PYTHON_TOOL, compare_results, LEAST_RATIO), __doc__)
