"""Wall time of zooscan beside the Python tools that it replaces, on a warm page cache."""

import contextlib
import logging
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import onnx
import upstream
from onnxruntime.tools.mobile_helpers.usability_checker import analyze_model
from product import Product

# The medians on `real`, less the third by which a shared machine drifts within one run of this check.
CENSUS_RATIO, SCAN_RATIO = 140, 250


def seconds(job: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def check(product: Product, zoo: Path) -> tuple[bool, str]:
    """The Python side runs in this process, so its start-up is not counted; zooscan's is."""
    models = sorted(zoo.rglob("*.onnx"))
    quiet = logging.Logger("quiet", logging.CRITICAL)

    def python_checker() -> None:
        for model in models:
            with contextlib.suppress(Exception):  # it raises on some valid models; the time until then counts
                analyze_model(model, logger=quiet)

    def scan() -> None:
        with tempfile.TemporaryDirectory() as out:
            product.run("scan", zoo, "--out", out)

    their_census = seconds(lambda: [upstream.written_operators(onnx.load(model)) for model in models], 3)
    our_census = seconds(lambda: product.config(zoo, "--level", "written"), 9)
    their_scan = their_census + seconds(python_checker, 1)
    our_scan = seconds(scan, 9)
    census, full = their_census / our_census, their_scan / our_scan
    return census >= CENSUS_RATIO and full >= SCAN_RATIO, (
        f"census {census:.0f}x ({our_census * 1e3:.0f} ms against {their_census:.1f} s, want {CENSUS_RATIO}x); "
        f"scan {full:.0f}x ({our_scan * 1e3:.0f} ms against {their_scan:.1f} s, want {SCAN_RATIO}x)"
    )
