#!/usr/bin/env python3
"""Under `--rules checker`, each release takes exactly the operators in its wheel's tables."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from onnx import helper

sys.dont_write_bytecode = True
sys.path.insert(0, "tools")
import wheels  # noqa: E402

TABLES = {
    "nnapi": "nnapi_supported_ops.md",
    "coreml-neuralnetwork": "coreml_supported_[no][ep][us]*.md",
    "coreml-mlprogram": "coreml_supported_mlprogram_ops.md",
}
CONTRIB = ["FusedConv", "Gelu", "QLinearAdd", "QLinearAveragePool", "QLinearMul", "QLinearSigmoid", "QuickGelu"]


def every_operator() -> onnx.ModelProto:
    """One node an operator. None has an input, so that only the operator can be a cause of fallback."""
    names = [("", schema.name) for schema in onnx.defs.get_all_schemas() if not schema.domain]
    names = [pair for pair in names if pair[1] != "Constant"] + [("com.microsoft", name) for name in CONTRIB]
    nodes = [helper.make_node(name, [], [f"{domain}.{name}"], domain=domain) for domain, name in names]
    opsets = [helper.make_opsetid("", 23), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(helper.make_graph(nodes, "all", [], []), opset_imports=opsets)


def listed(minor: int, pattern: str) -> set[str]:
    text = "".join(path.read_text() for path in (wheels.package(minor) / "tools/mobile_helpers").glob(pattern))
    return {name.lower() for name in re.findall(r"^\|\w+[.:]\w+[.:](\w+)\|", text, re.MULTILINE)}


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder) / "all.onnx"
        onnx.save(every_operator(), model)
        flags = ["--json", "--skip-optimize", "--rules=checker", "--ort-version=all", "--log-level=debug"]
        command = [sys.argv[1], "usability", model, *flags, "--provider", ",".join(TABLES)]
        rows = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["providers"]
    failed = 0
    for row in rows:
        partitions = row["as_is"]["partition_nodes"] if row["known"] else []
        taken = {node.split(":")[0].lower() for partition in partitions for node in partition}
        want = listed(int(row["ort_version"].split(".")[1]), TABLES[row["provider"]])
        if taken != want:
            failed += 1
            print(row["provider"], row["ort_version"], "differs in", sorted(taken ^ want))
    print(f"{len(rows) - failed} passed, {failed} failed")
    return 1 if failed or not rows else 0


if __name__ == "__main__":
    sys.exit(main())
