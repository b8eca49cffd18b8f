"""A provider's share of the work, against its share of the time in the runtime's own profile.

The times are recorded ones: the zoo's own node-times.json.xz if it has one, and else the file beside this one.
"""

import csv
import json
import lzma
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

from product import Product

TIMES = "node-times.json.xz"
POINTS, CLOSE, LEAST_MICROSECONDS = 10, 0.98, 500


def measured_percent(times: list[Any], nodes: list[Any]) -> float:
    """A node that the runtime names otherwise counts like the others of its operator."""
    is_taken = {(node["name"], node["op_type"]): not node["fallback"] for node in nodes}
    by_operator: dict[str, list[bool]] = defaultdict(list)
    for node in nodes:
        by_operator[node["op_type"]].append(not node["fallback"])
    share = {operator: mean(taken) for operator, taken in by_operator.items()}
    known = [row for row in times if row[1] in share and "InsertedPrecisionFreeCast" not in row[0]]
    taken = sum(time * is_taken.get((name, operator), share[operator]) for name, operator, time in known)
    return float(100 * taken / sum(time for _, _, time in known))


def check(product: Product, zoo: Path) -> tuple[bool, str]:
    kept = zoo / TIMES if (zoo / TIMES).exists() else Path(__file__).with_name(TIMES)
    with open(zoo / "manifest.csv", newline="") as file:
        sizes = {entry["path"]: json.loads(entry["input_shapes"]) for entry in csv.DictReader(file)}
    close, close_by_nodes = [], []
    for path, times in json.loads(lzma.decompress(kept.read_bytes())).items():
        if sum(time for _, _, time in times) < LEAST_MICROSECONDS:
            continue
        flags = [f"--input-shape={name}={','.join(map(str, shape))}" for name, shape in sizes[path].items()]
        for judged in json.loads(product.run("usability", zoo / path, "--json", *flags))["providers"]:
            nodes = product.inspect(zoo / path, "--provider", judged["provider"], shapes=sizes[path])["nodes"]
            want, said = measured_percent(times, nodes), judged["as_is"]
            close_by_nodes.append(abs(100 * said["supported_nodes"] / said["nodes"] - want) <= POINTS)
            close.append(abs(said["work_percent"] - want) <= POINTS)
            if not close[-1]:
                print(f"{path}: {judged['provider']} takes {want:.0f}% of the time, not {said['work_percent']}%")
    return bool(close) and sum(close) >= CLOSE * len(close), (
        f"{sum(close)} of {len(close)} shares of work are within {POINTS} points of the measured share of time "
        f"(want {CLOSE:.0%}); shares of nodes: {sum(close_by_nodes)}"
    )
