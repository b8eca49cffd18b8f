#!/usr/bin/env python3
"""Holds zooscan's BASIC optimisation against the real runtime's, on seeded random graphs.

Usage: optimize_differential.py ZOOSCAN [--seeds FIRST LAST] [--show N]
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import onnx
import onnxruntime as ort
from onnxruntime.capi import onnxruntime_pybind11_state as errors
from support.graph_patterns import random_model

sys.path.insert(0, "tests/parity")
import pins  # noqa: E402

SEEDS = [1, 600]
REFUSALS = (errors.Fail, errors.InvalidGraph, errors.InvalidArgument, errors.NotImplemented, errors.RuntimeException)
# The runtime's own rewrites break a few valid graphs. Those of the default seeds are pinned; with other seeds, more
# than this share would mean a faulty generator.
MOST_REFUSED = 0.05


def nodes_of(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def runtime_graph(path: Path) -> onnx.GraphProto | None:
    options = ort.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path.with_name("optimized.onnx"))
    try:
        ort.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except REFUSALS:
        return None
    return onnx.load(options.optimized_model_filepath).graph


def difference(zooscan: str, path: Path, expected: onnx.GraphProto) -> str:
    """Empty if zooscan finds the same operators, and warns of nothing."""
    run = subprocess.run([zooscan, "inspect", "--json", path], capture_output=True, text=True, check=False)
    if run.returncode or run.stderr:
        return run.stderr.strip() or f"exit status {run.returncode}"
    # The runtime holds Constant nodes as initializers, but saves a subgraph that it never changed as it was written.
    want = Counter(node.op_type for node in nodes_of(expected) if node.op_type != "Constant")
    got = Counter(node["op_type"] for node in json.loads(run.stdout)["nodes"])
    return "" if want == got else f"lacks {dict(want - got)}, has extra {dict(got - want)}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zooscan")
    parser.add_argument("--seeds", nargs=2, type=int, default=SEEDS, metavar=("FIRST", "LAST"))
    parser.add_argument("--show", type=int, default=1, metavar="N", help="print the N smallest graphs that differ")
    args = parser.parse_args()

    seeds, refused, failures = range(args.seeds[0], args.seeds[1] + 1), [], []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "model.onnx"
        for seed in seeds:
            model = random_model(seed)
            onnx.save(model, path)
            if (expected := runtime_graph(path)) is None:
                refused.append(f"seed {seed}")
            elif cause := difference(args.zooscan, path, expected):
                print(f"seed {seed}, opset {model.opset_import[0].version}, {len(model.graph.node)} nodes: {cause}")
                failures.append((len(model.graph.node), seed, model.graph, expected))
    for _, seed, written, expected in sorted(failures)[: args.show]:
        print(f"seed {seed} as written:", onnx.printer.to_text(written), "optimised:", onnx.printer.to_text(expected))

    print(f"the runtime refused {len(refused)} of {len(seeds)} graphs")
    is_usual = (
        pins.hold("optimize_differential", refused)
        if args.seeds == SEEDS
        else len(refused) <= MOST_REFUSED * len(seeds)
    )
    failed = len(failures) + (not is_usual)
    print(f"{len(seeds) - len(refused) - len(failures)} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
