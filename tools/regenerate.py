#!/usr/bin/env python3
"""Runs the generators, each with the packages that it needs, or with --check fails if a generated file is out of date.

It needs x86-64 Debian with chromium, Rust, and a Python with tests/parity/requirements.txt.
"""

import argparse
import os
import subprocess
import sys
import time

import wheels
from generated import ROOT

WEBGPU_PROVIDER = "onnxruntime-ep-webgpu==0.4.0"
# Chromium brings a Vulkan loader, and a driver that needs no GPU.
SOFTWARE_GPU = {
    "LD_LIBRARY_PATH": "/usr/lib/chromium",
    "VK_ICD_FILENAMES": "/usr/lib/chromium/vk_swiftshader_icd.json",
    "ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER": "1",
}
GENERATORS = [
    "schemas",
    "ops",
    "onnx_versions",
    "kernels",
    "definitions",
    "operator_tables",
    "webgpu_kernels",
    "bodies",
    "rates",
]


def command(name: str) -> list[str]:
    if name == "schemas":
        return "cargo run --quiet --locked --manifest-path tools/schemas/Cargo.toml --target-dir target --".split()
    return [sys.executable, "-B", f"tools/generate_{name}.py"]


def environment(name: str) -> dict[str, str]:
    if name == "webgpu_kernels":
        return {"PYTHONPATH": str(wheels.install(WEBGPU_PROVIDER)), **SOFTWARE_GPU}
    return {}


def succeeds(name: str, flags: list[str]) -> bool:
    start, variables = time.monotonic(), {**os.environ, "ORT_DISABLE_TELEMETRY": "1", **environment(name)}
    status = subprocess.run([*command(name), *flags], cwd=ROOT, env=variables).returncode
    print(f"{name}: {'FAILED' if status else 'ok'} ({time.monotonic() - start:.0f} s)", flush=True)
    return status == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(GENERATORS)}; by default all")
    parser.add_argument("--check", action="store_true", help="write nothing")
    args = parser.parse_args()
    if unknown := set(args.names) - set(GENERATORS):
        parser.error(f"no generator is named {', '.join(sorted(unknown))}")
    return int(not all([succeeds(name, ["--check"] * args.check) for name in args.names or GENERATORS]))


if __name__ == "__main__":
    sys.exit(main())
