"""The published onnxruntime wheels, from which the generators read their facts.

Each wheel is installed once by pip into a folder of its own under ~/.cache/zooscan-wheels. Use Python 3.11 or 3.12,
for which every release has a wheel.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

CACHE = Path.home() / ".cache" / "zooscan-wheels"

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
NUMPY = "numpy==1.26.4"


def install(requirement: str) -> Path:
    """The folder that holds one pinned package, such as `onnxruntime==1.20.1`, without its dependencies."""
    folder = CACHE / requirement.replace("==", "-")
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            staged = Path(scratch) / "package"
            pip = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--no-compile"]
            subprocess.run([*pip, "--no-deps", "--only-binary=:all:", "--target", staged, requirement], check=True)
            staged.rename(folder)
    return folder


def package(minor: int) -> Path:
    """The `onnxruntime` package folder of release 1.`minor`."""
    return install(f"onnxruntime=={VERSIONS[minor]}") / "onnxruntime"


def ask(minor: int, script: str) -> Any:
    """Runs Python source with release 1.`minor` as its `onnxruntime`, and returns the JSON that it prints."""
    search_path = os.pathsep.join(map(str, [package(minor).parent, install(NUMPY)]))
    environment = {**os.environ, "PYTHONPATH": search_path, "ORT_DISABLE_TELEMETRY": "1"}
    done = subprocess.run([sys.executable, "-S", "-c", script], env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)
