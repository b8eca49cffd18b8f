"""The reports that the browser tests read."""

import shutil
import subprocess
from pathlib import Path

from onnx import NodeProto, TensorProto, helper, save

SAMPLE_ZOO = Path(__file__).resolve().parents[2] / "zoo"
HOSTILE = "</script><img src=x onerror=alert(1)><!--\"'&amp;"
HOSTILE_FILE = "<img src=x onerror=alert(1)> #?&=+%41\"'é"
# A path and a size that a shell would act on, were they not quoted.
SHELL_FILE, SHELL_SIZE = "-a b';$(touch ran).onnx", "-n `touch ran`"
PROVIDERS = ["nnapi", "coreml-neuralnetwork", "coreml-mlprogram", "qnn", "webgpu", "xnnpack"]
# More than one page of the table.
COPIES = 110
PARTITIONS = 406
PIPELINE = """
sources = ["zoo"]
scan.ort_versions = ["1.18", "1.32"]
history.file = "zoo.db"
outputs = { folder = "out", trend = true }
groups."my phone" = { include = ["app"], providers = ["nnapi"], ort_version = "1.18" }
gates = { no_worse_than = "previous", size = [{ group = "my phone", most_bytes = 1 }] }
"""
Shape = list[int | str | None] | None


def write_graph(path: Path, nodes: list[NodeProto], shapes: dict[str, Shape], opsets: dict[str, int]) -> None:
    """`shapes` has the input, and then the output."""
    ports = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in shapes.items()]
    imports = [helper.make_opsetid(domain, version) for domain, version in opsets.items()]
    graph = helper.make_graph(nodes, "g", *ports)
    path.parent.mkdir(parents=True, exist_ok=True)
    save(helper.make_model(graph, opset_imports=imports, ir_version=8, producer_name=next(iter(shapes))), path)


def write_chain(path: Path, operators: list[str], shapes: list[Shape] | None = None, opset: int = 17) -> None:
    values = ["x", *(f"v{at}" for at in range(1, len(operators))), "y"]
    nodes = [helper.make_node(operator, [values[at]], [values[at + 1]]) for at, operator in enumerate(operators)]
    write_graph(path, nodes, dict(zip("xy", shapes or [[1, 4], [1, 4]])), {"": opset})


def zooscan(binary: str, folder: Path, *arguments: str, status: int = 0) -> str:
    done = subprocess.run([binary, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def make_nights(binary: str, folder: Path) -> None:
    """Three runs of a pipeline, in `out`, and their trend, in `trend`.

    Models are added, and then one regresses and needs a new kernel, one breaks, one goes and one stops loading on 1.18.
    """
    zoo, plain = folder / "zoo", ["Tanh", "Relu", "Sigmoid"]
    (folder / "night.toml").write_text(PIPELINE)
    shutil.copytree(SAMPLE_ZOO, zoo)
    for name in ("camera", "gone", "broken", "recent"):
        write_chain(zoo / f"app/{name}.onnx", plain)
    zooscan(binary, folder, "run", "night.toml", "--label", "v1", "--accept", status=1)

    for number in range(COPIES):
        write_chain(zoo / f"wide/copy{number:03}.onnx", plain)
    custom = [helper.make_node(HOSTILE, [HOSTILE], ["y"], domain="custom")]
    write_graph(zoo / f"{HOSTILE_FILE}.onnx", custom, {HOSTILE: [1, 4], "y": [1, 4]}, {"": 17, "custom": 1})
    write_chain(zoo / SHELL_FILE, plain, [[SHELL_SIZE, None], None])
    write_chain(zoo / "odd/cut.onnx", ["Tanh", "Cosh"] * PARTITIONS)
    write_chain(zoo / "odd/unranked.onnx", ["Tanh", "Sigmoid", "Relu", "Squeeze", "Round"], [[1, "n"], None])
    zooscan(binary, folder, "run", "night.toml", "--label", HOSTILE, "--accept", status=1)

    write_chain(zoo / "app/camera.onnx", ["Tanh", "Atan", "Sigmoid"])
    write_chain(zoo / "app/recent.onnx", plain, opset=22)
    (zoo / "app/gone.onnx").unlink()
    for name in ("app/broken.onnx", f"{HOSTILE_FILE} bad.onnx"):
        (zoo / name).write_text("not a model")
    zooscan(binary, folder, "run", "night.toml", "--label", "v3", status=1)
    zooscan(binary, folder, "trend", "--history", "zoo.db", "--out", "trend")


def make_upgrade(binary: str, folder: Path) -> None:
    """Three scans of the same files under changing releases, in `10` to `12`, and their trend, in `upgrade` and `one`."""
    write_chain(folder / "few/steady.onnx", ["Tanh", "Relu", "Sigmoid"])
    (folder / "few/bad.onnx").write_text("not a model")
    for month, releases in [("10", "1.22"), ("11", "1.22,1.32"), ("12", "1.32")]:
        stored = ["--history", "few.db", "--label", f"zoo-release-2026.{month}", "--out", month]
        zooscan(binary, folder, "scan", "few", "--ort-version", releases, "--allow-failures", *stored)
    zooscan(binary, folder, "trend", "--history", "few.db", "--out", "upgrade")
    zooscan(binary, folder, "trend", "--history", "few.db", "--out", "one", "--model", "steady.onnx")
