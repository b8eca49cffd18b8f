#!/usr/bin/env python3
"""Sets the work that zooscan counts in each node of a zoo beside the time that the runtime took for it.

The samples of these models replace any earlier ones in tools/work_samples.csv.xz, from which generate_rates.py fits the
kernels' rates. The times are those that tests/parity/node_times.py has recorded for the zoo.

Without arguments, it fits the rates once for each folder of models, leaving that folder out, and prints how much of
those models' time the rates then put on the wrong kind of kernel.
"""

import argparse
import csv
import json
import lzma
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from generate_rates import LEAST_MICROSECONDS, SAMPLES, Samples

COLUMNS = ["model", "kernel", "runs", "elements", "macs", "microseconds"]
WORK = COLUMNS[2:5]


def paired(nodes: list[Any], times: list[Any]) -> Iterator[tuple[list[Any], int]]:
    """The costs of some nodes, with their time. Those that the runtime names otherwise are summed by operator."""
    named = {(node["name"], node["op_type"]): node for node in nodes if node["name"]}
    left: dict[str, int] = defaultdict(int)
    for name, operator, time in times:
        if node := named.pop((name, operator), None):
            yield [node["cost"]], time
        elif "InsertedPrecisionFreeCast" not in name:
            left[operator] += time
    others = [node for node in nodes if not node["name"]] + list(named.values())
    for operator, time in left.items():
        yield [node["cost"] for node in others if node["op_type"] == operator], time


def samples_of(binary: Path, zoo: Path, entry: dict[str, str], times: list[Any]) -> list[list[object]]:
    shapes = [
        f"--input-shape={name}={','.join(map(str, to))}" for name, to in json.loads(entry["input_shapes"]).items()
    ]
    shown = subprocess.run([binary, "inspect", zoo / entry["path"], "--json", *shapes], capture_output=True, check=True)
    alike: dict[tuple[Any, ...], list[list[int]]] = defaultdict(list)
    for costs, time in paired(json.loads(shown.stdout)["nodes"], times):
        work = [sum(cost[key] for cost in costs) for key in WORK]
        if len({cost["kernel"] for cost in costs}) == 1 and work[0]:
            alike[costs[0]["kernel"], *work].append([*work, time])
    return [[entry["path"], key[0], *map(sum, zip(*rows))] for key, rows in sorted(alike.items())]


def record(binary: Path, zoo: Path, recorded: Path) -> None:
    times = json.loads(lzma.decompress(recorded.read_bytes()))
    with open(zoo / "manifest.csv", newline="") as file:
        entries = {entry["path"]: entry for entry in csv.DictReader(file) if entry["path"] in times}
    with lzma.open(SAMPLES, "rt", newline="") as kept:
        rows: list[Any] = [row for row in list(csv.reader(kept))[1:] if row[0] not in entries]
    for path, entry in entries.items():
        rows += samples_of(binary, zoo, entry, times[path])
    with lzma.open(SAMPLES, "wt", newline="") as out:
        csv.writer(out).writerows([COLUMNS, *sorted(rows, key=lambda row: row[0])])


def cross_validate() -> None:
    samples = Samples.read()
    folder = np.array([path.split("/")[0] for path in samples.models])[samples.model]
    # A row with no elements is a view's.
    kernel = (samples.work[:, 1:].argmax(axis=1) // 2 + 1) * samples.work[:, 1:].any(axis=1)
    totals = samples.by_model(samples.nanoseconds)
    for name in np.unique(folder):
        estimate = samples.work @ samples.fit(folder != name)
        excess = estimate / samples.by_model(estimate) - samples.nanoseconds / totals
        models = np.unique(samples.model[(folder == name) & (totals >= 1e3 * LEAST_MICROSECONDS)])
        own = (samples.model == model for model in models)
        if wrong := [50 * np.abs(np.bincount(kernel[rows], excess[rows])).sum() for rows in own]:
            print(f"{name}: {len(wrong)} models, median {np.median(wrong):.1f} points, worst {max(wrong):.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in ("zooscan", "zoo", "times"):
        parser.add_argument(name, type=Path, nargs="?")
    args = parser.parse_args()
    if args.times:
        record(args.zooscan.resolve(), args.zoo, args.times)
    elif args.zooscan:
        parser.error("give all three arguments, or none")
    else:
        cross_validate()


if __name__ == "__main__":
    main()
