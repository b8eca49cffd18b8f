#!/usr/bin/env python3
"""The HTML pages, used in headless Chromium as a reader would use them.

What they show is held against the CSV files of the same run, so the packed data is checked from end to end.
"""

import argparse
import csv
import os
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path
from urllib.parse import urlencode

from onnx import TensorProto, helper, save
from playwright.sync_api import expect, sync_playwright

SAMPLE_ZOO = Path(__file__).resolve().parent.parent / "zoo"
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
MOST_SECONDS = 2
MOST_BYTES = 15_000_000
HOSTILE = "</script><img src=x onerror=alert(1)><!--\"'&amp;"
HOSTILE_FILE = "<img src=x onerror=alert(1)> #?&=+%41\"'é"
PROVIDERS = ["nnapi", "coreml-neuralnetwork", "coreml-mlprogram", "qnn", "webgpu", "xnnpack"]
# More than one page of the table.
COPIES = 110
CHECKS = []


def check(function):
    CHECKS.append(function)
    return function


def write_model(path, middle="Relu", name="x", domain=""):
    nodes = [
        helper.make_node("Tanh", [name], ["a"]),
        helper.make_node(middle, ["a"], ["b"], domain=domain),
        helper.make_node("Sigmoid", ["b"], ["y"]),
    ]
    ports = [[helper.make_tensor_value_info(port, TensorProto.FLOAT, [1, 4])] for port in (name, "y")]
    opsets = [helper.make_opsetid("", 17)] + ([helper.make_opsetid(domain, 1)] if domain else [])
    path.parent.mkdir(parents=True, exist_ok=True)
    save(helper.make_model(helper.make_graph(nodes, "g", *ports), opset_imports=opsets, producer_name=name), path)


def make_reports(binary, folder):
    """Three runs: models are added, and then one regresses, one breaks, one goes and one needs a new kernel."""
    zoo = folder / "zoo"

    def zooscan(*args):
        subprocess.run(
            [binary, *args, "--history", "zoo.db", "--out", "out"], cwd=folder, check=True, capture_output=True
        )

    def scan(label):
        zooscan("scan", "zoo", "--label", label, "--ort-version", "1.18,1.32", "--allow-failures")

    shutil.copytree(SAMPLE_ZOO, zoo)
    for name in ("camera", "gone", "broken"):
        write_model(zoo / f"app/{name}.onnx")
    scan("v1")
    for number in range(COPIES):
        write_model(zoo / f"wide/copy{number:03}.onnx")
    write_model(zoo / f"{HOSTILE_FILE}.onnx", middle=HOSTILE, name=HOSTILE, domain="custom")
    scan(HOSTILE)
    write_model(zoo / "app/camera.onnx", middle="Atan")
    (zoo / "app/gone.onnx").unlink()
    for name in ("app/broken.onnx", f"{HOSTILE_FILE} bad.onnx"):
        (zoo / name).write_text("not a model")
    scan("v3")
    zooscan("trend")


class Reader:
    """A browser tab, with everything that went wrong in it."""

    def __init__(self, browser, folder):
        self.folder, self.faults = folder, []
        self.page = page = browser.new_page(viewport={"width": 1280, "height": 900}, offline=True)
        page.set_default_timeout(15_000)
        page.on("console", lambda message: self.faults.append(f"console: {message.text}"))
        page.on("pageerror", lambda error: self.faults.append(f"error: {error}"))
        page.on("dialog", lambda dialog: (self.faults.append("a dialog opened"), dialog.dismiss()))
        page.on("request", self.note_request)

    def note_request(self, request):
        if not (request.is_navigation_request() and request.url.startswith(self.folder.as_uri())):
            self.faults.append(f"request: {request.url}")

    def open(self, view, file="index.html", **query):
        self.page.goto("about:blank")
        self.page.goto(f"{(self.folder / file).as_uri()}#{view}?{urlencode(query)}")
        return self.page

    def follow(self, link, heading):
        link.click()
        expect(self.page.get_by_role("heading", level=1)).to_have_text(heading)

    def table(self, name):
        """The texts of a table's cells, row by row."""
        script = "table => [...table.tBodies[0].rows].map(row => [...row.cells].map(cell => cell.innerText))"
        rows = self.page.get_by_role("table", name=name, exact=True).evaluate(script)
        return [[" ".join(cell.split()) for cell in row] for row in rows]

    def names(self, table="models"):
        return [row[0] for row in self.table(table)]

    def csv(self, name, **wanted):
        with (self.folder / name).open(newline="", encoding="utf-8") as file:
            return [row for row in csv.DictReader(file) if wanted.items() <= row.items()]


def standing(row, view=""):
    if row[f"{view}verdict"] == "UNKNOWN":
        return "UNKNOWN"
    return f"{row[f'{view}verdict']} {int(row[f'{view}supported_nodes']) * 100 // int(row[f'{view}nodes'])}%"


@check
def opens_with_the_answer(reader):
    page = reader.open("")
    expect(page.get_by_role("heading", level=1)).to_have_text(
        f"2 of {len(reader.csv('models.csv'))} models cannot be read"
    )
    titles = ["Unreadable models", "Since", "Verdicts per provider", "Top blockers"]
    expect(page.get_by_role("heading", level=2)).to_contain_text(titles)
    for shown, row in zip(
        reader.table("Verdicts per provider"), reader.csv("trend.csv", run="v3", ort_version="1.32"), strict=True
    ):
        assert shown[1:4] == [row["yes"], row["maybe"], row["no"]]
        profile = reader.csv("providers.csv", provider=row["provider"], ort_version="1.32")[0]
        assert shown[6] == profile["conditions_read_from"]
        assert (shown[7] == "compared") == (profile["compared_with_provider"] == "true")


@check
def blockers_lead_to_their_models(reader):
    page = reader.open("overview")
    page.get_by_label("Provider", exact=True).select_option("nnapi")
    rows = reader.csv("blockers.csv", provider="nnapi", ort_version="1.32", view="as is")[:8]
    shown = [[cause, models, nodes.replace(",", "")] for cause, _, models, nodes, _ in reader.table("Top blockers")]
    assert shown == [[row["cause"], row["models"], row["nodes"]] for row in rows] != []
    reader.follow(page.get_by_role("table", name="Top blockers").get_by_role("link").first, "Models")
    assert len(reader.names()) == int(rows[0]["models"])
    assert rows[0]["cause"] in page.get_by_text("Only models with the blocker").inner_text()


@check
def lists_the_changes(reader):
    page = reader.open("changes")
    changes = {(kind, model) for kind, model, _ in reader.table("changes")}
    camera = {(kind, "app/camera.onnx") for kind in ("verdict worse", "kernel gained", "changed")}
    broken = {("unreadable", "app/broken.onnx"), ("unreadable", f"{HOSTILE_FILE} bad.onnx")}
    assert changes == camera | broken | {("removed", "app/gone.onnx"), ("added", f"{HOSTILE_FILE} bad.onnx")}
    assert "NNAPI 1.32 YES → NO because the model changed" in " ".join(row[2] for row in reader.table("changes"))
    page.get_by_label("Kind").select_option("kernel gained")
    assert reader.table("changes") == [["kernel gained", "app/camera.onnx", "Atan 7-21"]]


@check
def verdicts_follow_the_release_and_the_view(reader):
    page = reader.open("models", search="/")
    for release, view, prefix in [("1.32", "as_is", ""), ("1.32", "if_fixed", "fixed_"), ("1.18", "as_is", "")]:
        page.get_by_label("Runtime").select_option(release)
        page.get_by_label("Input shapes").select_option(view)
        page.reload()
        rows = {(row["path"], row["provider"]): row for row in reader.csv("providers.csv", ort_version=release)}
        shown = [row for row in reader.table("models") if row[0] != "app/broken.onnx"]
        assert len(shown) == 99
        for path, _, _, _, *cells in shown:
            assert cells == [standing(rows[path, provider], prefix) for provider in PROVIDERS], path


@check
def searches_filters_and_pages(reader):
    page = reader.open("models")
    assert len(reader.names()) == 100
    page.get_by_role("button", name="more").click()
    assert reader.names() == [row["path"] for row in reader.csv("models.csv")]
    page.get_by_role("searchbox").fill("MOBILE vision")
    assert reader.names() == ["vision/mobilenet_v2.onnx", "vision/mobilenet_v3_small.onnx"]
    expect(page.get_by_role("status")).to_contain_text("2 of ")
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Verdict", exact=True).select_option("NO")
    page.get_by_label("On provider").select_option("nnapi")
    refused = reader.csv("providers.csv", provider="nnapi", ort_version="1.32", verdict="NO")
    assert reader.names() == [row["path"] for row in refused] != []
    reader.open("models", status="unreadable")
    assert reader.names() == [row["path"] for row in reader.csv("models.csv", status="error")]


@check
def sorts_by_number(reader):
    page = reader.open("models", search="vision")
    rows = [row for row in reader.csv("models.csv") if "vision" in row["path"]]
    header = page.get_by_role("columnheader", name="Nodes")
    for order, sign in [("descending", -1), ("ascending", 1)]:
        header.get_by_role("button").click()
        expect(header).to_have_attribute("aria-sort", order)
        assert reader.names() == [row["path"] for row in sorted(rows, key=lambda row: sign * int(row["nodes"]))]


@check
def a_model_has_a_link_of_its_own(reader):
    path = "text/bert.onnx"
    page = reader.open("models", search="bert")
    reader.follow(page.get_by_role("link", name=path, exact=True), path)
    assert page.url.endswith(f"#model?path={path}")
    page.reload()
    rows, [model] = reader.csv("providers.csv", path=path, ort_version="1.32"), reader.csv("models.csv", path=path)
    assert [row[1:] for row in reader.table("Verdicts")] == [[standing(row), standing(row, "fixed_")] for row in rows]
    assert reader.table("Blockers on NNAPI")[0][:2] == [rows[0]["top_blocker"], rows[0]["top_blocker_nodes"]]
    assert "; ".join(": ".join(row) for row in reader.table("Inputs")) == model["inputs"]
    page.get_by_role("button", name="more").last.click()
    assert sum(int(row[2]) for row in reader.table("Operators")) == int(model["nodes"])
    page.go_back()
    expect(page.get_by_role("searchbox")).to_have_value("bert")
    expect(
        reader.open("model", path="app/camera.onnx").get_by_text("2 of 3 nodes in 2 partitions (1, 1)").first
    ).to_be_visible()
    expect(reader.open("model", path="absent").get_by_role("heading", level=1)).to_have_text("No such model")


@check
def operators_lead_to_their_models(reader):
    page = reader.open("operators", search="atan")
    assert reader.table("operators") == [["Atan", "17", "1", "1", "app/camera.onnx"]]
    reader.follow(page.get_by_role("link", name="Atan"), "Models")
    assert reader.names() == ["app/camera.onnx"]


@check
def holds_the_config(reader):
    page = reader.open("config")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    assert download.value.path().read_bytes() == (reader.folder / "required_operators.config").read_bytes()


@check
def works_by_keyboard(reader):
    page = reader.open("overview")

    def tab_to(target):
        for _ in range(30):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                assert target.evaluate("element => getComputedStyle(element).outlineStyle") == "solid"
                return
        raise AssertionError(f"Tab does not reach {target}")

    tab_to(page.get_by_role("navigation").get_by_role("link", name="Models"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Models")).to_be_focused()
    page.keyboard.type("/text/")
    tab_to(page.get_by_role("button", name="Model", exact=True))
    page.keyboard.press("Space")
    page.keyboard.press("Enter")
    assert reader.names() == ["text/llama.onnx", "text/distilbert.onnx", "text/bert.onnx"]
    tab_to(page.get_by_role("link", name="text/llama.onnx"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="text/llama.onnx")).to_be_focused()

    reader.open("trends")
    chart = page.get_by_role("figure").filter(has_text="Unreadable models")
    tab_to(chart.get_by_role("img"))
    expect(chart.locator(".readout")).to_have_text("v3 2 models")
    page.keyboard.press("Home")
    expect(chart.locator(".readout")).to_have_text("v1 0 models")


@check
def trends_have_both_axes(reader):
    def tallies(**wanted):
        rows = reader.csv("trend.csv", provider="nnapi", **wanted)
        return [f"{row['yes']} / {row['maybe']} / {row['no']} {row['coverage'][:-3]}%" for row in reversed(rows)]

    for file in ("index.html", "trend.html"):
        page = reader.open("trends", file)
        expect(page.get_by_role("figure")).to_have_count(3 + len(PROVIDERS) + len(PROVIDERS) + 1)
        page.get_by_text("Runs as a table").click()
        page.get_by_text("Releases as a table").click()
        assert [row[6] for row in reader.table("Runs")] == tallies(ort_version="1.32")
        assert [row[2] for row in reader.table("Releases")] == tallies(run="v3")


@check
def a_models_history_can_be_looked_up(reader):
    page = reader.open("models", "trend.html", event="removed")
    assert reader.names() == ["app/gone.onnx"]
    reader.open("models", "trend.html", search="camera")
    reader.follow(page.get_by_role("link", name="app/camera.onnx"), "app/camera.onnx")
    steps = [["v3", "changed", "1.32", "3", "NO 66%"], ["v1", "present", "1.32", "3", "YES 100%"]]
    assert [row[:5] for row in reader.table("History")] == steps


@check
def names_stay_text(reader):
    path, bad = f"{HOSTILE_FILE}.onnx", f"{HOSTILE_FILE} bad.onnx"
    page = reader.open("overview")
    reader.follow(page.get_by_role("link", name=bad).first, bad)
    reader.open("models", search="<img")
    reader.follow(page.get_by_role("link", name=path), path)
    assert reader.names("Inputs") == [HOSTILE]
    assert f"custom:{HOSTILE}" in reader.names("Operators")
    views = [
        ("index.html", view) for view in ("overview", "changes", "trends", "models", "model", "operators", "config")
    ]
    for file, view in [*views, ("trend.html", "trends"), ("trend.html", "models"), ("trend.html", "model")]:
        reader.open(view, file, path=path)
        assert "<img src=x onerror=alert(1)>" in page.locator("main").text_content(), view
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)


@check
def has_both_themes_and_fits_a_phone(reader):
    def is_dark():
        return page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/g).every(part => part < 60)")

    page = reader.open("overview")
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_label("Theme").select_option("light")
    assert not is_dark()
    page.set_viewport_size({"width": 375, "height": 700})
    for view in ("overview", "changes", "trends", "models", "model", "operators", "config"):
        reader.open(view, path="text/bert.onnx")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375, view


def time_report(reader, file):
    """Each view is opened afresh, so its time includes loading the page. It ends when the browser has painted."""
    assert (size := (reader.folder / file).stat().st_size) < MOST_BYTES, f"{size} bytes"
    print(f"{size / 1e6:.2f} MB")
    path = reader.open("models", file).locator("#view a.name").first.inner_text()
    views = {"overview": {}, "trends": {}, "model": {"path": path}, "operators": {}, "config": {}}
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


def passes(test, browser, folder):
    reader = Reader(browser, folder)
    try:
        test(reader)
    except Exception:
        reader.faults.append(traceback.format_exc())
    reader.page.close()
    for fault in reader.faults:
        print(f"{test.__name__}: {fault}")
    return not reader.faults


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    subject = parser.add_mutually_exclusive_group(required=True)
    subject.add_argument("zooscan", nargs="?", type=os.path.abspath)
    subject.add_argument("--time", type=Path, metavar="INDEX.html", help="only measure this report against its limits")
    arguments = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("there is no chromium on PATH")
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        if arguments.time:
            folder, tests = arguments.time.resolve().parent, [lambda reader: time_report(reader, arguments.time.name)]
        else:
            folder, tests = Path(scratch) / "out", CHECKS
            make_reports(arguments.zooscan, Path(scratch))
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        results = [passes(test, browser, folder) for test in tests]
        browser.close()
    print(f"{sum(results)} passed, {results.count(False)} failed")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
