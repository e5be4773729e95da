"""The same blocks in each medium."""

import io

from msgspec.structs import replace
from rich.console import Console

from bench.report.blocks import Facts, Folded, Notice, Table
from bench.report.comparison.tables import by_configuration
from bench.report.console import print_blocks
from bench.report.csv_out import write_csv
from bench.report.markdown import Markdown
from bench.report.values import Value
from bench.stats.comparison.compare import compare_runs
from bench.stats.comparison.gates import Gates
from tests.report.made_up import HOSTILE
from tests.report.pages import found_in
from tests.stats.made_up_runs import MadeUpRun

ROWS = [["=a|b", Value("seconds", 0.012345)], ["c", Value("seconds", None)]]
TABLE = Table(["Model", "Fit"], ROWS)


def printed(*blocks):
    console = Console(file=io.StringIO(), width=80)
    print_blocks(blocks, console)
    return [line.rstrip() for line in console.file.getvalue().splitlines()]


def test_markdown_and_the_terminal_round_figures_and_align_them_right():
    lines = Markdown().render(TABLE).splitlines()
    assert lines[1:] == ["|:--|--:|", "| \\=a\\|b | 12.3\xa0ms |", "| c | n/a |"]
    assert printed(TABLE)[2:] == ["=a|b   12.3 ms", "c          n/a"]


def test_csv_has_the_raw_values_and_no_formula():
    stream = io.StringIO()
    write_csv(TABLE, stream)
    assert stream.getvalue() == "Model,Fit\n'=a|b,0.012345\nc,\n"


def test_the_terminal_keeps_users_text_as_text():
    shown = printed(Folded("All", [Facts({"a": HOSTILE, "bcd": "e\x1b"})]), Notice([HOSTILE]))
    assert shown == ["All", f"  a    {HOSTILE}", "  bcd  e", f"Note: {HOSTILE}"]


def test_configurations_that_differ_only_in_engine_have_different_labels(tmp_path):
    made = MadeUpRun(tmp_path).add("mine").add("other").add("mine")
    last = made.records[-1]
    made.records[-1] = replace(last, config=replace(last.config, engine="gpu"))
    run, labels = made.save(), ["mine", "mine (engine gpu)", "other"]
    found = found_in(run)
    assert list(map(found.label, found.results)) == labels
    (each,) = compare_runs([run, run], Gates()).contrasts
    assert [row[0] for row in by_configuration(each).rows] == labels
