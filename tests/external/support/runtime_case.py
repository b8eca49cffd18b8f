"""What the tests of `--runtime` share: a scratch zoo, a few models, and ways to run zooscan and read its configs."""

import logging
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnx
import onnxruntime

ZOOSCAN = Path(sys.argv.pop(1)).resolve()
LIBRARY = next(Path(onnxruntime.__file__).with_name("capi").glob("libonnxruntime.so*"))

NEGATE = "g (float[2] x) => (float[2] y) { y = Neg(x) }"
# Each level and each platform makes something else of this.
LAYERS = f"""
g (float[1, 16, 8, 8] x) => (float[1, 16, 8, 8] y, int8[1, 16, 8, 8] z)
    <float[16, 16, 1, 1] w = {{{",".join("1" * 256)}}}, float scale = {{0.5}}, int8 zero = {{0}}> {{
    same = Identity(x)
    c = Conv(same, w)
    y = Relu(c)
    q = QuantizeLinear(x, scale, zero)
    d = DequantizeLinear(q, scale, zero)
    s = Sigmoid(d)
    sq = QuantizeLinear(s, scale, zero)
    sd = DequantizeLinear(sq, scale, zero)
    z = Cast <to = 3> (sd)
}}"""


def lines(config: Path) -> set[str]:
    return {line for line in config.read_text().splitlines() if line and not line.startswith("#")}


def operators(config: Path) -> set[tuple[str, str, str]]:
    split = (line.split(";") for line in lines(config))
    return {(domain, opset, name) for domain, opset, names in split for name in names.split(",")}


def names(config: Path) -> set[str]:
    return {name if domain == "ai.onnx" else f"{domain}:{name}" for domain, _, name in operators(config)}


class RuntimeCase(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.zoo, self.config = self.folder / "zoo", self.folder / "ours.config"
        self.zoo.mkdir()

    def add(self, name: str, graph: str) -> onnx.ModelProto:
        model = onnx.parser.parse_model('<ir_version: 10, opset_import: ["" : 21]>' + graph)
        onnx.save(model, self.zoo / name)
        return model

    def zooscan(self, *arguments: object, status: int = 0) -> str:
        done = subprocess.run([ZOOSCAN, *map(str, arguments)], capture_output=True, text=True, cwd=self.folder)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def saved(self) -> list[str]:
        """What is in the folder `saved`, but for zooscan's list of it."""
        paths = (self.folder / "saved").rglob("*")
        return sorted(str(path.relative_to(self.folder / "saved")) for path in paths if path.suffix != ".json")

    def create(self, *flags: object, runtime: object = sys.prefix, status: int = 0) -> str:
        return self.zooscan("config", "create", "--runtime", runtime, *flags, self.zoo, self.config, status=status)


def main() -> None:
    logging.disable(logging.INFO)
    onnxruntime.set_default_logger_severity(3)
    result = unittest.main(exit=False, warnings="ignore").result
    failed = len(result.failures) + len(result.errors) + len(result.skipped) + len(result.expectedFailures)
    print(f"{result.testsRun - failed} passed, {failed} failed")
    sys.exit(failed > 0 or not result.testsRun)
