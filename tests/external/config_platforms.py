#!/usr/bin/env python3
"""Configs and type checks hold on x86-64 and on 64-bit Arm, whose real runtime runs under qemu, for generated graphs.

The default is a quick part. `--graphs 720 --zoo DIR` is the whole, and keeps the runtime's answers for the next time.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from support import generated_zoo

RELEASES_SCRIPT = Path(__file__).resolve().parents[1] / "parity/releases.py"
GRAPHS, RELEASES = 48, ["1.18", "1.32", "1.32-arm"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("zooscan")
    parser.add_argument("--graphs", type=int, default=GRAPHS)
    parser.add_argument("--releases", nargs="+", default=RELEASES)
    parser.add_argument("--zoo", type=Path, help="where to keep the graphs and the runtime's answers")
    args = parser.parse_args()
    pins = ["--pins=generated"] if (args.graphs, args.releases) == (GRAPHS, RELEASES) else []

    with tempfile.TemporaryDirectory() as scratch:
        zoo = (args.zoo or Path(scratch)) / f"{args.graphs}-graphs"
        generated_zoo.write(zoo, args.graphs)
        passed = [
            subprocess.run(
                [sys.executable, RELEASES_SCRIPT, check, args.zooscan, zoo, *args.releases, *pins]
            ).returncode
            == 0
            for check in ("sufficient", "types")
        ]
    print(f"{sum(passed)} passed, {len(passed) - sum(passed)} failed")
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
