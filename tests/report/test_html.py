"""The HTML renderer and its files. test_browser.py tries the pages in a browser."""

import re
import shutil
from base64 import b64decode
from io import BytesIO, StringIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from rich.console import Console

from bench.records.store import load_run
from bench.report import blocks as b
from bench.report import files
from bench.report.charts import ClassBalance, Curve, Frontier, LinePanel, Lines, Point
from bench.report.html import fragment
from bench.report.plots.draw import DRAW
from bench.report.publish import publish_run, write_report
from bench.report.values import Value
from bench.stats.choice import Question
from bench.stats.speedup import Speedup
from tests.report.made_up import with_baseline, wrong


def html_of(run):
    return (run.folder / "report.html").read_text("utf-8")


def pixels(png):
    return np.asarray(Image.open(BytesIO(png)).convert("RGB"))


@pytest.fixture
def run(tmp_path):
    return with_baseline(tmp_path).add("tree", wrong(9)).save()


def test_it_has_the_headings_tables_and_charts_of_the_markdown(full_run):
    markdown, html = (full_run.folder / "report.md").read_text("utf-8"), html_of(full_run)
    assert re.findall(r"<h\d>(.*?)</h", html) == re.findall(r"(?m)^#+ (.*)", markdown)
    assert html.count("<table>") == len(re.findall(r"(?m)^\|[:-]", markdown))
    assert html.count("<figure>") == markdown.count("![") > 10
    assert len(html.encode()) < 1_000_000


def test_a_chart_is_drawn_once_and_its_strips_lose_no_ink(run, monkeypatch):
    drawn, draw = [], DRAW[Frontier]
    monkeypatch.setitem(DRAW, Frontier, lambda plot: drawn.append(plot) or draw(plot))
    write_report(run)
    assert len(drawn) == 1
    whole = pixels((run.folder / "plot-frontier.png").read_bytes())
    strips = [pixels(b64decode(s)) for s in re.findall(r'png;base64,([^"]+)', html_of(run))]
    below = [((0, len(whole) - len(strip)), (0, 0), (0, 0)) for strip in strips]
    padded = [np.pad(*each, constant_values=255) for each in zip(strips, below, strict=True)]
    assert len(strips) == 3  # two panels and the legend
    assert np.array_equal(np.hstack(padded), whole)
    assert all((strip[:, -1] == 255).all() for strip in strips)


def test_a_panel_keeps_its_own_label():
    """Though wide ticks push that label close to the panel before."""
    panels = [LinePanel([Curve("", [0, 1], [-2e5, 4e5])], "x", label) for label in ("", "BIC")]
    first, _ = b.Chart("", "", Lines(panels)).picture.strips()
    alone, _ = b.Chart("", "", Lines(panels[:1] * 2)).picture.strips()
    assert (pixels(first.png) < 128).sum() == (pixels(alone.png) < 128).sum()


def test_a_mark_names_those_that_it_covers_and_none_is_off_the_chart():
    scores = {"under": 0.8999, "top": 0.9, "diverged": -9e9}
    points = [Point(name, "svm", score, {"fit": 1}) for name, score in scores.items()]
    plot = Frontier(points, {"fit": points[1:2]}, {"best": points[1]}, 0, "R²", 1)
    (mark,) = b.Chart("", "", plot).picture.marks
    assert mark.lines == ["top", "R² 0.9000, best", "Fit 1 s", "Also here: under"]


@pytest.mark.parametrize(
    ("value", "number"),
    [
        (Value("timing", (9.0, 1.0, 2.0)), 2),
        (Value("spread", (0.8, 0.1), "f1"), 0.8),
        (Value("median", (0.5, 7)), 0.5),
        (Value("speedup", Speedup(6, 2, 0.1)), 3),
        (Value("count", np.int64(4)), 4),
        (Value("seconds", None), None),
    ],
)
def test_a_figure_sorts_by_the_number_that_is_written_first(value, number):
    assert value.number == number


def test_whatever_is_empty_is_left_out():
    empty = ["", b.Bullets([""]), b.Notice([]), b.Table(["a"], [], note="x"), b.Facts({})]
    html = fragment([b.Section("Title", [*empty, b.Folded("More", empty)])])
    assert html == fragment([])


def test_a_fragment_has_its_charts_but_no_script_or_anchor():
    chart = b.Chart("classes", "Rows", ClassBalance(["a", "b\udcff"], [1, 2]))
    html = fragment([b.Section("Title \udcff", [chart, b.Link("A table", "results.csv")])])
    assert b'src="data:image/png' in html.encode()
    assert not re.search("<script| id=|href=", html)


def test_a_large_table_is_named_but_not_attached(run, monkeypatch):
    monkeypatch.setattr(files, "MAX_ATTACHED_BYTES", 100)
    write_report(run)
    assert "results.csv has every metric" in html_of(run)


@pytest.mark.parametrize("kind", ["file", "folder", "link"])
def test_a_user_s_own_page_is_kept_and_the_terminal_names_ours(run, kind):
    mine = run.folder / "report.html"
    make = {"file": mine.write_text, "folder": lambda _: mine.mkdir(), "link": mine.symlink_to}
    make[kind]("<!DOCTYPE html>")
    before = mine.lstat()
    for _ in range(2):
        publish_run(run, Console(file=(printed := StringIO())))
    assert (mine.lstat().st_ino, mine.lstat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    assert {path.name for path in run.folder.glob("*.html")} == {"report.html", "report-2.html"}
    assert f"For a browser: {run.folder / 'report-2.html'}" in printed.getvalue()


def test_a_stored_run_gains_a_page_which_the_next_report_replaces(tmp_path):
    folder = shutil.copytree(Path(__file__).parents[1] / "stored_runs/1", tmp_path / "run")
    write_report(run := load_run(folder))
    assert "Budget:" not in html_of(run)
    write_report(run, Question(max_fit_s=99))
    assert "Budget:" in html_of(run)


def test_a_page_has_no_twin_unless_it_asks(run):
    with files.replacing(run.folder) as new:
        new.add_page("other.md", b.Section("Title", ["Words"]), prefix="other")
    assert not list(run.folder.glob("*.html"))
