import io

from rich.console import Console

from bench.records.schema import ColumnUse
from bench.report.terminal import show_results, show_table
from tests.report.made_up import HOSTILE, describe
from tests.stats.made_up_runs import MadeUpRun


def printed(show, subject):
    console = Console(file=io.StringIO(), width=200)
    show(subject, console)
    return console.file.getvalue()


def test_the_table_is_accounted_for_in_the_users_own_words(full_run):
    text = printed(show_table, *full_run.datasets.values())
    for line in ("Dropped 3 rows: ", "As number (1): ", "Left out id: ", "The positive class is "):
        assert line + HOSTILE in text


def test_results_give_the_answer_and_each_failure(full_run):
    text = printed(show_results, full_run)
    assert "Best: tree (max_depth=4)." in text
    assert f"failed: {HOSTILE} (1): {HOSTILE}" in text


def test_thousands_of_columns_take_a_few_lines(tmp_path):
    columns = [ColumnUse(name=f"gene{n}", use="number") for n in range(2000)]
    columns += [ColumnUse(name=f"flat{n}", use="unused", note="constant") for n in range(500)]
    columns.append(ColumnUse(name="gappy\x1b[2J", use="number", missing=7))
    run = describe(MadeUpRun(tmp_path), columns=tuple(columns)).save()
    text = printed(show_table, *run.datasets.values())
    assert len(text.splitlines()) < 10
    assert "As number (2,001): gappy [2J (7 missing)" in text
    assert "477 more: constant" in " ".join(text.split())
