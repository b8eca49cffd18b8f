"""The right answers for a zoo with a manifest.csv, computed once and kept in its .reference folder."""

import contextlib
import csv
import json
import sys
from collections import Counter
from pathlib import Path

import onnx
import upstream
from onnxruntime.capi.onnxruntime_pybind11_state import Fail


def compute(path: Path, shapes: dict[str, list[int]], fill: dict[str, float]) -> dict:
    model = onnx.load(path)
    fixed = upstream.with_fixed_inputs(model, shapes)
    views = {level: upstream.runtime_view(path, level) for level in upstream.LEVELS}
    answer = {
        "input_shapes": shapes,
        "input_fill": fill,
        "written": upstream.written_operators(model),
        "kernels": {level: sorted(nodes) for level, (nodes, _) in views.items()},
        "values": upstream.observed_values(model, shapes, fill),
        "resolved": upstream.resolved_by_onnx(fixed),
    }
    graph = upstream.optimized_graph(path)
    # The CPU provider wraps float16 nodes in casts that no other provider would see.
    comparable = not any("InsertedPrecisionFreeCast" in node.name for node in graph.node)
    if comparable:
        answer["optimized"] = Counter(node.op_type for g in upstream.graphs_of(graph) for node in g.node)
        answer["as_is"] = upstream.partition(graph, views["basic"][1])
    # With fixed shapes the runtime can reject a branch that would never be taken; then there is no answer.
    with contextlib.suppress(Fail):
        data = fixed.SerializeToString()
        _, known = upstream.runtime_view(data, "basic")
        # Optimising can give an old name to another tensor, so a shape counts only where the run confirms it.
        answer["resolved"] += [name for name, seen in answer["values"].items() if known.get(name) == seen["shape"]]
        if comparable:
            answer["if_fixed"] = upstream.partition(upstream.optimized_graph(data), known)
    return answer


def load(zoo: Path) -> dict[str, dict]:
    """Answers by model path, relative to the zoo."""
    with open(zoo / "manifest.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    answers = {}
    for row in rows:
        cached = zoo / ".reference" / f"{row['path']}.json"
        if not cached.exists():
            print("computing the reference for", row["path"], file=sys.stderr)
            answer = compute(zoo / row["path"], json.loads(row["input_shapes"]), json.loads(row["input_fill"] or "{}"))
            cached.parent.mkdir(parents=True, exist_ok=True)
            cached.write_text(json.dumps(answer))
        answers[row["path"]] = json.loads(cached.read_text())
    return answers


if __name__ == "__main__":
    print(len(load(Path(sys.argv[1]))), "models")
