"""A reader of the HTML pages in headless Chromium, and the running of checks with one."""

import csv
import itertools
import shutil
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import BrowserContext, Locator, Page, Request, expect, sync_playwright

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
INDEX, TREND = "out/index.html", "trend/trend.html"
Row = dict[str, str]


class Reader:
    """A browser tab, with everything that went wrong in it. Files are named from `folder`."""

    def __init__(self, window: BrowserContext, folder: Path, binary: str) -> None:
        self.folder, self.binary = folder, binary
        self.faults: list[str] = []
        self.page = page = window.new_page()
        self.loads = itertools.count()
        page.set_default_timeout(15_000)
        page.on("console", lambda message: self.faults.append(f"console: {message.text}"))
        page.on("pageerror", lambda error: self.faults.append(f"error: {error}"))
        page.on("request", self.note_request)

    def note_request(self, request: Request) -> None:
        if not (request.is_navigation_request() and request.url.startswith(self.folder.as_uri())):
            self.faults.append(f"request: {request.url}")

    def open(self, name: str, file: str = INDEX, /, **query: str) -> Page:
        """Loads the file afresh, as a new number before the `#` makes the browser do."""
        self.page.goto(f"{(self.folder / file).as_uri()}?{next(self.loads)}#{name}?{urlencode(query)}")
        return self.page

    def expect_heading(self, heading: str) -> None:
        expect(self.page.get_by_role("heading", level=1)).to_have_text(heading)

    def follow(self, link: Locator, heading: str) -> None:
        link.click()
        self.expect_heading(heading)

    def link(self, name: str) -> Locator:
        return self.page.get_by_role("link", name=name).first

    def card(self, title: str) -> Locator:
        return self.page.locator("section.card").filter(has=self.page.get_by_role("heading", name=title, level=2))

    def text(self) -> str:
        return " ".join(self.page.locator("main").inner_text().split())

    def table(self, name: str) -> list[list[str]]:
        """The texts of a table's cells, row by row."""
        script = "table => [...table.tBodies[0].rows].map(row => [...row.cells].map(cell => cell.innerText))"
        rows = self.page.get_by_role("table", name=name, exact=True).evaluate(script)
        return [[" ".join(cell.split()) for cell in row] for row in rows]

    def names(self, table: str = "models") -> list[str]:
        return [row[0] for row in self.table(table)]

    def csv(self, name: str, **wanted: str) -> list[Row]:
        with (self.folder / "out" / name).open(newline="", encoding="utf-8") as file:
            # An apostrophe keeps a spreadsheet from taking a cell for a formula.
            rows = [{key: cell.removeprefix("'") for key, cell in row.items()} for row in csv.DictReader(file)]
        return [row for row in rows if wanted.items() <= row.items()]

    def refused(self, release: str) -> set[str]:
        return {row["path"] for row in self.csv("releases.csv", ort_version=release, loads="no")}


Check = Callable[[Reader], None]
CHECKS: list[Check] = []


def check(function: Check) -> Check:
    CHECKS.append(function)
    return function


def passes(test: Check, reader: Reader) -> bool:
    try:
        test(reader)
    except Exception:
        reader.faults.append(traceback.format_exc().partition("Aria snapshot")[0])
    reader.page.close()
    for fault in reader.faults:
        print(f"{test.__name__}: {fault}")
    return not reader.faults


def run(tests: list[Check], folder: Path, binary: str) -> int:
    """Gives each test a tab of its own, and returns the exit status."""
    chromium = shutil.which("chromium") or sys.exit("there is no chromium on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        window = browser.new_context(viewport={"width": 1280, "height": 900}, offline=True, has_touch=True)
        # The window would close with its last tab, and is slow to open.
        window.new_page()
        results = [passes(test, Reader(window, folder, binary)) for test in tests]
        browser.close()
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return int(not all(results))
