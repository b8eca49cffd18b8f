#!/usr/bin/env python3
"""Parts cut by node list and by partition compute, in ONNX Runtime, what their source computes."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper

ZOO = Path(os.environ["ZOOSCAN_ZOO"]) / "real"
# With external weights, Constant nodes and symbolic sizes.
MODELS = ["external/vit_tiny_ext", "custom/unet_nearest_instnorm_ts11", "timm/tf_efficientnet_lite0_ts13_dyn"]


def zooscan(*args):
    return subprocess.run([sys.argv[1], *map(str, args)], check=True, stdout=subprocess.PIPE).stdout


def run(model, known):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model, options)
    results = session.run(None, {value.name: known[value.name] for value in session.get_inputs()})
    return {value.name: result for value, result in zip(session.get_outputs(), results, strict=True)}


def images(model):
    """One random image for each input, in a batch of one."""
    feeds = {}
    for value in onnx.load(model, load_external_data=False).graph.input:
        shape = [dim.dim_value or (224 if axis else 1) for axis, dim in enumerate(value.type.tensor_type.shape.dim)]
        feeds[value.name] = np.random.default_rng(0).random(shape, np.float32)
    return feeds


def computes(part, known):
    return all(np.array_equal(value, known[name], equal_nan=True) for name, value in run(part, known).items())


def whole_list(model, folder):
    (folder / "nodes").write_bytes(zooscan("inspect", model, "--node-names"))
    zooscan("extract", model, folder / "part.onnx", "--nodes", folder / "nodes")
    onnx.checker.check_model(folder / "part.onnx")
    return computes(folder / "part.onnx", images(model) | run(model, images(model)))


def partitions(model, folder):
    known = images(model)
    shapes = [f"--input-shape={name}={','.join(map(str, value.shape))}" for name, value in known.items()]
    zooscan("extract", model, folder, "--partitions", "nnapi", *shapes)
    entries = json.loads((folder / "index.json").read_text())["partitions"]
    source = onnx.load(model)
    crossing = {value["name"] for entry in entries for value in entry["inputs"] + entry["outputs"]}
    crossing -= {value.name for value in (*source.graph.input, *source.graph.output)}
    source.graph.output.extend(onnx.ValueInfoProto(name=name) for name in crossing)
    known |= run(source.SerializeToString(), known)
    return bool(entries) and all(computes(folder / entry["file"], known) for entry in entries)


def beyond_four_gigabytes(folder):
    """The side file is sparse, so it takes no room."""
    offset, weights = 5 << 30, np.arange(4, dtype=np.float32)
    with open(folder / "w.bin", "wb") as file:
        file.seek(offset)
        file.write(weights.tobytes())
    tensor = TensorProto(name="w", data_type=TensorProto.FLOAT, dims=[4], data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="w.bin")
    tensor.external_data.add(key="offset", value=str(offset))
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [4]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Add", ["x", "w"], ["y"])], "far", [x], [y], [tensor])
    model = helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 17)])
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    zooscan("extract", folder / "model.onnx", folder / "part.onnx")
    is_compact = (folder / "part.onnx.data").stat().st_size == weights.nbytes
    return is_compact and computes(folder / "part.onnx", {"x": weights, "y": 2 * weights})


def stale_shapes(folder):
    """The input's batch was made dynamic, and every other declaration still says 1."""
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17]>
        g (float[N,4] x, bool c, int64 n) => (float[1,4] y) <float[1,4] a, float[1,4] b> {
            a = Relu(x)
            b = If<then_branch = t () => (float[1,4] u) <float[1,4] s> { s = Neg(a) u = Tanh(s) },
                   else_branch = e () => (float[1,4] v) { v = Abs(a) }>(c)
            y = Loop<body = l (int64 i, bool k, float[1,4] p) => (bool j, float[1,4] q) {
                j = Identity(k)
                q = If<then_branch = t () => (float[1,4] f) { f = Add(p, a) },
                       else_branch = e () => (float[1,4] h) { h = Neg(p) }>(c)
            }>(n, c, b)
        }""")
    onnx.save(model, folder / "model.onnx")
    zooscan("extract", folder / "model.onnx", folder / "part.onnx", "--dim", "N=3")
    onnx.checker.check_model(folder / "part.onnx", full_check=True)
    x = np.ones((3, 4), np.float32)
    result = run(folder / "part.onnx", {"x": x, "c": np.array(True), "n": np.array(2)})["y"]
    return result.shape == x.shape and np.allclose(result, np.tanh(-x) + 2 * x)


def given_rank(folder):
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17]>
        g (float[24] x, int64[K] shape) => (float[?,?] y) { r = Reshape(x, shape) a = Relu(r) y = Neg(a) }""")
    onnx.save(model, folder / "model.onnx")
    zooscan("extract", folder / "model.onnx", folder / "part.onnx", "--input=r", "--output=a", "--type=r=float[?,?]")
    onnx.checker.check_model(folder / "part.onnx", full_check=True)
    ones = np.ones((4, 6), np.float32)
    return computes(folder / "part.onnx", {"r": ones, "a": ones})


def main():
    checks = [(check, ZOO / f"{name}.onnx") for name in MODELS for check in (whole_list, partitions)]
    checks += [(beyond_four_gigabytes,), (stale_shapes,), (given_rank,)]
    failed = 0
    for check, *model in checks:
        with tempfile.TemporaryDirectory() as folder:
            if not check(*model, Path(folder)):
                failed += 1
                print("failed:", check.__name__, *model)
    print(f"{len(checks) - failed} passed, {failed} failed")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
