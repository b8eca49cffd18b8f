#!/usr/bin/env python3
"""`loads` agrees with the wheels: on the cases of each release's own faults, on mutated conformance models, and on
generated graphs, which are sound but provoke the optimizers.

The default is a quick part. `--mutants 8000 --graphs 2000 --seed N --releases 1.18 1.24 1.32 --misses` looks further.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx
from support import generated_zoo, graph_patterns, load_cases, mutations, release_patterns

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "tools"))
import wheels

ANSWERS = Path(__file__).with_name("support") / "load_answers.py"
LEVELS = {"none": "DISABLE_ALL", "basic": "ENABLE_BASIC", "extended": "ENABLE_EXTENDED", "all": "ENABLE_ALL"}
EVERY_RELEASE = [f"1.{minor}" for minor in wheels.VERSIONS if minor >= 17]
# The cases are loaded with each of these lists of releases, at its level.
CASE_TRIALS = [
    ("all", EVERY_RELEASE),
    ("all", ["1.24-arm"]),
    *((level, ["1.17", "1.20", "1.24"]) for level in list(LEVELS)[:3]),
]
MUTANTS, RELEASES, REFUSALS_FOUND = 1500, ["1.18", "1.24", "1.32"], 0.92
GRAPHS, GRAPH_REFUSALS_FOUND = 300, 0.9


def said(zooscan: str, zoo: Path, releases: list[str], level: str) -> dict[tuple[str, str], dict[str, str]]:
    """The rows of releases.csv. The releases are all for one architecture."""
    flags = ["--ort-version", ",".join(release.removesuffix("-arm") for release in releases), "--level", level]
    flags += ["--target-platform", "arm" if releases[0].endswith("-arm") else "amd64", "--provider", "nnapi"]
    with tempfile.TemporaryDirectory() as out:
        subprocess.run([zooscan, "scan", zoo, "--out", out, *flags], capture_output=True)
        with open(Path(out, "releases.csv"), newline="", encoding="utf-8-sig") as file:
            return {(row["ort_version"], row["path"]): row for row in csv.DictReader(file)}


def agrees(zooscan: str, zoo: Path, releases: list[str], level: str, wanted: float, shows_misses: bool) -> bool:
    """Whether there is no false alarm, and the wanted share of the refusals is found."""
    rows, results = said(zooscan, zoo, releases, level), []
    for release in releases:
        number, _, arm = release.partition("-")
        refusals = json.loads(wheels.run(int(number.split(".")[1]), [ANSWERS, zoo, LEVELS[level]], bool(arm)))
        answers = {path: rows.get((number, path), {"loads": "", "cause": "it is unreadable"}) for path in refusals}
        alarms = [path for path, text in refusals.items() if not text and answers[path]["loads"] != "yes"]
        missed = [path for path, text in refusals.items() if text and answers[path]["loads"] == "yes"]
        refused = sum(map(bool, refusals.values()))
        for path in alarms:
            print(f"{path} loads, but: {answers[path]['cause']}")
        for path in missed if shows_misses else []:
            print(f"{path} is refused: {refusals[path]}")
        figures = f"{len(alarms)} false alarms on {len(refusals) - refused}; {refused - len(missed)} of {refused} refusals found"
        print(f"{zoo.name}, {release}, level {level}: {figures}")
        results.append(not alarms and 0 < refused < len(refusals) and refused - len(missed) >= wanted * refused)
    return all(results)


def write_graphs(folder: Path, count: int, seed: int) -> None:
    """That many of each family."""
    for index in range(seed * 100_000, seed * 100_000 + count):
        families = {
            "layers": next(filter(generated_zoo.is_valid, generated_zoo.candidates(index))),
            "common": graph_patterns.random_model(index),
            "changing": release_patterns.random_model(index),
        }
        for family, model in families.items():
            onnx.save(model, folder / f"{family}-{index}.onnx")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zooscan")
    parser.add_argument("--mutants", type=int, default=MUTANTS)
    parser.add_argument("--graphs", type=int, default=GRAPHS, help="how many of each of three families")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--releases", nargs="+", default=RELEASES)
    parser.add_argument("--misses", action="store_true", help="list the models whose refusal is not found")
    args = parser.parse_args()
    conformance = sorted(Path(os.environ["ZOOSCAN_ZOO"], "conformance").glob("*.onnx"))

    with tempfile.TemporaryDirectory() as scratch:
        cases, mutants, graphs = (Path(scratch, name) for name in ("cases", "mutants", "graphs"))
        for folder in (cases, mutants, graphs):
            folder.mkdir()
        write_graphs(graphs, args.graphs, args.seed)
        load_cases.write(cases)
        mutations.write(
            mutants, [path for path in conformance if path.stat().st_size < 30_000], args.mutants, args.seed
        )
        passed = [agrees(args.zooscan, cases, releases, level, 1, True) for level, releases in CASE_TRIALS]
        passed.append(agrees(args.zooscan, mutants, args.releases, "all", REFUSALS_FOUND, args.misses))
        passed.append(agrees(args.zooscan, graphs, args.releases, "all", GRAPH_REFUSALS_FOUND, args.misses))
    print(f"{sum(passed)} passed, {len(passed) - sum(passed)} failed")
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
