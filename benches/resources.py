#!/usr/bin/env python3
"""What a scan costs beyond time: bytes read from a cold disk, memory, use of a second core, start-up, and growth.

Usage: resources.py ZOOSCAN ZOO        (Linux)

For the ratio to the Python tools on any folder of models: tests/parity/parity.py speed ZOOSCAN ZOO
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import onnx
from onnx import TensorProto, helper

BLOCK_BYTES = 512  # the unit of ru_inblock


@dataclass
class Cost:
    seconds: float
    peak_megabytes: float
    bytes_from_disk: int


def run(*command: object) -> Cost:
    """GNU time reports the child's own peak; a direct child would inherit that of this process."""
    start = time.perf_counter()
    done = subprocess.run(["time", "-f", "%M %I", *map(str, command)], capture_output=True, text=True, check=True)
    seconds = time.perf_counter() - start
    kilobytes, blocks = map(int, done.stderr.splitlines()[-1].split())
    return Cost(seconds, kilobytes / 1e3, blocks * BLOCK_BYTES)


def typical_seconds(commands: list[list[object]], rounds: int) -> list[float]:
    """The commands take turns, so that a change in the machine's load falls on all alike."""

    def seconds(command: list[object]) -> float:
        start = time.perf_counter()
        subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    times = [[seconds(command) for command in commands] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times)]


def evict(files: list[Path]) -> None:
    for path in files:
        with open(path, "rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def synthetic(layout: str, count: int) -> onnx.ModelProto:
    """A chain of `count` nodes, or a fan of as many from one input into one Sum. No two nodes are alike."""
    sources = ["x"] * count if layout == "fan" else ["x", *(f"v{i}" for i in range(count - 1))]
    nodes = [helper.make_node("LeakyRelu", [source], [f"v{i}"], alpha=i / count) for i, source in enumerate(sources)]
    nodes.append(helper.make_node("Sum", [f"v{i}" for i in range(0 if layout == "fan" else count - 1, count)], ["y"]))
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", 8]) for name in "xy")
    return helper.make_model(helper.make_graph(nodes, layout, [x], [y]), opset_imports=[helper.make_opsetid("", 17)])


def main(zooscan: Path, zoo: Path, scratch: Path) -> None:
    def scan(path: Path, *flags: object) -> list[object]:
        return [zooscan, "scan", path, "--out", scratch / "out", *flags]

    files = [path for path in zoo.rglob("*") if path.suffix in (".onnx", ".ort", ".data")]
    run(*scan(zoo))
    evict(files)
    cold, total = run(*scan(zoo)), sum(path.stat().st_size for path in files)
    print(
        f"cold cache: read {cold.bytes_from_disk / total:.2%} of {total / 1e9:.1f} GB, peak {cold.peak_megabytes:.0f} MB"
    )
    for path in files:
        path.read_bytes()
    print(f"warm cache: peak {run(*scan(zoo)).peak_megabytes:.0f} MB")

    one, two = typical_seconds([scan(zoo, "--jobs", 1), scan(zoo, "--jobs", 2)], 21)
    print(f"two threads: {one / two:.2f} times as fast as one ({two * 1e3:.0f} ms against {one * 1e3:.0f} ms)")
    print(f"--version: {typical_seconds([[zooscan, '--version']], 101)[0] * 1e3:.1f} ms")

    for layout in ("chain", "fan"):
        paths = [scratch / f"{layout}{count}.onnx" for count in (10_000, 100_000)]
        for path, count in zip(paths, (10_000, 100_000)):
            onnx.save(synthetic(layout, count), path)
        small, large = typical_seconds([scan(path) for path in paths], 7)
        low, high = (run(*scan(path)).peak_megabytes for path in paths)
        print(
            f"{layout} of 10,000 and 100,000 nodes: {small * 1e3:.0f} and {large * 1e3:.0f} ms "
            f"({large / small:.1f} times), {low:.0f} and {high:.0f} MB"
        )


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(sys.argv[2]), Path(folder))
