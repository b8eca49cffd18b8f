#!/usr/bin/env python3
"""Hold a zooscan binary against ONNX Runtime and its Python tools.

Usage: parity.py CHECK ZOOSCAN ZOO
Prints each difference, then the figure; exits 0 when the figure meets its target.

  CHECK                                              ZOO (from zoo/make_zoo.py)
  written sufficient shapes optimize partitioner     real/, or any folder with a like manifest.csv
  verdicts providers extract fix speed work
  conformance                                        conformance/
  ort-format                                         ort/
  placed                                             real/, conformance/ or faults/
  faults                                             the folder that holds cases/ and faults/
"""

import sys
from pathlib import Path

import configs
import fixes
import graphs
import known_faults
import placed
import placements
import speed
import work
from product import Product

CHECKS = {
    "written": configs.written,
    "sufficient": configs.sufficient,
    "ort-format": configs.ort_format,
    "shapes": graphs.shapes,
    "conformance": graphs.conformance,
    "optimize": graphs.optimize,
    "partitioner": graphs.partitioner,
    "verdicts": graphs.verdicts,
    "providers": placements.check,
    "placed": placed.check,
    "extract": graphs.extract,
    "fix": fixes.check,
    "faults": known_faults.check,
    "speed": speed.check,
    "work": work.check,
}

if __name__ == "__main__":
    if len(sys.argv) != 4 or sys.argv[1] not in CHECKS:
        sys.exit(__doc__)
    met, figure = CHECKS[sys.argv[1]](Product(Path(sys.argv[2]).resolve()), Path(sys.argv[3]).resolve())
    print(f"{sys.argv[1]}: {figure}")
    sys.exit(0 if met else 1)
