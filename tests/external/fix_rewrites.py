#!/usr/bin/env python3
"""Each rewrite of `zooscan fix`, and each lowering of an opset, keeps what the real runtime computes.

Usage: fix_rewrites.py ZOOSCAN [REWRITE | lower | standard]...

A result must also pass onnx.checker's full check if its source did, and must be left alone by a second `fix`. Lowered
models are run by the oldest release, whose wheel is installed for that.
"""

import json
import os
import pickle
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tools"))

import numpy as np  # noqa: E402
import onnx  # noqa: E402
import onnxruntime  # noqa: E402
import wheels  # noqa: E402
from fix_cases import lowering  # noqa: E402
from fix_cases.graphs import Array, Case, weight  # noqa: E402
from fix_cases.rewrites import REWRITES  # noqa: E402
from onnx import helper  # noqa: E402

OLDEST, ITS_OPSET = 17, 20
# The failures that some rewrites get round are known of this release.
RELEASE = "1.24"
# Of the standard's tests that the runtime runs and that are too new for the oldest release.
LEAST_LOWERED = 400
STANDARD = sorted({schema.name for schema in onnx.defs.get_all_schemas() if not schema.domain})
RANDOM_OPERATORS = re.compile("Random|Bernoulli|Multinomial|Dropout")
OLD_RUNS = """
import pickle, sys, numpy, onnxruntime
onnxruntime.set_default_logger_severity(4)
for model, feeds, wanted, tolerance in pickle.load(open(sys.argv[1], "rb")):
    try:
        feeds = {name: numpy.array(items, dtype).reshape(shape) for name, (items, dtype, shape) in feeds.items()}
        for got, (items, dtype, shape) in zip(onnxruntime.InferenceSession(model).run(None, feeds), wanted):
            want = numpy.array(items, dtype).reshape(shape)
            assert got.shape == want.shape, "another shape"
            scale = abs(want[numpy.isfinite(want)]).max(initial=0) if want.dtype.kind == "f" else 0
            numpy.testing.assert_allclose(got, want, 0, tolerance * scale)
    except Exception as error:
        print(model, " ".join(str(error).split())[:300])
"""


def run(model: onnx.ModelProto, feeds: dict[str, Array], optimised: bool = False) -> list[Any]:
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    levels = onnxruntime.GraphOptimizationLevel
    options.graph_optimization_level = levels.ORT_ENABLE_BASIC if optimised else levels.ORT_DISABLE_ALL
    return list(onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds))


def objection(model: onnx.ModelProto) -> str | None:
    try:
        onnx.checker.check_model(model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return str(error)
    return None


def profile(case: Case) -> str:
    """A provider that takes every standard operator, but not the case's, or that only under conditions."""
    taken = [name for name in STANDARD if name != case.refused]
    text = f"subgraphs = true\n[[rule]]\noperators = {json.dumps(taken)}\n"
    if case.unless:
        text += f"[[rule]]\noperators = {json.dumps([case.refused])}\nrequire = {json.dumps(case.unless)}\n"
    return text


def plain(array: Array) -> tuple[Any, str, tuple[int, ...]]:
    """Another version of NumPy cannot unpickle an array."""
    return array.ravel().tolist(), array.dtype.str, array.shape


class Bench:
    def __init__(self, binary: str, folder: Path) -> None:
        self.binary, self.folder = binary, folder
        self.tried: Counter[str] = Counter()
        self.made: Counter[str] = Counter()
        self.faults: list[str] = []
        self.for_old_release: list[Any] = []

    def fix(self, source: Path, out: Path, flags: list[str]) -> list[str] | None:
        """The ids of the changes; `None` if there is no equivalent."""
        done = subprocess.run([self.binary, "fix", source, out, "--json", *flags], capture_output=True, text=True)
        if done.returncode == 2 and re.search("no equivalent|would not load the result", done.stderr):
            assert not out.exists(), "a file was written"
            return None
        assert done.returncode == 0, done.stderr
        return [change["id"] for change in json.loads(done.stdout)["models"][0]["changes"]]

    def hold(self, name: str, case: Case, wanted: list[Array]) -> None:
        source, out, again = (self.folder / f"{name}-{self.tried[name]}-{part}.onnx" for part in ("in", "out", "again"))
        for output, result in zip(case.model.graph.output, wanted):
            if not output.HasField("type"):
                elem = helper.np_dtype_to_tensor_dtype(result.dtype)
                output.CopyFrom(helper.make_tensor_value_info(output.name, elem, [None] * result.ndim))
        onnx.save(case.model, source)
        lowers = name not in REWRITES
        if lowers:
            flags = [f"--ort-version=1.{OLDEST}"]
        elif case.provider:
            flags = ["--provider", case.provider, "--ort-version", RELEASE, *case.flags]
        else:
            (self.folder / "custom.toml").write_text(profile(case))
            flags = ["--provider", str(self.folder / "custom.toml"), *case.flags]
        changes = self.fix(source, out, flags)
        is_made = ("lower" if lowers else name) in (changes or [])
        self.made[name] += is_made
        assert case.applies in (None, is_made), f"the changes are {changes}"
        if changes is None:
            return
        fixed = onnx.load(out)
        assert objection(case.model) or not objection(fixed), objection(fixed)
        for optimised in (False, True):
            for got, want in zip(run(fixed, case.feeds, optimised), wanted, strict=True):
                assert (got.shape, got.dtype) == (want.shape, want.dtype), f"{got.shape}, not {want.shape}"
                if want.dtype.kind == "f":
                    scale = abs(want[np.isfinite(want)]).max(initial=0)
                    np.testing.assert_allclose(got, want, 0, case.tolerance * scale)
                else:
                    np.testing.assert_array_equal(got, want)
        assert self.fix(out, again, flags) == [] and again.read_bytes() == out.read_bytes(), "a second fix changes it"
        if name == "lower":
            feeds = {key: plain(array) for key, array in case.feeds.items()}
            self.for_old_release.append((str(out), feeds, [plain(array) for array in wanted], case.tolerance))

    def check(self, name: str, cases: Iterator[Case]) -> None:
        for case in cases:
            try:
                wanted = run(case.model, case.feeds)
            except Exception as error:  # the runtime's exceptions share no base class
                if name != "standard":
                    self.faults.append(f"{name}: the runtime does not run a case: {error}")
                continue
            if not all(isinstance(result, np.ndarray) for result in wanted):
                continue
            self.tried[name] += 1
            try:
                self.hold(name, case, wanted)
            except Exception as error:
                graph = " ".join(onnx.printer.to_text(case.model.graph).split())
                self.faults.append(
                    f"{name}: {' '.join(str(error).split())[:400]}\n    {re.sub('{[-0-9.,e]{40,}}', '', graph)[:400]}"
                )
        if self.made[name] < (LEAST_LOWERED if name == "standard" else 1):
            self.faults.append(f"{name}: it was made only {self.made[name]} times")
        print(f"{name}: made in {self.made[name]} of {self.tried[name]} cases")


def standard_cases() -> Iterator[Case]:
    """The standard's node tests that are too new for the oldest release, but for those of functions' bodies."""
    for path in sorted((Path(os.environ["ZOOSCAN_ZOO"]) / "conformance").glob("*.onnx")):
        model = onnx.load(path)
        is_new = any(not imported.domain and imported.version > ITS_OPSET for imported in model.opset_import)
        tensors = {value.name: value.type.tensor_type for value in model.graph.input}
        is_random = any(RANDOM_OPERATORS.match(node.op_type) for node in model.graph.node)
        if is_new and not is_random and "expanded" not in path.name and all(t.elem_type for t in tensors.values()):
            feeds = {}
            for name, tensor in tensors.items():
                shape = [dim.dim_value for dim in tensor.shape.dim]
                feeds[name] = weight(*shape, dtype=helper.tensor_dtype_to_np_dtype(tensor.elem_type))
            is_half = any(array.dtype == np.float16 for array in feeds.values())
            yield Case(model, feeds, applies=None, tolerance=4e-3 if is_half else 2e-5)


def main() -> None:
    groups = {**REWRITES, "lower": lowering.cases, "standard": standard_cases}
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(sys.argv[1], Path(folder))
        for name in sys.argv[2:] or groups:
            bench.check(name, groups[name]())
        (bench.folder / "runs").write_bytes(pickle.dumps(bench.for_old_release))
        bench.faults += wheels.run(OLDEST, ["-c", OLD_RUNS, bench.folder / "runs"]).decode().splitlines()
    ids = re.findall(r'(?m)^    "([a-z-]+)" "', (ROOT / "src/fix/rules/mod.rs").read_text())
    bench.faults += [f"{name}: it has no cases, or is no rewrite" for name in set(ids) ^ set(REWRITES)]
    print(*bench.faults, sep="\n")
    sys.exit(bool(bench.faults))


if __name__ == "__main__":
    main()
