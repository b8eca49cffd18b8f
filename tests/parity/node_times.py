#!/usr/bin/env python3
"""Records how many microseconds the runtime spends in each node of each model of a zoo.

Usage: node_times.py ZOO OUT.json.xz
It runs the CPU provider on one thread after the BASIC rewrites, with the manifest's input shapes. Use an idle machine.
"""

import csv
import json
import lzma
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import onnx
import onnxruntime
import upstream
from onnxruntime.capi.onnxruntime_pybind11_state import Fail

RUNS = 5
# Their time is that of the nodes in them.
HOLDERS = {"If", "Loop", "Scan"}


def profile(path: Path, shapes: dict[str, list[int]], fill: dict[str, float]) -> list[tuple[str, str, int]]:
    """Each node's name and operator, and its quickest time multiplied by how often it runs."""
    model, options = onnx.load(path), onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.intra_op_num_threads, options.enable_profiling, options.log_severity_level = 1, True, 4
    with tempfile.TemporaryDirectory() as folder:
        options.profile_file_prefix = f"{folder}/profile"
        session = onnxruntime.InferenceSession(upstream.with_fixed_inputs(model, shapes).SerializeToString(), options)
        feeds = upstream.feeds(model, shapes, fill)
        for _ in range(RUNS):
            session.run(None, feeds)
        events = json.loads(Path(session.end_profiling()).read_text())
    taken: dict[tuple[str, str], list[int]] = defaultdict(list)
    for event in events:
        name, found, _ = event["name"].rpartition("_kernel_time")
        if found and event["args"]["op_name"] not in HOLDERS:
            taken[name, event["args"]["op_name"]].append(event["dur"])
    return [(*node, min(times) * len(times) // RUNS) for node, times in taken.items()]


def record(zoo: Path, out: Path) -> None:
    found = {}
    with open(zoo / "manifest.csv", newline="") as file:
        for entry in csv.DictReader(file):
            path, shapes, fill = entry["path"], entry["input_shapes"], entry["input_fill"] or "{}"
            try:
                found[path] = profile(zoo / path, json.loads(shapes), json.loads(fill))
            except Fail as error:
                print(f"{path} is left out: {error}")
    out.write_bytes(lzma.compress(json.dumps(found, separators=(",", ":")).encode()))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    record(Path(sys.argv[1]), Path(sys.argv[2]))
