#!/usr/bin/env python3
"""Holds zooscan's BASIC optimisation against each release of the real runtime, on seeded random graphs.

Each seed gives two graphs: one of the patterns that every release knows, and one of those that only some know.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import onnx
from support import graph_patterns, release_patterns

sys.path[:0] = ["tests/parity", "tools"]
import pins  # noqa: E402
import wheels  # noqa: E402

FAMILIES = {"common": graph_patterns.random_model, "changing": release_patterns.random_model}
OPTIMIZE = Path(__file__).with_name("support") / "optimized_graphs.py"
RELEASES = [minor for minor in wheels.VERSIONS if minor >= 17]
SEEDS_OF_NEWEST, SEEDS_OF_OTHERS = range(1, 601), range(1, 121)
# A release refuses newer opsets, and its own rewrites break a few valid graphs. The numbers for the default seeds are
# pinned; with other seeds, more than this share would mean a faulty generator.
MOST_REFUSED = 0.5


def nodes_of(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def difference(zooscan: str, path: Path, minor: int, expected: onnx.GraphProto) -> str:
    """Empty if zooscan finds the same operators, and warns of nothing."""
    command = [zooscan, "inspect", "--json", f"--ort-version=1.{minor}", str(path)]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    # The graphs are compared at BASIC, and `inspect` also warns of a fault in a later optimizer.
    if run.returncode or any("from level extended on" not in line for line in run.stderr.splitlines()):
        return run.stderr.strip() or f"exit status {run.returncode}"
    # The runtime holds Constant nodes as initializers, but saves a subgraph that it never changed as it was written.
    want = Counter(node.op_type for node in nodes_of(expected) if node.op_type != "Constant")
    got = Counter(node["op_type"] for node in json.loads(run.stdout)["nodes"])
    return "" if want == got else f"lacks {dict(want - got)}, has extra {dict(got - want)}"


def compare(zooscan: str, minor: int, graphs: Path, show: int) -> tuple[int, int]:
    """How many of the graphs the release loads, and how many of those differ."""
    failures = []
    with tempfile.TemporaryDirectory() as out:
        wheels.run(minor, ["-B", OPTIMIZE, graphs, out])
        expected = {saved.name: onnx.load(saved).graph for saved in sorted(Path(out).glob("*.onnx"))}
    for name, graph in expected.items():
        if cause := difference(zooscan, graphs / name, minor, graph):
            print(f"1.{minor}, {name}: {cause}")
            failures.append((name, onnx.load(graphs / name).graph))
    for name, written in sorted(failures, key=lambda failure: len(failure[1].node))[:show]:
        print(f"{name}:", onnx.printer.to_text(written), "optimised:", onnx.printer.to_text(expected[name]))
    return len(expected), len(failures)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zooscan")
    parser.add_argument("--releases", nargs="+", choices=[f"1.{minor}" for minor in RELEASES], metavar="RELEASE")
    parser.add_argument("--seeds", nargs=2, type=int, metavar=("FIRST", "LAST"))
    parser.add_argument("--show", type=int, default=1, metavar="N", help="print the N smallest graphs that differ")
    args = parser.parse_args()

    passed, failed, refusals = 0, 0, []
    with tempfile.TemporaryDirectory() as scratch:
        for minor in [int(release[2:]) for release in args.releases] if args.releases else RELEASES:
            usual = SEEDS_OF_NEWEST if minor == RELEASES[-1] else SEEDS_OF_OTHERS
            seeds = range(args.seeds[0], args.seeds[1] + 1) if args.seeds else usual
            if not (graphs := Path(scratch, str(len(seeds)))).exists():
                graphs.mkdir()
                for family, random_model in FAMILIES.items():
                    for seed in seeds:
                        onnx.save(random_model(seed), graphs / f"{family}-{seed}.onnx")
            total, (loaded, differing) = len(seeds) * len(FAMILIES), compare(args.zooscan, minor, graphs, args.show)
            refusals.append(f"1.{minor} refuses {total - loaded} of {total} graphs")
            passed, failed = passed + loaded - differing, failed + differing + (total - loaded > MOST_REFUSED * total)
    print(*refusals, sep="\n")
    failed += not (args.seeds or args.releases or pins.hold("optimize_differential", refusals))
    print(f"{passed} passed, {failed} failed")
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
