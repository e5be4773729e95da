"""The page as a whole, and its files."""

import re
import shutil
import subprocess
import sys

import matplotlib
from PIL import Image

from bench.records.schema import DatasetKey, End
from bench.report.blocks import Link, Section
from bench.report.markdown import Markdown
from bench.report.page import EVIDENCE
from bench.report.publish import write_report
from tests.report.made_up import HOSTILE, describe, with_baseline, wrong
from tests.report.pages import render, table_rows, visible
from tests.stats.made_up_runs import MadeUpRun

OUR_TAGS = {
    *("h1", "h2", "p", "ul", "li", "strong", "blockquote", "a", "img", "details", "summary"),
    *("table", "thead", "tbody", "tr", "th", "td"),
}


def text_of(run):
    return (run.folder / "report.md").read_text(encoding="utf-8")


def test_users_text_stays_text_in_every_section(full_run):
    page = text_of(full_run)
    assert set(re.findall(r"<(\w+)", render(page))) == OUR_TAGS
    assert [HOSTILE, "number", ""] in table_rows(page)
    assert f"The positive class is {HOSTILE}." in visible(page)
    absent = {title for title in EVIDENCE if f"## {title}\n" not in page}
    searches = {"Stages and finalists", "Final hold-out", "The race"}
    assert absent == {*searches, "Time against rows", "Threads"}


def test_every_picture_is_linked_and_small(full_run):
    linked = set(re.findall(r'<img src="([^"]+)"', render(text_of(full_run))))
    assert linked == {path.name for path in full_run.folder.glob("*.png")}
    for name in linked:
        with Image.open(full_run.folder / name) as picture:
            assert picture.mode == "P"
            assert picture.convert("RGB").getpixel((0, 0)) == (255, 255, 255)
        assert (full_run.folder / name).stat().st_size < 30_000


def test_a_plain_report_has_one_picture_and_removes_only_its_own_stale_ones(tmp_path):
    run = with_baseline(tmp_path).add("tree", wrong(9)).save()
    write_report(run)
    for name in ("plot-old.png", "plot-mine.png", "mine.png"):
        shutil.copy(tmp_path / "plot-frontier.png", tmp_path / name)
    (tmp_path / "report.md").write_text(text_of(run) + "![](plot-old.png) ![](mine.png)", "utf-8")
    with matplotlib.rc_context({"text.usetex": True, "figure.facecolor": "black"}):
        write_report(run)
    names = {path.name for path in tmp_path.glob("*.png")}
    assert names == {"plot-frontier.png", "plot-mine.png", "mine.png"}


def test_file_names_are_safe_and_distinct(tmp_path):
    page = Markdown(tmp_path)
    for subject in ("../A: b", "a/B", "収入", "年齢", "x" * 500):
        page.render(Section("", [Link("", "tree.dot", "")], subject))
    names = [path.name for path in tmp_path.iterdir()]
    assert len(names) == 5
    assert all(re.fullmatch(r"plot-[a-z0-9-]{1,110}\.dot", name) for name in names)


def test_a_run_interrupted_before_any_case_or_table_renders(tmp_path):
    run = describe(MadeUpRun(tmp_path)).save()
    run.add(End(wall_s=1, reason="interrupted"))
    write_report(run)
    assert "interrupted" in text_of(run)
    assert "No answer." in text_of(run)
    run.datasets.clear()
    write_report(run)
    assert "no results" in text_of(run)


def test_several_targets_open_with_a_summary(tmp_path):
    made = with_baseline(tmp_path).add("tree", wrong(20))
    other = MadeUpRun(tmp_path, dataset=DatasetKey(experiment="trial", target="sex"))
    made.records += other.add("svm", status="failed").records[1:]
    run = made.save()
    write_report(run)
    _, first, second = table_rows(text_of(run))[:3]
    assert {"trial: label", "tree", "0.9000", "0.5000"} <= set(first)
    assert {"trial: sex", "no answer", "1 failed"} <= set(second)


def test_the_terminal_and_the_results_do_not_import_matplotlib():
    modules = "bench.report.terminal, bench.report.csv_tables"
    code = f"import sys, {modules}; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
