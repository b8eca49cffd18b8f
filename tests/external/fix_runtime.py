#!/usr/bin/env python3
"""`zooscan fix --runtime`: it measures the difference, and writes nothing unless the two models are seen to agree."""

import json
import sys

import onnx
from support.runtime_case import RuntimeCase, main

NORMALISED = "g (TYPE[N, 4] x) => (TYPE[N, 4] y) <float[4] s = {1, -2, 3, 4}> { y = LayerNormalization(x, s) }"


class Comparison(RuntimeCase):
    def fix(self, *flags: str, status: int = 0) -> str:
        printed = self.zooscan("fix", "zoo/m.onnx", "out.onnx", "--runtime", sys.prefix, *flags, status=status)
        self.assertEqual((self.folder / "out.onnx").exists(), status == 0)
        return printed

    def difference(self, *flags: str) -> float:
        return float(json.loads(self.fix("--json", *flags))["models"][0]["largest_difference"])

    def test_other_rounding_and_an_approximation_are_measured(self) -> None:
        self.add("m.onnx", NORMALISED.replace("TYPE", "float"))
        self.assertLess(self.difference("--provider=nnapi", "--dim=N=50"), 1e-5)
        self.add("m.onnx", "g (float[200] x) => (float[200] y) { y = Erf(x) }")
        self.assertTrue(1e-5 < self.difference("--provider=nnapi", "--approximate") < 4e-4)

    def test_every_kind_of_input_and_output_is_compared(self) -> None:
        model = self.add(
            "m.onnx",
            """g (float16[N, T] h, int64[2] i, bool[2] b, string[2] s, float[1, 2] p)
                => (float16[N, T] a, int64[2] c, bool[2] d, string[2] e, seq(float[1, 2]) f, seq(map(int64, float[])) g)
                { a = Neg(h) c = Neg(i) d = Not(b) e = Identity(s) f = SequenceConstruct(p, p)
                  g = ai.onnx.ml.ZipMap<classlabels_int64s = [3, 4]>(p) }""",
        )
        model.opset_import.add(domain="ai.onnx.ml", version=1)
        onnx.save(model, self.zoo / "m.onnx")
        self.assertEqual(self.difference(), 0)

    def test_models_that_disagree_are_not_written(self) -> None:
        # With no seed given, each session draws other numbers.
        self.add(
            "m.onnx",
            """g (float[2, 8] x) => (float[2, 8] y)
                { h = HardSigmoid(x) t = Tanh(h) r = RandomUniformLike(t) y = Add(t, r) }""",
        )
        self.assertIn('the models disagree: output "y"', self.fix("--provider=nnapi", status=2))

    def test_a_source_that_does_not_run_is_no_pass(self) -> None:
        self.add(
            "m.onnx",
            "g (float[1, N] x) => (float[2, M] y) <int64[2] to = {7, -1}> { r = Reshape(x, to) y = Gather(r, to) }",
        )
        self.assertIn("nothing was compared", self.fix(status=2))


if __name__ == "__main__":
    main()
