"""The first screen, the commands to copy, and the pictures: what fails, what changed, and what to do next."""

import os
import subprocess
from pathlib import Path

from onnx import parser, save
from playwright.sync_api import Locator, expect
from support.report_reader import Reader, check
from support.report_zoo import HOSTILE, PARTITIONS, SHELL_FILE, zooscan

REFERENCE_BUILD = "for the reference build, on x86-64"
APP = "out/my phone/index.html"
# Release 1.17 fuses this layer norm with its Cast above the basic level, and then fails.
CAST_LAYER_NORM = """<ir_version: 8, opset_import: ["": 13]>
g (float16[2,4] x) => (float[2,4] y) <float two = {2}, float e = {0.001}, float[4] w = {1, 2, 3, 4}> {
    f = Cast<to=1>(x) m = ReduceMean<axes=[-1]>(f) d = Sub(f, m) p = Pow(d, two) v = ReduceMean<axes=[-1]>(p)
    a = Add(v, e) s = Sqrt(a) n = Div(d, s) k = Mul(n, w) y = Add(k, w)
}"""


def copied(reader: Reader, within: Locator) -> str:
    """What the first Copy button puts on the clipboard, found by pasting it."""
    within.get_by_role("button", name="Copy").first.click()
    expect(within.get_by_role("button", name="Copied")).to_be_visible()
    search = reader.open("models").get_by_role("searchbox")
    search.press("ControlOrMeta+v")
    return search.input_value()


def run_in_zoo(reader: Reader, command: str) -> Path:
    """Runs a `fix` command as a user would, and returns the model that it wrote."""
    path = f"{Path(reader.binary).parent}{os.pathsep}{os.environ['PATH']}"
    zoo = reader.folder / "zoo"
    subprocess.run(command, shell=True, cwd=zoo, env={"PATH": path}, check=True, stdout=subprocess.DEVNULL)
    assert not (zoo / "ran").exists()
    return (zoo / "fixed.onnx").replace(reader.folder / "fixed.onnx")


@check
def opens_with_the_decisions(reader: Reader) -> None:
    page = reader.open("")
    reader.expect_heading("3 of 3 gates failed")
    titles = ["What fails", f"What changed since {HOSTILE}", "What to do next"]
    expect(page.get_by_role("heading", level=2)).to_contain_text([*titles, "Verdicts", "Apps", "Top blockers"])
    expect(page.get_by_role("button", name="Copy").first).to_be_in_viewport()
    failing = {row["path"] for row in reader.csv("providers.csv", ort_version="1.32") if row["failure"]}
    problems = [
        *["Gate failed"] * 3,
        f"2 of {len(reader.csv('models.csv'))} models cannot be read",
        f"{len(reader.refused('1.18'))} models load on 1.32 but not on 1.18",
        f"A provider fails on {len(failing)} model",
        "The app my phone has faults",
    ]
    expect(page.locator(".problems:visible > li > a")).to_contain_text(problems)
    assert copied(reader, reader.card("What to do next")) == "zooscan run ./night.toml --accept"
    reader.open("")
    reader.follow(reader.link("A provider fails"), "Models")
    assert set(reader.names()) == failing
    reader.open("")
    reader.follow(reader.link("Gate failed"), "Gates")
    assert any(row[2].startswith("app/camera.onnx on nnapi 1.32: YES -> NO") for row in reader.table("findings"))


@check
def the_overview_follows_the_release(reader: Reader) -> None:
    for release in ("1.32", "1.18"):
        page = reader.open("overview", release=release)
        suited = {row["path"] for row in reader.csv("providers.csv", ort_version=release, verdict="YES")}
        loading = [
            row for row in reader.csv("releases.csv", ort_version=release) if row["loads"] in ("yes", "needs_weights")
        ]
        expect(reader.link("YES on some provider").locator("b")).to_have_text(str(len(suited)))
        expect(page.locator(".tiles:visible b").nth(1)).to_have_text(str(len(loading)))
        expect(page.locator(".tiles:visible")).to_contain_text(REFERENCE_BUILD)
        totals = reader.csv("trend.csv", run="v3", ort_version=release)
        for shown, row in zip(reader.table("Verdicts per provider"), totals, strict=True):
            if row["unknown"] != "0":
                assert shown[1] == "UNKNOWN no facts for this release"
                continue
            assert shown[1:4] == [row["yes"], row["maybe"], row["no"]]
            assert shown[5:7] == [f"{int(float(row[share]))}%" for share in ("work_percent", "coverage")]
            profile = reader.csv("providers.csv", provider=row["provider"], ort_version=release)[0]
            assert shown[7] in (["compared"] if profile["compared_with_provider"] == "true" else ["read", "estimated"])
            assert shown[8] == profile["conditions_read_from"]
    expect(reader.card("What fails")).to_contain_text(f"{len(reader.refused('1.18'))} models do not load on 1.18")


@check
def a_copied_command_does_what_the_page_says(reader: Reader) -> None:
    reader.open("model", path=SHELL_FILE)
    expect(reader.card("NNAPI").locator(".step")).to_contain_text("Fix the shapes: YES")
    fixed = run_in_zoo(reader, copied(reader, reader.card("NNAPI")))
    zooscan(reader.binary, reader.folder, "scan", fixed.name, "--out", "out/fixed")
    assert reader.csv("fixed/providers.csv", provider="nnapi")[0]["verdict"] == "YES"

    reader.open("overview", APP)
    step = reader.card("What to do next").get_by_role("listitem").filter(has_text="Make app/recent.onnx load")
    fixed = run_in_zoo(reader, copied(reader, step))
    zooscan(reader.binary, reader.folder, "scan", fixed.name, "--out", "out/fixed", "--ort-version", "1.18")
    assert reader.csv("fixed/releases.csv")[0]["loads"] == "yes"


@check
def a_fault_above_the_basic_level_gets_the_step_of_the_terminal(reader: Reader) -> None:
    save(parser.parse_model(CAST_LAYER_NORM), reader.folder / "norm.onnx")
    asked, step = ["norm.onnx", "--ort-version", "1.17"], "Make the session at the basic level of optimisation."
    assert f"Next step: {step}" in zooscan(reader.binary, reader.folder, "usability", *asked)
    zooscan(reader.binary, reader.folder, "scan", *asked, "--out", "out/norm")
    reader.open("overview", "out/norm/index.html")
    expect(reader.card("What to do next")).to_contain_text(step)


@check
def a_fault_above_the_basic_level_stops_a_model_from_loading(reader: Reader) -> None:
    save(parser.parse_model(CAST_LAYER_NORM), reader.folder / "norm.onnx")
    zooscan(reader.binary, reader.folder, "scan", "norm.onnx", "--ort-version", "1.17,1.32", "--out", "out/norms")
    assert [row["loads"] for row in reader.csv("norms/releases.csv")] == ["no", "yes"]
    page = reader.open("releases", "out/norms/index.html", **{"from": "1.32", "to": "1.17"})
    expect(page.get_by_role("row").filter(has_text="norm.onnx")).to_have_count(1)
    expect(page.get_by_role("row").filter(has_text="norm.onnx")).to_contain_text("stops loading")


@check
def the_grid_says_which_releases_load_a_model(reader: Reader) -> None:
    page = reader.open("loading")
    page.get_by_role("button", name="more").click()
    grid = {path: dict(zip(range(17, 33), marks.split(), strict=True)) for path, marks, _ in reader.table("models")}
    marks = {"yes": "✓", "no": "✕", "needs_library": "L", "needs_weights": "W"}
    for row in reader.csv("releases.csv"):
        assert grid[row["path"]][int(row["ort_version"][2:])] == marks[row["loads"]], row
    assert reader.csv("models.csv", path="app/recent.onnx")[0]["loads_on"] == "1.21-1.32"
    assert "".join(grid["app/recent.onnx"].values()) == "✕" * 4 + "✓" * 12
    reader.open("loading", loads="no", release="1.18")
    causes = {path: cause for path, _, cause in reader.table("models")}
    assert set(causes) == reader.refused("1.18") and "opset 22" in causes["app/recent.onnx"]


@check
def a_model_shows_its_time_its_partitions_and_its_failure(reader: Reader) -> None:
    page = reader.open("model", path="vision/resnet18_functions.onnx")
    expect(page.get_by_role("list", name="Time by operator").get_by_role("listitem").first).to_contain_text("Conv")
    assert "Gain is not a measured speed-up" in reader.text()

    reader.open("model", path="odd/cut.onnx")
    [row] = reader.csv("providers.csv", path="odd/cut.onnx", provider="nnapi", ort_version="1.32")
    expect(reader.card("NNAPI")).to_contain_text(f"in {PARTITIONS} partitions")
    expect(reader.card("NNAPI")).to_contain_text(f"Estimated gain {row['gain']}")
    bars = reader.card("NNAPI").locator(".partitions svg")
    drawn = bars.evaluate_all(
        "bars => bars.map(bar => [bar.getBBox().width / 10, bar.innerHTML.split('z').length - 1])"
    )
    assert [round(width, 1) for width, _ in drawn] == [float(row["work_percent"]), 50] and drawn[1][1] == PARTITIONS

    reader.open("model", path="odd/unranked.onnx")
    [row] = reader.csv("providers.csv", path="odd/unranked.onnx", provider="coreml-neuralnetwork", ort_version="1.32")
    assert row["failure"]
    expect(reader.card("CoreML NeuralNetwork")).to_contain_text(f"the session fails {row['failure']}")


@check
def the_build_has_its_bytes_and_its_config(reader: Reader) -> None:
    page = reader.open("config")
    size = int(reader.csv("trend.csv", run="v3")[0]["build_bytes"])
    expect(page.get_by_role("figure").first).to_contain_text(f"v3 {size:,} bytes {REFERENCE_BUILD}")
    costly = [row for row in reader.csv("models.csv", status="ok") if row["own_kernels"]]
    costly.sort(key=lambda row: -int(row["own_bytes"]))
    assert reader.names("Own kernels") == [row["path"] for row in costly[:8]] != []
    for file, config in [("out/index.html", "required_operators.config"), (APP, "required_operators.my phone.config")]:
        reader.open("config", file)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        assert download.value.suggested_filename == config
        assert download.value.path().read_bytes() == (reader.folder / "out" / config).read_bytes()
    assert f"# {copied(reader, page.locator('main'))}\n" in (reader.folder / "out" / config).read_text()


@check
def an_app_has_a_view_of_its_own(reader: Reader) -> None:
    page = reader.open("")
    reader.follow(page.get_by_role("navigation").get_by_role("link", name="my phone"), "1 of 1 gate failed")
    expect(reader.card("What fails")).to_contain_text("1 model does not load on 1.18")
    expect(reader.card("What changed")).to_contain_text("1 model stopped loading")
    assert reader.names("Verdicts per provider") == ["NNAPI"]
    reader.follow(reader.link("Whole zoo"), "3 of 3 gates failed")
