#!/usr/bin/env python3
"""Build the test zoos under OUT. Parts that already exist are left alone.

  real/         exported graphs from graphs/, refilled with seeded random weights (about 3 GB)
  conformance/  the ONNX standard's node tests, with declared output shapes removed
  ort/          real/ converted to the ORT format by ONNX Runtime
  cases/        one small input per known kind of fault; cases.json has the right results
  faults/       more of them, with the flags to give; zooscan does not get all of these right

Usage: make_zoo.py OUT [PART...]
"""

import csv
import json
import lzma
import math
import shutil
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

HERE = Path(__file__).resolve().parent
OMITTED = "omitted:"


def graphs_of(model: onnx.ModelProto) -> Iterator[onnx.GraphProto | onnx.FunctionProto]:
    pending = [model.graph, *model.functions]
    while pending:
        graph = pending.pop()
        yield graph
        pending += [a.g for node in graph.node for a in node.attribute if a.HasField("g")]


def tensors_of(model: onnx.ModelProto) -> Iterator[onnx.TensorProto]:
    for graph in graphs_of(model):
        yield from getattr(graph, "initializer", ())
        yield from (a.t for node in graph.node for a in node.attribute if a.HasField("t"))


def random_weights(tensor: onnx.TensorProto, rng: np.random.Generator) -> np.ndarray:
    dtype = helper.tensor_dtype_to_np_dtype(tensor.data_type)
    count = math.prod(tensor.dims)
    block = min(count, 65521)
    if dtype.kind in "iu":
        values = rng.integers(0, 8, block)
    else:  # vectors may be variances or scales, so they stay positive
        values = rng.uniform(-0.02, 0.02, block) if len(tensor.dims) > 1 else rng.uniform(0.5, 1, block)
    return np.resize(values.astype(dtype), count)


def refill(model: onnx.ModelProto, path: Path) -> None:
    rng = np.random.default_rng(0)
    side_file, side_name = bytearray(), path.name + ".data"
    for tensor in tensors_of(model):
        if not tensor.doc_string.startswith(OMITTED):
            continue
        storage = tensor.doc_string.removeprefix(OMITTED)
        tensor.ClearField("doc_string")
        values = random_weights(tensor, rng)
        if storage == "float_data":
            tensor.float_data.extend(values.tolist())
        elif storage == "raw_data":
            tensor.raw_data = values.tobytes()
        else:
            tensor.data_location = onnx.TensorProto.EXTERNAL
            for key, value in (("location", side_name), ("offset", len(side_file)), ("length", values.nbytes)):
                tensor.external_data.add(key=key, value=str(value))
            side_file += values.tobytes()
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model.SerializeToString())
    if side_file:
        path.with_name(side_name).write_bytes(side_file)


def manifest_paths(zoo: Path) -> list[str]:
    with open(zoo / "manifest.csv", newline="") as file:
        return [row["path"] for row in csv.DictReader(file)]


def make_real(out: Path) -> None:
    graphs = HERE / "graphs"
    for path in manifest_paths(graphs):
        refill(onnx.load_from_string(lzma.decompress((graphs / f"{path}.xz").read_bytes())), out / path)
    for name in ("manifest.csv", "placements.json"):
        shutil.copyfile(graphs / name, out / name)


def make_conformance(out: Path) -> None:
    """Small inputs become initializers, so rules that read values (axes, pads, shapes) are exercised."""
    from onnx.backend.test.case.node import collect_testcases

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = collect_testcases(None)
    expected = {}
    for case in cases:
        graph, (inputs, outputs) = case.model.graph, case.data_sets[0]
        for index, (declared, value) in reversed(list(enumerate(zip(graph.input, inputs)))):
            is_array = isinstance(value, np.ndarray | np.generic) and declared.type.HasField("tensor_type")
            if is_array and value.size <= 64 and (index > 0 or value.dtype == np.int64 or value.ndim == 0):
                graph.initializer.append(numpy_helper.from_array(np.asarray(value), declared.name))
                del graph.input[index]
        case.model.ir_version = max(case.model.ir_version, 4)  # below 4, initializers must be inputs too
        truth = {}
        for declared, value in zip(graph.output, outputs):
            if declared.type.HasField("tensor_type"):
                shape = value.dims if isinstance(value, onnx.TensorProto) else np.shape(value)
                dtype = onnx.TensorProto.DataType.Name(declared.type.tensor_type.elem_type).lower()
                truth[declared.name] = {"dtype": dtype, "shape": list(shape)}
                declared.ClearField("type")
        onnx.save(case.model, out / f"{case.name}.onnx")
        expected[f"{case.name}.onnx"] = truth
    (out / "expected.json").write_text(json.dumps(expected))


def make_ort(out: Path) -> None:
    import onnxruntime

    real = out.parent / "real"
    for path in manifest_paths(real):
        if (real / path).stat().st_size > 30e6:
            continue
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(out / f"{Path(path).stem}.ort")
        onnxruntime.InferenceSession(real / path, options, providers=["CPUExecutionProvider"])


def make_cases(out: Path) -> None:
    import cases

    cases.write_all(out)


def make_faults(out: Path) -> None:
    import faults

    faults.write_all(out)


PARTS = {
    "real": make_real,
    "conformance": make_conformance,
    "ort": make_ort,
    "cases": make_cases,
    "faults": make_faults,
}


def main() -> None:
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(PARTS):
        sys.exit(__doc__)
    for part in sys.argv[2:] or PARTS:
        final = Path(sys.argv[1]) / part
        if not final.exists():
            partial = final.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            PARTS[part](partial)
            partial.rename(final)
        print(final)


if __name__ == "__main__":
    sys.dont_write_bytecode = True
    main()
