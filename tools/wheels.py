"""The published onnxruntime wheels, from which the generators read their facts.

Each wheel is installed once by pip into a folder of its own under ~/.cache/zooscan-wheels. Use Python 3.11 or 3.12,
for which every release has a wheel. The wheels for 64-bit Arm run under qemu.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

CACHE = Path.home() / ".cache" / "zooscan-wheels"
ARM_PYTHON = Path(__file__).resolve().parent.parent / "tests/parity/arm_python.sh"
FOR_ARM = ["--python-version=3.11", *(f"--platform=manylinux_2_{glibc}_aarch64" for glibc in (17, 27, 28))]

# The last patch of each release, by minor version.
VERSIONS = {
    15: "1.15.1",
    16: "1.16.3",
    17: "1.17.3",
    18: "1.18.1",
    19: "1.19.2",
    20: "1.20.1",
    21: "1.21.1",
    22: "1.22.1",
    23: "1.23.2",
    24: "1.24.4",
    25: "1.25.1",
    26: "1.26.0",
    27: "1.27.0",
    28: "1.28.0",
    29: "1.29.0",
    30: "1.30.0",
    31: "1.31.1",
    32: "1.32.0",
}

# Wheels before 1.19 cannot be imported with NumPy 2, and later ones accept either.
DEPENDENCIES = ["numpy==1.26.4", "flatbuffers==25.2.10", "packaging==25.0"]


def install(requirement: str, arm: bool = False) -> Path:
    """The folder that holds one pinned package, such as `onnxruntime==1.20.1`, without its dependencies."""
    folder = CACHE / (requirement.replace("==", "-") + ("-arm" if arm else ""))
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            staged = Path(scratch) / "package"
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]
            pip += ["--no-deps", "--only-binary=:all:", *(FOR_ARM if arm else [])]
            subprocess.run([*pip, "--target", staged, requirement], check=True)
            staged.rename(folder)
    return folder


def package(minor: int, arm: bool = False) -> Path:
    """The `onnxruntime` package folder of release 1.`minor`."""
    return install(f"onnxruntime=={VERSIONS[minor]}", arm) / "onnxruntime"


def run(minor: int, arguments: Sequence[str | Path], arm: bool = False) -> bytes:
    """Runs Python with release 1.`minor` as its `onnxruntime`, and returns what it prints."""
    folders = [package(minor, arm).parent, *(install(requirement, arm) for requirement in DEPENDENCIES)]
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(str, folders)), "ORT_DISABLE_TELEMETRY": "1"}
    python = ARM_PYTHON if arm else Path(sys.executable)
    return subprocess.run([python, "-S", *arguments], env=environment, stdout=subprocess.PIPE, check=True).stdout


def ask(minor: int, script: str, arm: bool = False) -> Any:
    """Runs Python source as `run` does, and returns the JSON that it prints."""
    return json.loads(run(minor, ["-c", script], arm))
