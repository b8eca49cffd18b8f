#!/usr/bin/env python3
"""The HTML pages, used in headless Chromium as a reader would use them. The checks are in `report_checks/`.

What the pages show is held against the CSV files of the same run, so the packed data is checked from end to end.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect
from report_checks import decisions, moving, tables, trends  # noqa: F401  Importing a module registers its checks.
from support.report_reader import CHECKS, Reader, run
from support.report_zoo import make_nights, make_upgrade

MOST_SECONDS = 2
MOST_BYTES = 15_000_000


def time_report(reader: Reader, file: str) -> None:
    """Each view is opened afresh, so its time includes loading the page. It ends when the browser has painted."""
    assert (size := (reader.folder / file).stat().st_size) < MOST_BYTES, f"{size} bytes"
    print(f"{size / 1e6:.2f} MB")
    path = reader.open("models", file).locator("#view a.name").first.inner_text()
    plain = ("overview", "changes", "loading", "trends", "releases", "operators", "config")
    views: dict[str, dict[str, str]] = {view: {} for view in plain} | {"model": {"path": path}}
    views["models"] = {"search": "o", "sort": "Model", "order": "descending", "verdict": "NO"}
    times = {}
    for view, query in views.items():
        start = time.perf_counter()
        page = reader.open(view, file, **query)
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        times[view] = time.perf_counter() - start
        expect(page.get_by_role("heading", level=1)).to_be_visible()
        print(f"{view}: {times[view]:.2f} s")
    assert max(times.values()) < MOST_SECONDS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("zooscan", nargs="?", type=os.path.abspath)
    subject.add_argument("--time", type=Path, metavar="INDEX.html", help="only measure this report against its limits")
    parser.add_argument("--only", nargs="+", choices=[test.__name__ for test in CHECKS], metavar="CHECK")
    arguments = parser.parse_args()
    if arguments.time:
        return run([lambda reader: time_report(reader, arguments.time.name)], arguments.time.resolve().parent, "")
    with tempfile.TemporaryDirectory() as scratch:
        make_nights(arguments.zooscan, Path(scratch))
        make_upgrade(arguments.zooscan, Path(scratch))
        tests = [test for test in CHECKS if not arguments.only or test.__name__ in arguments.only]
        return run(tests, Path(scratch), arguments.zooscan)


if __name__ == "__main__":
    sys.exit(main())
