"""The pages in a headless Chromium, each alone in a folder as if it had been sent by mail."""

import os
import shutil
from importlib.util import find_spec
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageColor

from bench.report import blocks as b
from bench.report.charts import Frontier, Point
from bench.report.html import fragment, html_page
from bench.report.plots.canvas import PALETTE
from bench.report.publish import write_comparison
from bench.report.values import Value
from bench.stats.comparison.compare import compare_runs
from bench.stats.comparison.gates import Gates
from tests.report.made_up import HOSTILE

# Without these, Chromium calls its maker's servers.
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
MARKUP = """</script></style></title><!-- "'><img src=x onerror="document.title='ran'"> &amp;"""
LAPTOP = {"viewport": {"width": 1280, "height": 800}}
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True}


@pytest.fixture(scope="module")
def browser():
    names = "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, names)), None)
    if not (program and find_spec("playwright")):
        stop = pytest.fail if os.environ.get("FITBENCH_REQUIRE_BROWSER") else pytest.skip
        stop("the browser tests need playwright, and chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML. The test fails if that asks for any other file, or logs an error."""
    (folder := tmp_path / "alone").mkdir()
    path, contexts, troubles = folder / "page.html", [], []

    def opened(html, **device):
        path.write_text(html, "utf-8")
        contexts.append(browser.new_context(offline=True, **LAPTOP | device))
        page = contexts[-1].new_page()
        page.on("request", lambda r: r.url == path.as_uri() or troubles.append(r.url))
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error))
        page.goto(path.as_uri())
        return page

    yield opened
    for context in contexts:
        context.close()
    assert troubles == []


@pytest.fixture(scope="module")
def report(full_run):
    return (full_run.folder / "report.html").read_text("utf-8")


def frontier_of(points, leading):
    steps, rows = {"fit": leading, "predict": leading}, {"predict": "200 rows"}
    return b.Chart("", "", Frontier(points, steps, {}, None, "Accuracy", 1, rows=rows))


@pytest.fixture(scope="module")
def three_marks():
    """In the first three colours of the palette. The last is on no frontier."""
    figures = {MARKUP: (0.7, 0.002), "knn": (0.9, 3), "tree": (0.6, 0.1)}
    points = [
        Point(k, k, score, {"fit": s, "predict": s / 10}) for k, (score, s) in figures.items()
    ]
    return html_page(b.Section("Marks", [frontier_of(points, points[:2])]))


def screen(page):
    return np.asarray(Image.open(BytesIO(page.screenshot())).convert("RGB")).astype(int)


def drawn_at(page, colour):
    """Where the first panel shows that colour: by the screen's pixels, not by our own places."""
    box = page.locator("img").first.bounding_box()
    panel = screen(page)[: int(box["y"] + box["height"]), : int(box["x"] + box["width"])]
    rows, columns = np.nonzero(abs(panel - ImageColor.getrgb(colour)).sum(axis=2) < 40)
    return tuple(float(side.min() + side.max() + 1) / 2 for side in (columns, rows))


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["pointer", "finger"])
def test_pointing_at_a_mark_names_it(show, three_marks, device):
    page = show(three_marks, **device)
    tip, point = page.locator("#tip"), page.touchscreen.tap if device is PHONE else page.mouse.move
    places = [drawn_at(page, colour) for colour in PALETTE[:3]]
    for (x, y), name in zip(places, [MARKUP, "knn", "tree"], strict=True):
        point(x, y)
        assert tip.locator("strong").inner_text() == name
        ring, box = page.locator(".named").bounding_box(), tip.bounding_box()
        assert (ring["x"] + 7, ring["y"] + 7) == pytest.approx((x, y), abs=2)
        assert 0 <= box["x"] <= device["viewport"]["width"] - box["width"]
    assert tip.inner_text() == "tree\nAccuracy 0.6000\nFit 100 ms\nPredict 10 ms for 200 rows"
    point(5, 690)
    assert tip.is_hidden()


def test_tab_stops_on_the_frontier_and_the_arrows_reach_the_rest(show, three_marks):
    page = show(three_marks)
    for key, name in ("Tab", MARKUP), ("Tab", "knn"), ("ArrowLeft", "tree"):
        page.keyboard.press(key)
        assert page.locator("#tip strong").inner_text() == name
        assert page.get_by_role("img", name=name).first.evaluate("e => e.matches(':focus')")
    page.keyboard.press("Escape")
    assert page.locator("#tip").is_hidden()


def test_tables_sort_by_their_numbers_with_blanks_last(show):
    rows = [
        ["m10", Value("seconds", 1.2e-3), "0.25"],
        ["m9", Value("seconds", None), "1e-05"],
        ["m1", ("*", Value("seconds", 9e-4)), ""],
        ["m2", Value("seconds", 1.0), "none"],
        ["m3", Value("seconds", 1.20001e-3), "0.3"],
    ]
    page = show(html_page(b.Table(["Model", "Fit", "C"], rows)))

    def order():
        return " ".join(page.locator("td:first-child").all_inner_texts())

    for column, expected in [
        ("Fit", "m1 m10 m3 m2 m9"),
        ("Fit", "m2 m3 m10 m1 m9"),
        ("Fit", "m10 m9 m1 m2 m3"),
        ("Model", "m1 m2 m3 m9 m10"),
    ]:
        page.get_by_role("button", name=column).click()
        assert order() == expected
    for key in "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    assert order() == "m9 m10 m3 m2 m1"
    assert page.locator("[aria-sort=ascending]").all_inner_texts() == ["C"]


def test_users_text_stays_text_in_every_block(show):
    text = MARKUP
    link = b.Link(text, f"{text}.txt", text)
    blocks = [text, b.Bold(text), link, b.Text(text), b.Bullets([text]), b.Notice([text])]
    blocks += [b.Facts({text: text}), b.Table([text], [[text]] * 2, note=text)]
    page = show(html_page(b.Section(text, [b.Section(text, [b.Folded(text, blocks)])])))
    assert page.title() == text
    assert page.locator("main").text_content().count(text) == 15
    assert page.locator("nav a").all_text_contents() == [text, text]
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


@pytest.mark.parametrize("device", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_nothing_makes_the_page_scroll_sideways(show, report, full_run, tmp_path, device):
    comparison = write_comparison(compare_runs([full_run, full_run], Gates()), tmp_path)
    word = "x" * 300
    blocks = [word, b.Facts({word: word}), b.Folded(word, [b.Table([word], [[word]])])]
    others = comparison.with_suffix(".html").read_text("utf-8"), html_page(b.Section(word, blocks))
    for html in report, *others:
        page = show(html, **device)
        page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
        assert page.locator("html").evaluate("e => e.scrollWidth") == device["viewport"]["width"]


def test_a_table_says_that_it_scrolls_only_while_it_does(show):
    page = show(html_page(b.Table(["Accuracy"] * 9, [["0.9"] * 9])), **PHONE)
    hint = page.get_by_text("Scroll sideways")
    hint.wait_for(state="visible")
    page.set_viewport_size(LAPTOP["viewport"])
    hint.wait_for(state="hidden")


def test_a_report_holds_its_pictures_and_attachments(show, report, full_run):
    page = show(report)
    assert f"The positive class is {HOSTILE}." in page.locator("main").inner_text()
    assert page.locator("img").evaluate_all("all => all.every(each => each.naturalWidth > 0)")
    assert page.locator("a:not([href^='#'], [href^='data:'])").count() == 0
    for words, name in ("results.csv", "results.csv"), ("Graphviz text", "plot-tree.dot"):
        with page.expect_download() as download:
            page.get_by_role("link", name=words).click()
        assert download.value.path().read_bytes() == (full_run.folder / name).read_bytes()


@pytest.mark.parametrize(("scheme", "ground"), [("light", 255), ("dark", 20)])
def test_the_page_and_its_charts_follow_the_colour_scheme(show, three_marks, scheme, ground):
    page = show(three_marks, color_scheme=scheme)
    shown = screen(page)
    for part in "h1", "figure":
        x, y, width, height = map(int, page.locator(part).bounding_box().values())
        within = shown[y : y + height, x : x + width]
        assert np.median(within) == ground
        assert abs(within - ground).max() > 200


def test_a_fragment_takes_its_host_s_colour_and_leaves_the_host_alone(show):
    blocks = ["Words", b.Table(["Model"], [["tree"]]), b.Facts({"Rows": "9"}), b.Bullets(["One"])]
    own = "<p>Words</p><table><tr><td>tree</td></tr></table><dl><dt>Rows</dl><ul><li>One</ul>"
    host = f"<!DOCTYPE html><body style='color: rgb(1, 200, 3)'><div id=host>{own}</div>"
    looks = []
    for html in host, host + fragment(blocks):
        page = show(html, java_script_enabled=False)
        looks.append(page.locator("#host").screenshot())
    assert looks[0] == looks[1]
    colour = page.locator(".fitbench td").evaluate("e => getComputedStyle(e).color")
    assert colour == "rgb(1, 200, 3)"


def test_ten_thousand_marks_have_few_tab_stops_and_each_can_be_named(show):
    scores, times = np.random.default_rng(0).random((2, 10_000)).tolist()
    figures = enumerate(zip(scores, times, strict=True))
    points = [Point(f"C={n}", "svm", y, {"fit": 10**x, "predict": x}) for n, (y, x) in figures]
    points.append(Point("alone", "svm", 1.5, {"fit": 99, "predict": 99}))
    page = show(html_page(frontier_of(points, points[:5])))
    assert page.locator("[tabindex='0']").count() == 10
    box = page.locator("[title^=alone]").first.bounding_box()
    page.mouse.move(box["x"], box["y"])
    assert page.locator("#tip strong").inner_text() == "alone"
