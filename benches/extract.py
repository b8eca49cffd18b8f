#!/usr/bin/env python3
"""Extract half of a 300 MB model with zooscan and with onnx.utils.extract_model, and compare time and peak memory.

Both run as processes of their own, in turn, on a warm page cache. Python's time leaves out its start-up and imports;
zooscan's includes its start-up. Fails if zooscan misses its targets or the two parts differ.
"""

import sys
from pathlib import Path

from side_by_side import Job, main

LEAST_RATIO = 5
LAYERS, WIDTH = 128, 768  # 302 MB of float weights
START, END = "h0", f"h{LAYERS // 2}"

PYTHON_TOOL = f"""
import sys, time, onnx.utils
began = time.perf_counter()
onnx.utils.extract_model(sys.argv[1], sys.argv[2], ["{START}"], ["{END}"])
print(time.perf_counter() - began)
"""


def make_model(path: Path) -> None:
    import numpy as np
    import onnx
    from onnx import helper, numpy_helper

    random = np.random.default_rng(0)
    nodes, weights = [], []
    for layer in range(LAYERS):
        weights.append(numpy_helper.from_array(random.random((WIDTH, WIDTH), np.float32), f"w{layer}"))
        nodes.append(helper.make_node("MatMul", [f"h{layer}", f"w{layer}"], [f"m{layer}"]))
        nodes.append(helper.make_node("Relu", [f"m{layer}"], [f"h{layer + 1}"]))
    first, last = (helper.make_tensor_value_info(f"h{n}", onnx.TensorProto.FLOAT, [1, WIDTH]) for n in (0, LAYERS))
    graph = helper.make_graph(nodes, "layers", [first], [last], weights)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path)


def compare_parts(ours: Path, theirs: Path) -> None:
    import onnx

    a, b = onnx.load(ours).graph, onnx.load(theirs).graph
    for field in ("node", "initializer", "input", "output"):
        if {m.SerializeToString() for m in getattr(a, field)} != {m.SerializeToString() for m in getattr(b, field)}:
            sys.exit(f"the two parts differ in graph.{field}")


if __name__ == "__main__":
    flags = ["--input", START, "--output", END]
    main(Job(make_model, "extract", flags, "Python", PYTHON_TOOL, compare_parts, LEAST_RATIO), __doc__)
