"""Holds placements against what the real NNAPI, CoreML and XNNPACK providers of release 1.24 did.

zoo/placements-1.24/ZOO.json.xz has, by model and provider, the nodes, the nodes taken and the partitions, or null where
making the session failed. XNNPACK's partitions are not counted. No wheel for Linux has these providers: the answers come
from a build of 1.24.0 for x86-64 with them, at the BASIC level, with NNAPI at feature level 31 and CoreML at version 7.
"""

import csv
import json
import lzma
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import pins
from product import Product

RECORDED = Path(__file__).with_name("zoo") / "placements-1.24"
FAILURES = "failures foreseen"


def scanned(product: Product, zoo: Path) -> dict[tuple[str, str], dict[str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        # Some of the models are unreadable on purpose, so the exit status says nothing.
        subprocess.run([product.binary, "scan", zoo, "--out", folder, "--ort-version", "1.24"], capture_output=True)
        with open(Path(folder) / "providers.csv", newline="", encoding="utf-8-sig") as file:
            return {(row["path"], row["provider"]): row for row in csv.DictReader(file)}


def agrees(row: dict[str, str], real: list[int | None] | None) -> bool:
    if real is None or row["failure"]:
        return real is None and bool(row["failure"])
    got = (row["nodes"], row["supported_nodes"], row["partitions"])
    return all(want is None or str(want) == figure for want, figure in zip(real, got))


def check(product: Product, zoo: Path) -> tuple[bool, str]:
    rows, findings = scanned(product, zoo), []
    right: Counter[str] = Counter()
    total: Counter[str] = Counter()
    for path, answers in json.loads(lzma.decompress((RECORDED / f"{zoo.name}.json.xz").read_bytes())).items():
        for provider, real in answers.items():
            group = FAILURES if real is None else provider
            total[group] += 1
            if (path, provider) in rows and agrees(rows[path, provider], real):
                right[group] += 1
            else:
                findings.append(f"{path} {provider}")
    figures = ", ".join(f"{group} {right[group]} of {count}" for group, count in sorted(total.items()))
    return pins.hold(f"placed-{zoo.name}", findings), f"as the real provider: {figures}"
