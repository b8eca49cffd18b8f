#!/usr/bin/env python3
"""Check that `--runtime` judges what will be built and shipped: which files, platforms and release, and where it fails.

Usage: runtime_builds.py ZOOSCAN [TEST...]    (run it with the Python that has onnxruntime, on x86-64 Linux)
"""

import csv
import json
import resource
import signal
import subprocess
import sys
from pathlib import Path

import onnx
from support.runtime_case import LAYERS, LIBRARY, NEGATE, ZOOSCAN, RuntimeCase, main, names

CONV_RELU = f"""
g (float[1, 16, 8, 8] x) => (float[1, 16, 8, 8] y) <float[16, 16, 1, 1] w = {{{",".join("1" * 256)}}}> {{
    c = Conv(x, w)
    y = Relu(c)
}}"""
FUSED, BLOCKED, ARM_ONLY = "com.microsoft:FusedConv", "com.microsoft.nchwc:Conv", "com.microsoft:NhwcFusedConv"
# The real library under another version. With DEAF it ignores which optimizers to leave out, as release 1.17 does.
DISGUISE = """
#include <dlfcn.h>
#include <string.h>
typedef struct { void** (*api)(unsigned); const char* (*version)(void); } Base;
enum { ADD_SESSION_CONFIG_ENTRY = 130, FUNCTIONS = 276 };
static void *table[FUNCTIONS], *(*add_entry)(void*, const char*, const char*);
static void* add_some(void* options, const char* key, const char* value) {
    return DEAF && strstr(key, "disable_specified_optimizers") ? 0 : add_entry(options, key, value);
}
static void** api(unsigned version) {
    Base* (*real)(void) = dlsym(dlopen(LIBRARY, RTLD_NOW), "OrtGetApiBase");
    memcpy(table, real()->api(version), sizeof table);
    add_entry = table[ADD_SESSION_CONFIG_ENTRY];
    table[ADD_SESSION_CONFIG_ENTRY] = add_some;
    return table;
}
static const char* version(void) { return VERSION; }
Base* OrtGetApiBase(void) { static Base base = {api, version}; return &base; }
"""


class Builds(RuntimeCase):
    def disguised(self, version: str, path: str = "runtime.so") -> Path:
        library = self.folder / path
        library.parent.mkdir(parents=True, exist_ok=True)
        macros = [f'-DVERSION="{version}"', f'-DLIBRARY="{LIBRARY}"', f"-DDEAF={int(version.startswith('1.17'))}"]
        compiler = ["cc", "-shared", "-fPIC", *macros, "-o", library, "-xc", "-", "-ldl"]
        subprocess.run(compiler, input=DISGUISE, text=True, check=True)
        return library

    def check(self, *flags: object, status: int = 0) -> str:
        return self.zooscan("config", "check", self.config, self.zoo, "--runtime", sys.prefix, *flags, status=status)

    def scan(self, out: str, *flags: object, runtime: object = sys.prefix, status: int = 0) -> str:
        return self.zooscan("scan", self.zoo, "--out", out, "--runtime", runtime, *flags, status=status)

    def column(self, table: str, name: str) -> list[str]:
        with open(self.folder / table, newline="", encoding="utf-8-sig") as file:
            return [row[name] for row in csv.DictReader(file)]

    def test_the_config_loads_the_onnx_files_unless_types_are_listed_or_files_saved(self) -> None:
        self.add("m.onnx", CONV_RELU)
        self.create("--level", "extended")
        self.assertEqual(names(self.config), {"Conv", "Relu", FUSED})
        self.assertIn("For the .onnx files in a full build", self.config.read_text())
        self.check("--level", "extended")

        self.create("--save-ort", "saved")
        self.assertEqual(names(self.config), {FUSED})
        self.assertIn("For the .ort files that --save-ort kept, as --minimal_build", self.config.read_text())
        self.assertIn("Relu 14+ (written in the model", self.check(status=1))

        self.add("n.onnx", NEGATE)
        self.create("-t")
        self.assertIn("not for the .onnx files", self.config.read_text())
        self.assertIn("serves 2 of 2", self.check())

    def test_a_scan_says_that_a_fused_operator_comes_from_the_conversion(self) -> None:
        self.add("m.onnx", CONV_RELU)
        self.scan("out", "-t")
        [model] = json.loads((self.folder / "out/scan.json").read_text())["models"]
        self.assertEqual([group["origin"] for group in model["analysis"]["needs"]["groups"]], ["converted"])

    def test_no_platform_means_both(self) -> None:
        self.add("m.onnx", CONV_RELU)
        for platform, own, other in [("arm", ARM_ONLY, BLOCKED), ("amd64", BLOCKED, ARM_ONLY)]:
            self.create("--target-platform", platform)
            self.assertEqual(names(self.config) & {own, other}, {own})
            self.check("--target-platform", platform)
            self.assertIn(other, self.check(status=1))
        self.create()
        self.assertLessEqual({ARM_ONLY, BLOCKED}, names(self.config))

    def test_the_release_is_the_librarys(self) -> None:
        self.add("m.onnx", NEGATE)
        old = self.disguised("1.22.1")
        self.create(runtime=old)
        self.assertIn("ONNX Runtime 1.22,", self.config.read_text())
        self.assertIn("is release 1.22, but --ort-version", self.create("--ort-version", "1.32", runtime=old, status=2))
        self.assertIn("asks for 1.24, 1.32", self.scan("out", "--ort-version", "1.24,1.32", runtime=old, status=2))
        for flags, releases in [([], {"1.22"}), (["--ort-version", "1.22,1.32"], {"1.22", "1.32"})]:
            self.scan("out", *flags, runtime=old)
            self.assertEqual(set(self.column("out/providers.csv", "ort_version")), releases)
            self.assertIn("ONNX Runtime 1.22,", (self.folder / "out/required_operators.config").read_text())
        self.assertIn("is ONNX Runtime 1.99", self.create(runtime=self.disguised("1.99.0"), status=2))

    def test_an_interpreter_stands_for_its_own_wheel(self) -> None:
        self.add("m.onnx", NEGATE)
        for python, version in [("python3.10", "1.20.1"), ("python3.12", "1.22.1")]:
            self.disguised(version, f"env/lib/{python}/site-packages/onnxruntime/capi/libonnxruntime.so.{version}")
        programs = self.folder / "env/bin"
        programs.mkdir()
        for python in ("python3.10", "python3.12", "python3.13"):
            (programs / python).touch()
        (programs / "python").symlink_to("python3.12")
        for python, release in [("python3.10", "1.20"), ("python3.12", "1.22"), ("python", "1.22")]:
            self.create(runtime=programs / python)
            self.assertIn(f"ONNX Runtime {release},", self.config.read_text())
        self.assertIn("holds no ONNX Runtime library", self.create(runtime=programs / "python3.13", status=2))
        self.assertIn("several versions of Python", self.create(runtime="env", status=2))

    def test_a_layout_that_cannot_be_turned_off_is_never_shipped(self) -> None:
        self.add("m.onnx", CONV_RELU)
        deaf, for_arm = self.disguised("1.17.3"), ("--target-platform", "arm")
        refusal = self.create(*for_arm, "--save-ort", "saved", runtime=deaf, status=1)
        self.assertRegex(refusal, r"m\.onnx: .* com\.microsoft\.nchwc:\w+ nodes that arm cannot run")
        self.assertFalse((self.folder / "saved").exists())
        self.create(*for_arm, runtime=deaf)
        self.assertEqual(names(self.config) & {"Conv", FUSED, BLOCKED}, {"Conv", FUSED})
        self.create(*for_arm, "--save-ort", "saved", "--level", "extended", runtime=deaf)

    def test_verdicts_and_gates_are_for_the_saved_files(self) -> None:
        self.add("m.onnx", CONV_RELU)
        for level, style, verdict, status in [
            ("all", 'scan.optimization_style = "Fixed"', "NO", 1),
            ("basic", 'scan.optimization_style = "Fixed"', "YES", 0),
            ("all", "", "YES", 0),
        ]:
            (self.folder / "p.toml").write_text(f"""
                sources = "zoo"
                outputs.folder = "out"
                scan.providers = "nnapi"
                scan.runtime = "{sys.prefix}"
                scan.save_ort = "saved"
                scan.level = "{level}"
                {style}
                gates.least_verdict = [{{ provider = "nnapi", verdict = "YES" }}]""")
            self.zooscan("run", "p.toml", status=status)
            self.zooscan("scan", "saved", "--out", "again", "--provider", "nnapi")
            for out in ("out", "again"):
                self.assertEqual(self.column(f"{out}/providers.csv", "verdict"), [verdict])

    def test_a_model_that_cannot_take_the_sizes_is_still_converted(self) -> None:
        self.add("m.onnx", CONV_RELU)
        self.scan("out", "--input-shape", "x=1", "--save-ort", "saved", status=1)
        self.assertEqual(names(self.folder / "out/required_operators.config"), {FUSED})
        self.assertEqual(self.saved(), ["m.ort"])

    def test_another_library_of_equal_size_gives_a_rescan(self) -> None:
        self.add("m.onnx", NEGATE)
        library = self.disguised("1.22.0")
        size = library.stat().st_size
        self.scan("out", "--history", "h.db", runtime=library)
        self.assertIn("1 reused", self.scan("out", "--history", "h.db", runtime=library))
        self.assertEqual(self.disguised("1.22.1").stat().st_size, size)
        self.assertNotIn("1 reused", self.scan("out", "--history", "h.db", runtime=library))

    def test_shards_of_two_releases_do_not_merge(self) -> None:
        self.add("m.onnx", NEGATE)
        for shard, version in [(1, "1.22.1"), (2, "1.24.4")]:
            self.scan(f"s{shard}", "--shard", f"{shard}/2", "--ort-version", "all", runtime=self.disguised(version))
        self.assertIn("runtime: 1.22 -> 1.24", self.zooscan("merge", "s1", "s2", "--out", "out", status=2))

    def test_no_output_names_a_folder_of_this_machine(self) -> None:
        self.add("good.onnx", NEGATE)
        for name in ("absent", "short", "outside"):
            model = self.add(f"{name}.onnx", CONV_RELU)
            model.graph.initializer[0].CopyFrom(
                onnx.numpy_helper.from_array(onnx.numpy_helper.to_array(model.graph.initializer[0]), "w")
            )
            path = self.zoo / f"{name}.onnx"
            onnx.save(model, path, save_as_external_data=True, location=f"{name}.bin", size_threshold=0)
        (self.zoo / "absent.bin").unlink()
        (self.zoo / "short.bin").write_bytes(b"0")
        (self.zoo / "outside.bin").rename(self.folder / "outside.bin")
        (self.zoo / "outside.bin").symlink_to("../outside.bin")
        pipeline = self.folder / "p.toml"
        pipeline.write_text(
            f'sources = "zoo"\noutputs.folder = "out"\nhistory.file = "out/h.db"\nscan.runtime = "{sys.prefix}"'
        )
        self.assertIn('absent.onnx: the side file "absent.bin" is absent', self.zooscan("run", pipeline, status=1))
        self.assertEqual(self.column("out/models.csv", "status"), ["error", "ok", "error", "error"])
        self.create("--allow-failures")
        for output in [self.config, *(self.folder / "out").iterdir()]:
            self.assertNotIn(self.folder.name.encode(), output.read_bytes(), output)

    def test_a_file_that_cannot_be_written_stops_the_command_with_the_cause(self) -> None:
        """A limit on the size of files stands in for a full disk. It ends a process, or fails its write."""
        self.add("m.onnx", LAYERS)
        for command in (["config", "create", self.zoo, self.config], ["scan", self.zoo, "--out", self.folder / "out"]):
            for handler in (signal.SIG_DFL, signal.SIG_IGN):

                def limit(handler: signal.Handlers = handler) -> None:
                    signal.signal(signal.SIGXFSZ, handler)
                    resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024))

                flags = ["--runtime", sys.prefix, "--save-ort", self.folder / "saved", "--allow-failures"]
                done = subprocess.run([ZOOSCAN, *command, *flags], capture_output=True, text=True, preexec_fn=limit)
                self.assertEqual(done.returncode, 2, done.stderr)
                self.assertRegex(done.stderr, "cannot write to .*[Ff]ile too large")
        self.assertEqual([path for path in self.folder.rglob("*") if path.is_file()], [self.zoo / "m.onnx"])


if __name__ == "__main__":
    main()
