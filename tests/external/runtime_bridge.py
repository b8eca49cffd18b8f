#!/usr/bin/env python3
"""Hold `--runtime` and the ORT-format reader against the real library and its Python tools.

Usage: runtime_bridge.py ZOOSCAN [TEST...]    (run it with the Python that has onnxruntime; $ZOOSCAN_ZOO holds real/)
"""

import contextlib
import csv
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest import mock

os.environ["ORT_DISABLE_TELEMETRY"] = "1"

from onnxruntime.tools import convert_onnx_models_to_ort as converter
from onnxruntime.tools.ort_format_model import create_config_from_models
from support.runtime_case import LAYERS, LIBRARY, NEGATE, ZOOSCAN, RuntimeCase, lines, main, names, operators

REAL = Path(os.environ["ZOOSCAN_ZOO"]) / "real"
NO_KERNEL = "g (int16[2] x) => (int16[2] y) { y = Relu(x) }"
FOUR_BITS = "g (int4[2] x, float scale) => (float[2] y) { y = DequantizeLinear(x, scale) }"
# Stands in front of the real library, and fails in a process whose arguments name crash.onnx or hang.onnx.
FAULTY_LIBRARY = """
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
void* OrtGetApiBase(void);
void* keeps_the_real_library_linked = OrtGetApiBase;
__attribute__((constructor)) static void fail(int count, char** arguments) {
    for (int i = 0; i < count; i++) {
        if (strstr(arguments[i], "crash.onnx")) abort();
        if (strstr(arguments[i], "hang.onnx")) sleep(600);
    }
}"""


class Bridge(RuntimeCase):
    def convert_with_script(self, style: str, level: str = "all", **options: object) -> Path:
        output = Path(tempfile.mkdtemp(dir=self.folder))
        environment = {"ORT_CONVERT_ONNX_MODELS_TO_ORT_OPTIMIZATION_LEVEL": level.replace("none", "disable")}
        with mock.patch.dict(os.environ, environment), contextlib.redirect_stdout(io.StringIO()):
            converter.convert_onnx_models_to_ort(self.zoo, output, [converter.OptimizationStyle[style]], **options)
        return next(output.glob("*.config"))

    def faulty_library(self) -> Path:
        soname = self.folder / "libonnxruntime.so.1"
        soname.symlink_to(LIBRARY)
        compiler = ["cc", "-shared", "-fPIC", "-o", "faulty.so", "-xc", "-", "-xnone", soname, "-Wl,-rpath,$ORIGIN"]
        subprocess.run(compiler, input=FAULTY_LIBRARY, text=True, cwd=self.folder, check=True)
        return self.folder / "faulty.so"

    def test_the_real_zoo_gives_the_lines_of_the_python_tools(self) -> None:
        self.zoo, saved = REAL, self.folder / "saved"
        self.create("-t", "--save-ort", saved)
        converted = sorted(saved.rglob("*.ort"))
        expected = {path.relative_to(REAL).with_suffix(".ort") for path in REAL.rglob("*.onnx")}
        self.assertEqual({path.relative_to(saved) for path in converted}, expected)
        create_config_from_models(converted, self.folder / "theirs.config", True)
        self.assertEqual(lines(self.config), lines(self.folder / "theirs.config"))
        print(f"{len(lines(self.config))} lines are equal for {len(converted)} models")

    def test_each_level_and_platform_converts_as_the_script_does(self) -> None:
        self.add("layers.onnx", LAYERS)
        results = set()
        levels = [(level, None) for level in ("none", "basic", "extended")]
        for level, platform in [*levels, ("all", None), ("all", "arm"), ("all", "amd64")]:
            self.create("-t", "--level", level, *(["--target-platform", platform] if platform else []))
            theirs = self.convert_with_script("Fixed", level, target_platform=platform, enable_type_reduction=True)
            self.assertEqual(lines(self.config), lines(theirs), (level, platform))
            results.add(frozenset(lines(theirs)))
        self.assertGreaterEqual(len(results), 5)

    def test_saved_optimisations_add_what_a_second_conversion_finds(self) -> None:
        self.add("layers.onnx", LAYERS)
        for model in REAL.rglob("mobilenet_v2_qdq.onnx"):
            shutil.copy(model, self.zoo)
        # Level `all` adds only layout changes, whose operators every build that can make them keeps unasked.
        theirs = self.convert_with_script("Runtime", "extended")
        self.zooscan("config", "create", "-f", "ORT", theirs.parent, self.config)
        self.assertEqual(operators(self.config), operators(theirs))
        self.assertIn(("com.microsoft", "1", "FusedConv"), operators(self.config))

    def test_four_bit_types_get_the_names_of_their_kernels(self) -> None:
        self.add("int4.onnx", FOUR_BITS)
        self.create("-t")
        self.assertEqual(lines(self.config), {'ai.onnx;21;DequantizeLinear{"inputs": {"0": ["Int4x2"]}}'})

    def test_odd_names_convert(self) -> None:
        model = self.add("-größe 1.onnx", "g (float[2] x) => (float[2] y) { QQ = Neg(x) y = Abs(QQ) }")
        (self.zoo / "-größe 1.onnx").write_bytes(model.SerializeToString().replace(b"QQ", b"\xe9\xff"))
        self.create("--save-ort", "saved")
        self.assertEqual(lines(self.config), {"ai.onnx;13;Abs,Neg"})
        self.assertEqual(self.saved(), ["-größe 1.ort"])

    def test_the_library_is_found_from_the_interpreter_or_by_a_relative_path(self) -> None:
        self.add("negate.onnx", NEGATE)
        (self.folder / "runtime.so").symlink_to(LIBRARY)
        for runtime in (sys.executable, "runtime.so"):
            self.create(runtime=runtime)
            self.assertEqual(names(self.config), {"Neg"})
            self.config.unlink()

    def test_a_file_that_is_no_library_stops_the_run(self) -> None:
        self.add("negate.onnx", NEGATE)
        self.assertIn("not a usable ONNX Runtime library", self.create(runtime=self.zoo / "negate.onnx", status=2))

    def test_a_refusal_a_crash_and_a_hang_each_cost_one_model(self) -> None:
        for name, graph in {"good": NEGATE, "crash": LAYERS, "hang": LAYERS, "refused": NO_KERNEL}.items():
            self.add(f"{name}.onnx", graph)
        messages = self.create("--allow-failures", "--runtime-timeout", 10, runtime=self.faulty_library())
        self.assertEqual(names(self.config), {"Neg"})
        self.assertRegex(messages, r"crash\.onnx.*crashed.*SIGABRT")
        self.assertRegex(messages, r"hang\.onnx.*within 10 s")
        self.assertRegex(messages, r"refused\.onnx.*Could not find an implementation for Relu")

    def test_a_scan_writes_the_same_config_and_reports_on_the_onnx_file(self) -> None:
        self.add("layers.onnx", LAYERS)
        self.create()
        self.zooscan("scan", self.zoo, "--out", "report", "--runtime", sys.prefix)
        self.assertEqual(operators(self.folder / "report/required_operators.config"), operators(self.config))
        with open(self.folder / "report/models.csv", newline="", encoding="utf-8-sig") as file:
            self.assertEqual([(row["path"], row["format"]) for row in csv.DictReader(file)], [("layers.onnx", "onnx")])

    def test_a_run_leaves_nothing_in_the_home_or_temporary_folder(self) -> None:
        """With telemetry on, the library keeps a device identifier under the home folder."""
        self.add("negate.onnx", NEGATE)
        home = self.folder / "home"
        home.mkdir()
        with mock.patch.dict(os.environ, {"HOME": str(home), "TMPDIR": str(home)}, clear=True):
            self.create()
        self.assertEqual(list(home.iterdir()), [])

    def test_a_worker_stops_when_its_parent_goes(self) -> None:
        pipe = self.zoo / "endless.onnx"
        os.mkfifo(pipe)
        command = [ZOOSCAN, "convert-worker", "--library", LIBRARY, pipe, self.folder / "out"]
        with subprocess.Popen(command, stdin=subprocess.PIPE) as worker:
            self.addCleanup(worker.kill)
            time.sleep(1)
            self.assertIsNone(worker.poll())
            worker.stdin.close()
            self.assertEqual(worker.wait(60), 2)


if __name__ == "__main__":
    main()
