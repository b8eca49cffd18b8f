#!/usr/bin/env python3
"""The figures of a nightly run on a big zoo: scaling, memory, rescans, growth of the history, size of the report.

Usage: nightly.py ZOOSCAN ZOO [--files 10000] [--scratch DIR]

The big zoo is made of sparse copies of the `.onnx` models in ZOO: weights become holes, so 10,000 copies of the `real`
zoo's models take about 5 GB. Each copy has its own producer version, so no two results are equal and the history can
share nothing between them. Linux only. Exits 1 if a figure misses its target.

By default the zoo is made in memory, in /dev/shm. On a disk, a system that drops idle pages from its cache makes long
scans colder than short ones, and the ratios then measure that; the count of pages read from disk shows when it does.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

PAGE, MB = 4096, 1e6
LENGTH_DELIMITED, FIXED_WIDTHS = 2, {1: 8, 5: 4}
PRODUCER_VERSION_TAG = b"\x1a"
# The fields of onnx.proto that lead to tensors, and those that hold their elements.
FIELDS = {
    "model": {7: "graph"},
    "graph": {1: "node", 5: "tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph"},
    "tensor": {4: "elements", 9: "elements"},
}
# Far more than any constant that zooscan evaluates.
LEAST_HOLE = 4 * PAGE


def varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] & 0x80:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def weights(data: bytes, at: int, end: int, message: str) -> Iterator[tuple[int, int]]:
    """The ranges of large tensors' elements, in order."""
    while at < end:
        tag, at = varint(data, at)
        if tag & 7 in FIXED_WIDTHS:
            at += FIXED_WIDTHS[tag & 7]
            continue
        number, at = varint(data, at)
        if tag & 7 == LENGTH_DELIMITED:
            inner = FIELDS[message].get(tag >> 3)
            if inner and number >= LEAST_HOLE:
                yield from [(at, at + number)] if inner == "elements" else weights(data, at, at + number, inner)
            at += number


def make_zoo(source: Path, big: Path, files: int) -> None:
    """Each of the folders `tenth0` to `tenth9` has every model about equally often."""
    models = sorted(source.rglob("*.onnx"))
    for index, model in enumerate(models):
        data = model.read_bytes()
        edges = [0, *(edge for hole in weights(data, 0, len(data), "model") for edge in hole), len(data)]
        for number in range(index, files, len(models)):
            copy = big / f"tenth{number * 10 // files}" / f"{number // len(models):04}"
            copy /= model.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with copy.open("wb") as file:
                for start, end in zip(edges[::2], edges[1::2], strict=True):
                    file.seek(start)
                    file.write(data[start:end])
                version = str(number).encode()
                file.write(PRODUCER_VERSION_TAG + bytes([len(version)]) + version)


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    peak_mb: float
    major_faults: int


def scan(zooscan: Path, *arguments: object) -> Cost:
    """GNU time measures the memory: a child of this process would be charged with what Python held at the fork."""
    command = ["/usr/bin/time", "-f", "%M %F", str(zooscan), "scan", *map(str, arguments)]
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode:
        sys.exit(f"{' '.join(command)} exited {done.returncode}:\n{done.stderr}")
    kibibytes, major_faults = map(int, done.stderr.splitlines()[-1].split())
    return Cost(seconds, kibibytes * 1024 / MB, major_faults)


def growth_in_time(zooscan: Path, zoo: Path, out: Path, runs: int) -> tuple[Cost, float]:
    """The best full scan, and how many times as long one takes as a scan of a tenth.

    Each full scan is set against scans of all ten tenths. So both sides read the same files, equally long after their
    last use; one tenth scanned again and again would have a warmer page cache than the whole can.
    """
    fulls, tenths = [], []
    for _ in range(runs):
        fulls.append(scan(zooscan, zoo, "--out", out))
        tenths += [scan(zooscan, tenth, "--out", out) for tenth in sorted(zoo.iterdir())]
    return min(fulls), fmean(cost.seconds for cost in fulls) / fmean(cost.seconds for cost in tenths)


def figures(zooscan: Path, folder: Path, runs: int) -> Iterator[tuple[str, bool]]:
    zoo, out, history = folder / "zoo", folder / "out", folder / "history.db"

    def best(*arguments: object) -> Cost:
        return min(scan(zooscan, *arguments, "--out", out) for _ in range(runs))

    first_night = scan(zooscan, zoo, "--out", out, "--history", history)  # it also warms the page cache
    stored = history.stat().st_size
    rescan = best(zoo, "--history", history)
    growth = (history.stat().st_size - stored) / runs / MB
    page = (out / "index.html").stat().st_size / MB
    full, scaling = growth_in_time(zooscan, zoo, out, runs)
    one, two = best(zoo / "tenth0", "--jobs", 1), best(zoo / "tenth0", "--jobs", 2)

    peak = max(cost.peak_mb for cost in (first_night, rescan, full))
    threads, saving = one.seconds / two.seconds, full.seconds / rescan.seconds
    whole = f"full scan {full.seconds:.2f} s with {full.major_faults} pages read from disk"
    yield f"{whole}, {scaling:.1f} times a tenth of the files (want at most 11)", scaling <= 11
    yield f"two threads are {threads:.2f} times as fast as one (want 1.7)", threads >= 1.7
    yield f"peak memory {full.peak_mb:.0f} MB, or {peak:.0f} MB with a history (want under 400)", peak < 400
    yield f"rescan {rescan.seconds:.2f} s, {saving:.1f} times as fast as the full scan (want 5)", saving >= 5
    yield f"history {stored / MB:.1f} MB, and {growth:.2f} MB for an unchanged night (want under 1)", growth < 1
    yield f"index.html {page:.1f} MB (want under 15)", page < 15


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("zooscan", type=Path)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=3, help="each time is the best of this many")
    parser.add_argument("--scratch", default="/dev/shm", help="where to make the big zoo; it must support sparse files")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=arguments.scratch) as folder:
        make_zoo(arguments.zoo, Path(folder) / "zoo", arguments.files)
        os.sync()
        results = list(figures(arguments.zooscan.resolve(), Path(folder), arguments.runs))
    for figure, met in results:
        print("ok  " if met else "MISS", figure)
    return 0 if all(met for _, met in results) else 1


if __name__ == "__main__":
    sys.exit(main())
