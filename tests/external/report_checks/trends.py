"""Trends across runs and releases, and a model's own history."""

from playwright.sync_api import expect
from support.report_reader import INDEX, TREND, Reader, check

UPGRADE = "upgrade/trend.html"


@check
def trends_have_both_axes(reader: Reader) -> None:
    def tallies(**wanted: str) -> list[str]:
        words = "{yes} / {maybe} / {no} {0:.0f}% of work, {1:.0f}% of nodes"
        rows = reversed(reader.csv("trend.csv", provider="nnapi", **wanted))
        return [words.format(float(row["work_percent"]) // 1, float(row["coverage"]) // 1, **row) for row in rows]

    for file in (INDEX, TREND):
        page = reader.open("trends", file)
        page.get_by_text("Runs as a table").click()
        page.get_by_text("Releases as a table").click()
        runs = reversed(reader.csv("trend.csv", provider="nnapi", ort_version="1.32"))
        figures = [[row[key] for key in ("models", "failures", "refused", "kernels", "build_bytes")] for row in runs]
        assert [[cell.replace(",", "") for cell in row[3:8]] for row in reader.table("Runs")] == figures
        assert [row[8] for row in reader.table("Runs")] == tallies(ort_version="1.32")
        assert [row[3] for row in reader.table("Releases")] == tallies(run="v3")


@check
def lists_the_models_that_a_release_helps(reader: Reader) -> None:
    old, new = (
        {(row["path"], row["provider"]): row["verdict"] for row in reader.csv("providers.csv", ort_version=release)}
        for release in ("1.18", "1.32")
    )
    moved = [path for path, provider in old if "UNKNOWN" != old[path, provider] != new[path, provider]]
    refused = reader.refused("1.18")
    expected = sorted([*(path for path in moved if path not in refused), *refused])
    for file in (INDEX, TREND):
        page = reader.open("trends", file)
        chart = page.get_by_role("figure").filter(has_text="WebGPU").last
        chart.get_by_role("img").press("Home")
        expect(chart.locator(".readout")).to_contain_text("no facts for this release")
        reader.follow(reader.link("Which models does 1.32 help"), "From one release to another")
        while (more := page.get_by_role("button", name="more")).count():
            more.click()
        assert sorted(reader.names("differences")) == expected
        assert ["app/recent.onnx", "starts loading"] in [row[:2] for row in reader.table("differences")]


@check
def says_what_was_really_judged(reader: Reader) -> None:
    reader.open("trends", UPGRADE)
    assert "3 runs: 1 judged under ONNX Runtime 1.22; 2 judged under ONNX Runtime 1.32." in reader.text()
    reader.open("trends", UPGRADE, release="1.22")
    assert "3 runs: 2 judged under ONNX Runtime 1.22; 1 not judged under ONNX Runtime 1.22." in reader.text()
    reader.open("models", UPGRADE, release="1.22", search="steady")
    assert reader.table("models") == [
        ["steady.onnx", "0", "present zoo-release-2026.10", "not judged under 1.22", *"–" * 6]
    ]
    reader.open("model", UPGRADE, path="steady.onnx", release="1.32")
    steps = [["zoo-release-2026.11", "–", "1.32"], ["zoo-release-2026.10", "present", "not judged under 1.32"]]
    assert [[run, event, release] for run, event, _, release, *_ in reader.table("History")] == steps


@check
def a_chart_can_be_read_on_a_phone(reader: Reader) -> None:
    reader.page.set_viewport_size({"width": 390, "height": 800})
    chart = reader.open("trends", UPGRADE).get_by_role("figure").first
    expect(chart.locator("svg text")).to_contain_text(["2026.10", "2026.11", "2026.12"])
    chart.get_by_role("img").tap(position={"x": 170, "y": 40})
    expect(chart.locator(".readout")).to_have_text("zoo-release-2026.11 2 models · now under 1.32")


@check
def a_models_history_can_be_looked_up(reader: Reader) -> None:
    reader.open("models", TREND, event="removed")
    assert reader.names() == ["app/gone.onnx"]
    reader.open("models", TREND, search="camera")
    reader.follow(reader.link("app/camera.onnx"), "app/camera.onnx")
    now, first = reader.table("History")
    assert now[:4] == ["v3", "changed", "3", "1.32"] and "2 of 3 nodes, 2 partitions" in now[4]
    assert first[:2] == ["v1", "present"] and first[4].startswith("YES 100% 3 of 3 nodes, 1 partition, estimated gain")


@check
def each_trend_page_says_what_it_holds(reader: Reader) -> None:
    for key in ("status", "event"):
        reader.open("models", UPGRADE, **{key: "unreadable"})
        assert reader.names() == ["bad.onnx"]
    reader.open("trends", "one/trend.html")
    assert "This page follows only steady.onnx" in reader.text()
    reader.open("model", "out/trend.html", path="app/camera.onnx")
    reader.expect_heading("This page has no models")
    assert "zooscan trend --history" in reader.text()
