"""Moving through the pages: addresses, Back, the keyboard, themes, and a phone."""

from playwright.sync_api import Locator, expect
from report_checks.tables import VIEWS
from support.report_reader import INDEX, TREND, Reader, check


@check
def the_address_alone_decides(reader: Reader) -> None:
    def chosen() -> list[str]:
        return [page.get_by_label(menu).input_value() for menu in ("Runtime", "Input shapes")]

    page = reader.open("overview")
    first = page.url
    reader.follow(reader.link("Models"), "Models")
    page.get_by_label("Runtime").select_option("1.18")
    page.get_by_label("Input shapes").select_option("if_fixed")
    for link in page.locator("a[href^='#']:visible").evaluate_all("links => links.map(link => link.hash)"):
        assert link.endswith("release=1.18&view=if_fixed"), link
    page.evaluate("location.hash = '#operators'")
    reader.expect_heading("Operators")
    assert chosen() == ["1.32", "as_is"]
    for expected in (["1.18", "if_fixed"], ["1.18", "as_is"], ["1.32", "as_is"], ["1.32", "as_is"]):
        page.go_back()
        expect(page.get_by_label("Input shapes")).to_have_value(expected[1])
        expect(page.get_by_label("Runtime")).to_have_value(expected[0])
    assert page.url == first

    reader.open("trends")
    page.get_by_label("Run", exact=True).select_option("v1")
    page.get_by_label("Input shapes").select_option("if_fixed")
    page.reload()
    assert "of run v1 under 2 releases" in reader.text()


@check
def an_address_that_cannot_be_followed_is_explained(reader: Reader) -> None:
    reader.open("models", provider="qnn", verdict="NO")
    refused = reader.names()
    for provider in ("QNN", "QNNExecutionProvider"):
        page = reader.open("models", provider=provider, verdict="no")
        assert reader.names() == refused != []
        expect(page.locator("#notices")).to_be_empty()
    reader.open("models", release="1.20", provider="tpu", search="nothing like it", verdict="YES")
    expect(page.get_by_role("alert")).to_contain_text(
        "no release “1.20”, so that part of the address is ignored. It has: 1.18, 1.32"
    )
    expect(page.get_by_role("alert")).to_contain_text("no provider “tpu”")
    assert "No model matches (Search: nothing like it; Verdict: YES)" in reader.text()
    reader.link("Show all models").click()
    expect(page.locator("#view tbody tr")).to_have_count(100)


@check
def back_and_a_reload_return_to_the_readers_place(reader: Reader) -> None:
    page = reader.open("models")
    page.get_by_role("button", name="more").click()
    last = reader.link("wide/copy109.onnx")
    last.scroll_into_view_if_needed()
    place = page.evaluate("scrollY")
    reader.follow(last, "wide/copy109.onnx")
    assert page.evaluate("scrollY") == 0 < place
    page.go_back()
    expect(last).to_be_focused()
    assert page.evaluate("scrollY") == place
    page.reload()
    assert page.evaluate("scrollY") == place

    reader.open("trends")
    page.get_by_text("Runs as a table").click()
    expect(page.get_by_role("table", name="Runs")).to_be_visible()
    reader.follow(reader.link("Models"), "Models")
    page.go_back()
    expect(page.get_by_role("table", name="Runs")).to_be_visible()


@check
def works_by_keyboard(reader: Reader) -> None:
    page = reader.open("overview")

    def tab_to(target: Locator) -> None:
        for _ in range(50):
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
    tab_to(reader.link("text/llama.onnx"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="text/llama.onnx")).to_be_focused()
    tab_to(page.get_by_role("button", name="Copy").first)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Copied")).to_be_focused()

    reader.open("trends")
    chart = page.get_by_role("figure").filter(has_text="Unreadable models")
    tab_to(chart.get_by_role("img"))
    expect(chart.locator(".readout")).to_have_text("v3 2 models")
    page.keyboard.press("Home")
    expect(chart.locator(".readout")).to_have_text("v1 0 models")


@check
def has_both_themes_and_keeps_the_choice(reader: Reader) -> None:
    def is_dark() -> bool:
        script = "getComputedStyle(document.body).backgroundColor.match(/\\d+/g).every(part => part < 60)"
        return bool(page.evaluate(script))

    page = reader.open("overview")
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_label("Theme").select_option("light")
    page.reload()
    assert not is_dark()


@check
def nothing_lies_off_a_phones_screen(reader: Reader) -> None:
    reader.page.set_viewport_size({"width": 375, "height": 700})
    rightmost = "all => Math.max(...all.map(element => element.getBoundingClientRect().right))"
    for file, views in [(INDEX, VIEWS), (TREND, ["models", "model"])]:
        for view in views:
            page = reader.open(view, file, path="text/bert.onnx")
            assert page.evaluate("document.documentElement.scrollWidth") <= 375, view
            assert page.locator("h1, td, .verdict, .load, button").evaluate_all(rightmost) <= 375, view
