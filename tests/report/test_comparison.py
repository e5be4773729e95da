import csv
import io
import re

import pytest
from markdown_it import MarkdownIt
from rich.console import Console

from bench.errors import InputError
from bench.report.publish import write_comparison
from bench.report.terminal import show_comparison
from bench.stats.comparison.compare import compare_runs
from bench.stats.comparison.gates import Gates
from tests.stats.made_up_runs import MadeUpRun

AWKWARD = "=<b>a|b</b> [/red] $^$"


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    cpu, gpu = MadeUpRun(folder / "cpu"), MadeUpRun(folder / "gpu", backend="gpu")
    for rows in 10, 100:
        cpu.add(AWKWARD, rows=rows, fit_s=(rows / 20,))
        gpu.add(AWKWARD, rows=rows)
    for depth in range(200):
        cpu.add("tree", params={"max_depth": depth})
    return compare_runs([cpu.save(), gpu.save()], Gates(slower=1.3))


@pytest.fixture(scope="module")
def written(comparison, tmp_path_factory):
    return write_comparison(comparison, tmp_path_factory.mktemp("out") / "new").parent


def test_the_page_gives_the_answer_first_and_its_plots_exist(written):
    page = (written / "comparison.md").read_text("utf-8")
    opening = page[: page.index("\n## ")]
    assert "Gate failed for 201 rows" in opening
    assert "the GPU wins from 100 rows" in opening
    images = re.findall(r"!\[.*\]\((.*)\)", page)
    assert sorted(images) == sorted(path.name for path in written.glob("*.png"))
    assert len(images) == 2


def test_the_summary_stays_short(written):
    summary = (written / "summary.md").read_text("utf-8")
    assert "and 191 more" in summary
    assert len(summary) < 3000
    assert "![" not in summary


def test_names_stay_text_and_paths_stay_out(written, tmp_path_factory):
    for name in "comparison.md", "summary.md":
        html = MarkdownIt().enable("table").render((written / name).read_text("utf-8"))
        assert "&lt;b&gt;a|b&lt;/b&gt;" in html
        assert "<b>" not in html
    with (written / "comparison.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (len(rows), rows[0]["model"], rows[0]["fit_speedup"]) == (202, f"'{AWKWARD}", "0.5")
    for name in "comparison.md", "summary.md", "comparison.csv":
        assert tmp_path_factory.getbasetemp().name not in (written / name).read_text("utf-8")


def test_the_terminal_names_the_rows(comparison):
    console = Console(file=io.StringIO(), width=80, force_terminal=False)
    show_comparison(comparison, console)
    shown = console.file.getvalue()
    assert f"- {AWKWARD} (10 rows) takes 2x as long to fit (500 ms to 1 s)" in shown
    assert "\x1b" not in shown


def test_an_unwritable_folder_is_one_clear_error(comparison, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write the comparison"):
        write_comparison(comparison, tmp_path / "file")
