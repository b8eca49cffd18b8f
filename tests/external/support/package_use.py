"""Uses the installed package as its manual says. `packages.sh` runs it in a folder that has the sample zoo in `models`."""

import re
import shutil
import sys
import unittest
import warnings
from pathlib import Path

import onnx
import pandas as pd
import zooscan

MANUAL = Path(sys.argv.pop())
MODEL = """<ir_version: 8, opset_import: ["": 17]>
net (float[N, 4] x) => (float[N, 4] y) { a = Relu(x)  b = Erf(a)  y = Tanh(b) }"""


class Package(unittest.TestCase):
    def setUp(self) -> None:
        warnings.simplefilter("ignore", zooscan.ZooscanWarning)
        Path("-own").mkdir()
        self.addCleanup(shutil.rmtree, "-own")
        onnx.save(onnx.parser.parse_model(MODEL), "-own/=net.onnx")

    def test_it_is_the_installed_one(self) -> None:
        self.assertTrue(Path(zooscan.__file__).with_name("py.typed").is_file())
        self.assertEqual(zooscan.binary(), Path("venv/bin/zooscan").resolve())

    def test_the_manuals_example_runs(self) -> None:
        (example,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)
        exec(example, {"print": lambda shown: self.assertTrue(len(str(shown)) > 20 and "Empty" not in str(shown))})

    def test_tables_have_numbers_and_releases_as_text(self) -> None:
        run = zooscan.scan(Path("-own"), provider="xnnpack", ort_version="1.20", input_shape={"x": [2, 4]})
        models, providers = pd.DataFrame(run.models), pd.DataFrame(run.providers)
        self.assertEqual((list(models.path), list(providers.ort_version)), (["=net.onnx"], ["1.20"]))
        self.assertEqual((models.nodes.sum(), providers.nodes.dtype, run.releases[0]["loads"]), (3, "int64", "yes"))
        self.assertIn("Erf", run.config or "")
        self.assertRaises(TypeError, zooscan.scan, "-own", ort_version=1.20)

    def test_errors_are_exceptions_and_findings_are_not(self) -> None:
        Path("-own/relu.config").write_text("ai.onnx;17;Relu,Tanh,Abs\n")
        check = zooscan.check_config("-own/relu.config", "-own")
        self.assertEqual((check.passed, check.lacks[0]["operator"]), (False, "Erf"))
        self.assertEqual([row["operator"] for row in check.unneeded], ["Abs"])
        self.assertTrue(zooscan.upgrade("1.24", "1.18", "models").breaks)
        Path("-own/empty.onnx").touch()
        for call in (zooscan.scan, lambda path: zooscan.upgrade("1.20", "1.22", path)):
            with self.assertRaisesRegex(zooscan.UnreadableModels, "empty.onnx: empty file"):
                call("-own")
        self.assertEqual([row["nodes"] for row in zooscan.scan("-own", allow_failures=True).models], [3, None])
        self.assertRaisesRegex(zooscan.ZooscanError, "nowhere", zooscan.usability, "-own/=net.onnx", provider="nowhere")
        self.assertWarnsRegex(zooscan.ZooscanWarning, "matches no model", zooscan.scan, "models", exclude="typo")

    def test_models_are_written(self) -> None:
        part = zooscan.extract("-own/=net.onnx", "-own/part.onnx", input="a", output=["b"])
        self.assertEqual([node.op_type for node in onnx.load(part).graph.node], ["Erf"])
        parts = zooscan.extract_partitions("-own/=net.onnx", "-own/parts", "nnapi", dim={"N": 1})
        self.assertEqual([Path("-own/parts", row["file"]).is_file() for row in parts], [True, True])
        fixed = zooscan.fix("-own/=net.onnx", "-own/fixed.onnx", provider="nnapi", dim={"N": 1}, approximate=True)
        self.assertEqual([(row["after_verdict"], row["after_partitions"]) for row in fixed.providers], [("YES", 1)])
        self.assertNotIn("Erf", [node.op_type for node in onnx.load("-own/fixed.onnx").graph.node])
        self.assertIsNone(zooscan.fix("-own/=net.onnx", provider="nnapi").models[0]["out"])


if __name__ == "__main__":
    unittest.main()
