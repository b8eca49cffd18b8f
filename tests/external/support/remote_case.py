"""A small zoo with weights, and what the tests of URLs all do with it."""

import csv
import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

TABLES = ("models.csv", "providers.csv", "releases.csv", "operators.csv")
#: Every key and token of the tests starts with this.
SECRET = "SECRET"


def model(width: int, operator: str = "Relu") -> onnx.ModelProto:
    """Its Reshape needs a small constant that lies between two weights."""
    weights = [numpy_helper.from_array(np.full((width, width), 0.5, np.float32), name) for name in "uvw"]
    weights.insert(2, numpy_helper.from_array(np.array([1, 1, width]), "shape"))
    steps = [("MatMul", "xu", "a"), ("MatMul", "av", "b"), ("MatMul", "bw", "c"), ("Reshape", ["c", "shape"], "d")]
    nodes = [helper.make_node(op, list(inputs), [output]) for op, inputs, output in [*steps, (operator, "d", "y")]]
    x, y = (helper.make_tensor_value_info(name, 1, shape) for name, shape in (("x", [1, width]), ("y", None)))
    graph = helper.make_graph(nodes, "net", [x], [y], weights)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def write_zoo(folder: Path) -> dict[str, bytes]:
    """Gives the files by their keys, which start with the folder's name."""
    (folder / "sub").mkdir(parents=True)
    onnx.save(model(768), folder / "big.onnx")
    onnx.save(model(8, "Tanh"), folder / "sub/a b+é#%41.onnx")
    onnx.save(model(64), folder / "sub/split.onnx", save_as_external_data=True, location="split.data")
    (folder / "fused.ort").write_bytes(Path("tests/fixtures/ort/fused.ort").read_bytes())
    return {str(path.relative_to(folder.parent)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


class RemoteCase(unittest.TestCase):
    binary = ""

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.files = write_zoo(self.folder / "zoo")
        # Nothing of the machine's own accounts or proxies may reach a test.
        is_foreign = re.compile(r"AWS_|AZURE_|GOOGLE_|HF_|SERVICE_ACCOUNT|STORAGE_|XDG_|(?i:\w+_proxy)").match
        self.env = {name: value for name, value in os.environ.items() if not is_foreign(name)}
        self.env |= {"HOME": str(self.folder), "AWS_EC2_METADATA_DISABLED": "true"}

    def zooscan(self, *arguments: str, status: int = 0) -> str:
        """Gives all that it printed, in which there must be no secret, as in the files that it wrote."""
        command = [self.binary, *arguments]
        done = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True, timeout=120)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn(SECRET, done.stdout + done.stderr)
        for path in [*self.folder.glob("out*/*"), *self.folder.glob("*.db"), *self.folder.glob("*.config")]:
            self.assertFalse(SECRET.encode() in path.read_bytes(), path)
        return done.stdout + done.stderr

    def assert_as_from_disk(self, url: str, path: str, *flags: str) -> None:
        self.zooscan("scan", url, "--out", "out", *flags)
        self.zooscan("scan", path, "--out", "local")
        self.assert_same_tables()

    def assert_same_tables(self) -> None:
        for table in TABLES:
            self.assertEqual((self.folder / "out" / table).read_text(), (self.folder / "local" / table).read_text())

    def errors(self) -> dict[str, str]:
        with open(self.folder / "out/models.csv") as file:
            return {row["path"]: row["error"] for row in csv.DictReader(file) if row["error"]}


def main() -> int:
    RemoteCase.binary = str(Path(sys.argv.pop(1)).resolve())
    result = unittest.main(exit=False).result
    failed = len(result.failures + result.errors)
    print(f"{max(0, result.testsRun - failed)} passed, {failed} failed")
    return int(failed > 0 or not result.testsRun)
