"""The tables of models, operators, blockers and changes, held against the CSV files."""

from playwright.sync_api import expect
from support.report_reader import INDEX, TREND, Reader, Row, check
from support.report_zoo import HOSTILE, HOSTILE_FILE, PROVIDERS

VIEWS = ["overview", "gates", "changes", "loading", "trends", "releases", "models", "model", "operators", "config"]


def standing(row: Row, prefix: str = "") -> str:
    verdict = row[f"{prefix}verdict"]
    return verdict if verdict == "UNKNOWN" else f"{verdict} {int(float(row[f'{prefix}work_percent']))}%"


@check
def blockers_lead_to_their_models(reader: Reader) -> None:
    page = reader.open("overview")
    page.get_by_label("Provider", exact=True).select_option("nnapi")
    rows = reader.csv("blockers.csv", provider="nnapi", ort_version="1.32", view="as is")[:8]
    shown = [
        [cause.removesuffix(" fix has a rewrite"), models, nodes.replace(",", "")]
        for cause, _, models, nodes, _ in reader.table("Top blockers")
    ]
    assert shown == [[row["cause"], row["models"], row["nodes"]] for row in rows] != []
    reader.follow(page.get_by_role("table", name="Top blockers").get_by_role("link").first, "Models")
    assert len(reader.names()) == int(rows[0]["models"])
    assert rows[0]["cause"] in page.get_by_text("Only models with the blocker").inner_text()


@check
def lists_the_changes_of_the_chosen_release(reader: Reader) -> None:
    def changes() -> set[tuple[str, str]]:
        return {(kind, model) for kind, model, _ in reader.table("changes")}

    page = reader.open("changes")
    reader.expect_heading(f"Changes since {HOSTILE}")
    camera = {(kind, "app/camera.onnx") for kind in ("verdict worse", "kernel gained", "changed")}
    broken = {("unreadable", "app/broken.onnx"), ("unreadable", f"{HOSTILE_FILE} bad.onnx")}
    assert changes() >= camera | broken | {("removed", "app/gone.onnx"), ("added", f"{HOSTILE_FILE} bad.onnx")}
    assert ("stopped loading", "app/recent.onnx") not in changes()
    page.get_by_label("Runtime").select_option("1.18")
    assert ("stopped loading", "app/recent.onnx") in changes()
    page.get_by_label("Input shapes").select_option("if_fixed")
    page.get_by_role("searchbox").fill("YES nnapi")
    [[_, _, detail]] = reader.table("changes")
    assert detail.startswith("NNAPI 1.18, if fixed: YES → NO because the model changed")
    reader.open("changes", kind="kernel gained", search="camera")
    assert reader.table("changes") == [["kernel gained", "app/camera.onnx", "Atan 7-21"]]

    reader.open("changes", "11/index.html")
    assert "The options differ: ort-version: 1.22 -> 1.22, 1.32" in reader.text()
    reader.open("changes", "10/index.html")
    assert "nothing to compare with" in reader.text() and "0 changes" not in reader.text()


@check
def both_verdicts_follow_the_release_and_the_view(reader: Reader) -> None:
    def cell(row: Row, view: str) -> str:
        own, other, name = ("", "fixed_", "if fixed") if view == "as_is" else ("fixed_", "", "as is")
        differs = row["verdict"] != row["fixed_verdict"]
        return standing(row, own) + (f" {name} {row[f'{other}verdict']}" if differs else "")

    page = reader.open("models", search="/")
    for release, view in [("1.32", "as_is"), ("1.32", "if_fixed"), ("1.18", "as_is")]:
        page.get_by_label("Runtime").select_option(release)
        page.get_by_label("Input shapes").select_option(view)
        page.reload()
        rows = {(row["path"], row["provider"]): row for row in reader.csv("providers.csv", ort_version=release)}
        shown = [row for row in reader.table("models") if len(row) == 10 and row[0] != "odd/unranked.onnx"]
        assert len(shown) == 98 - len(reader.refused(release))
        for path, _, _, _, *cells in shown:
            for provider, text in zip(PROVIDERS, cells):
                row = rows[path, provider]
                assert text.startswith("NO fails") if "fails" in text else text == cell(row, view), (text, row)
                assert view != "as_is" or ("fails" in text) == bool(row["failure"]), (text, row)


@check
def searches_filters_sorts_and_pages(reader: Reader) -> None:
    page = reader.open("models")
    assert len(reader.names()) == 100
    page.get_by_role("button", name="more").click()
    assert reader.names() == [row["path"] for row in reader.csv("models.csv")]
    page.get_by_role("searchbox").fill("MOBILE vision")
    assert reader.names() == ["vision/mobilenet_v2.onnx", "vision/mobilenet_v3_small.onnx"]
    expect(page.get_by_role("status")).to_contain_text("2 of ")
    page.get_by_role("searchbox").fill("")
    page.get_by_label("Verdict", exact=True).select_option("NO")
    page.get_by_label("If fixed", exact=True).select_option("YES")
    page.get_by_label("On provider").select_option("nnapi")
    fixable = reader.csv("providers.csv", provider="nnapi", ort_version="1.32", verdict="NO", fixed_verdict="YES")
    assert reader.names() == [row["path"] for row in fixable] != []
    reader.open("models", status="unreadable")
    assert reader.names() == [row["path"] for row in reader.csv("models.csv", status="error")]

    reader.open("models", search="vision")
    rows = [row for row in reader.csv("models.csv") if "vision" in row["path"]]
    header = page.get_by_role("columnheader", name="Nodes")
    for order, sign in [("descending", -1), ("ascending", 1)]:
        header.get_by_role("button").click()
        expect(header).to_have_attribute("aria-sort", order)
        assert reader.names() == [row["path"] for row in sorted(rows, key=lambda row: sign * int(row["nodes"]))]


@check
def a_model_has_a_link_of_its_own(reader: Reader) -> None:
    path = "text/bert.onnx"
    page = reader.open("models", search="bert")
    reader.follow(page.get_by_role("link", name=path, exact=True), path)
    assert page.url.endswith(f"#model?path={path}")
    page.reload()
    rows, [model] = reader.csv("providers.csv", path=path, ort_version="1.32"), reader.csv("models.csv", path=path)
    assert [row[1:] for row in reader.table("Verdicts")] == [[standing(row), standing(row, "fixed_")] for row in rows]
    cause, nodes, _ = reader.table("Blockers on NNAPI")[0]
    assert cause.startswith(rows[0]["top_blocker"]) and nodes == rows[0]["top_blocker_nodes"]
    assert "; ".join(": ".join(row) for row in reader.table("Inputs")) == model["inputs"]
    page.get_by_role("button", name="more").last.click()
    assert sum(int(row[2]) for row in reader.table("Operators")) == int(model["nodes"])
    reader.open("model", path="absent")
    reader.expect_heading("No such model")


@check
def an_operator_in_a_file_is_not_one_that_the_build_needs(reader: Reader) -> None:
    page = reader.open("operators")
    shown = {row[0]: row for row in reader.table("operators")}
    for name in shown:
        written = [
            row
            for row in reader.csv("operators.csv")
            if name in (row["operator"], f"{row['domain']}:{row['operator']}")
            and (":" in name) == (row["domain"] != "ai.onnx")
        ]
        assert int(shown[name][3]) == sum(int(row["models"]) for row in written), name
    assert shown["com.microsoft:FusedConv"][3] == "0" != shown["com.microsoft:FusedConv"][4]
    assert shown["Atan"] == ["Atan", "17", "1", "1", "1", "app/camera.onnx"]
    reader.follow(page.get_by_role("link", name="Atan"), "Models")
    assert reader.names() == ["app/camera.onnx"]
    reader.open("models", **{"operator": "com.microsoft:FusedConv", "in": "file"})
    assert "No model matches" in reader.text()


@check
def names_stay_text(reader: Reader) -> None:
    path, bad = f"{HOSTILE_FILE}.onnx", f"{HOSTILE_FILE} bad.onnx"
    page = reader.open("overview")
    reader.follow(reader.link(bad), bad)
    reader.open("models", search="<img")
    reader.follow(reader.link(path), path)
    assert reader.names("Inputs") == [HOSTILE]
    assert f"custom:{HOSTILE}" in reader.names("Operators")
    for file, views in [(INDEX, VIEWS), (TREND, ["trends", "models", "model"])]:
        for view in views:
            reader.open(view, file, path=path, run=HOSTILE)
            assert "<img src=x onerror=alert(1)>" in (page.locator("main").text_content() or ""), view
            assert (page.locator("img").count(), page.locator("script").count()) == (0, 2)
