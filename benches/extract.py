#!/usr/bin/env python3
"""Extract half of a 300 MB model with zooscan and with onnx.utils.extract_model, and compare time and peak memory.

Both run as processes of their own, in turn, on a warm page cache. Python's time leaves out its start-up and imports;
zooscan's includes its start-up. Fails if zooscan misses its targets or the two parts differ.
"""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

LEAST_RATIO, MOST_MEGABYTES = 5, 100
LAYERS, WIDTH = 128, 768  # 302 MB of float weights
START, END = "h0", f"h{LAYERS // 2}"

PYTHON_TOOL = """
import sys, time, onnx.utils
began = time.perf_counter()
onnx.utils.extract_model(sys.argv[1], sys.argv[2], [sys.argv[3]], [sys.argv[4]])
print(time.perf_counter() - began)
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    stdout: str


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


def apart(job: Callable[..., None], *paths: Path) -> None:
    """A child's peak memory starts from its parent's, so this process must never hold a model or import onnx."""
    process = multiprocessing.Process(target=job, args=paths)
    process.start()
    process.join()
    if process.exitcode:
        sys.exit(process.exitcode)


def measure(out: Path, *command: str | Path) -> Run:
    out.unlink(missing_ok=True)
    began = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        stdout = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - began
    if status:
        sys.exit(f"{command[0]} failed")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Run(seconds, peak_bytes / 1e6, stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zooscan", type=Path, help="a release binary")
    parser.add_argument("--runs", type=int, default=3, help="runs of each tool; the median time counts")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        model, ours, theirs = (Path(folder) / f"{name}.onnx" for name in ("model", "ours", "theirs"))
        apart(make_model, model)
        our_runs, their_runs = [], []
        for _ in range(args.runs):
            our_runs.append(measure(ours, args.zooscan, "extract", model, ours, "--input", START, "--output", END))
            their_runs.append(measure(theirs, sys.executable, "-c", PYTHON_TOOL, model, theirs, START, END))
        apart(compare_parts, ours, theirs)
        print(f"{ours.stat().st_size / 1e6:.0f} MB out of {model.stat().st_size / 1e6:.0f} MB")
    our_time = statistics.median(run.seconds for run in our_runs)
    their_time = statistics.median(float(run.stdout) for run in their_runs)
    our_peak, their_peak = (max(run.megabytes for run in runs) for runs in (our_runs, their_runs))
    print(f"zooscan: {our_time:.3f} s, {our_peak:.0f} MB at peak (want under {MOST_MEGABYTES})")
    print(f"Python:  {their_time:.3f} s, {their_peak:.0f} MB at peak")
    print(f"{their_time / our_time:.1f} times as fast (want {LEAST_RATIO})")
    sys.exit(their_time / our_time < LEAST_RATIO or our_peak >= MOST_MEGABYTES)


if __name__ == "__main__":
    main()
