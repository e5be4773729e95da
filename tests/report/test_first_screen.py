"""What a newcomer must be told of the figures: their rows, a busy machine, an early exit."""

import pytest
from msgspec.structs import replace

from bench.records.schema import Fold, Prepared, Usage
from bench.report.publish import write_comparison, write_report
from bench.report.terminal import show_results
from bench.report.timed_rows import timed_rows
from bench.report.warnings import dataset_warnings
from bench.splits import Split
from bench.stats.comparison.compare import compare_runs
from bench.stats.comparison.gates import Gates
from bench.suite.schema import Select
from tests.report.made_up import TIMED, with_baseline, wrong
from tests.report.pages import found_in, table_rows, visible
from tests.report.test_terminal import printed
from tests.stats.made_up_runs import MadeUpRun


def prepare(made, rows, test_rows, seed=0):
    sizes = {"rows": rows, "train_rows": rows - test_rows, "test_rows": test_rows, "width": 3}
    shared = {"dataset": made.dataset, "scale": "standard", "prepare": TIMED}
    made.records.append(Prepared(fold=Fold(seed=seed), **sizes, **shared))


@pytest.fixture(scope="module")
def raced(tmp_path_factory):
    """The two that were dropped have the highest scores."""
    split, select = Split(seeds=(0, 1)), Select(race=True)
    made = with_baseline(tmp_path_factory.mktemp("race"), split=split, select=select)
    made.add("svm", wrong(1), rows=400).add("knn", wrong(2))
    prepare(made, 400, 80)
    for seed in 0, 1:
        prepare(made.add("tree", wrong(20), fold=Fold(seed=seed)), 1000, 200, seed)
    write_report(run := made.save())
    return run


def test_every_medium_says_what_the_times_and_the_early_scores_are_of(raced):
    markdown, html = ((raced.folder / f"report.{x}").read_text("utf-8") for x in ("md", "html"))
    for text in printed(show_results, raced), visible(markdown), html:
        words = " ".join(text.split())
        assert "predicts 200 rows in 100 ms" in words
        assert "Times are to fit on 800 rows and to predict 200 rows. * Dropped early" in words


def test_a_comparison_says_what_rows_were_predicted(tmp_path):
    prepare(made := MadeUpRun(tmp_path).add("tree"), 1000, 200)
    page = write_comparison(compare_runs([made.save()] * 2, Gates()), tmp_path / "out")
    assert "the test rows of one split: 200 rows." in page.read_text("utf-8")


def test_only_the_scores_of_those_dropped_early_are_starred(raced):
    header, *rows = table_rows((raced.folder / "report.md").read_text("utf-8"))[:5]
    columns = [header.index(title) for title in ("Model", "Verdict", "Macro F1")]
    assert [[row[column] for column in columns] for row in rows] == [
        ["tree", "best", "0.9000"],
        ["knn", "on 1 split", "* 0.9900"],
        ["svm", "on 400 rows", "* 0.9950"],
        ["dummy", "baseline", "0.3333"],
    ]


@pytest.mark.parametrize(("other", "words"), [(201, "200 rows"), (260, "about 200 rows")])
def test_splits_of_unequal_size_are_said_to_be(tmp_path, other, words):
    made = MadeUpRun(tmp_path, split=Split(seeds=(0, 1)))
    for seed, test_rows in enumerate((200, other)):
        prepare(made.add("tree", fold=Fold(seed=seed)), 1000, test_rows, seed)
    found = found_in(made.save())
    assert timed_rows(found.run, found.choice.best)["predict"] == words


@pytest.mark.parametrize(
    ("wall_s", "usage_s", "jobs", "opening"),
    [
        (4, (2, 2, 2), 2, "The machine was busy: models spent 50% of their time waiting"),
        (4, (2, 2, 2), 4, "The workers did not each have a core: models spent 50%"),
        (4, (3.8, 3.8, 0.2), 2, ""),
        (4, (3.8, 3.8, 0.2), 4, ""),
        (0.1, (0.02, 0.02, 0.08), 2, ""),  # a few time slices, lost while a worker starts
        (4, (6, 2, 2), 2, ""),  # a model's own threads keep its caller waiting
    ],
)
def test_a_busy_machine_is_named_only_when_it_was(tmp_path, wall_s, usage_s, jobs, opening):
    made = MadeUpRun(tmp_path)
    made.records[0] = replace(made.records[0], jobs=jobs)
    made.add("tree", fit_s=(wall_s,), fit_usage=(Usage(*(round(s * 1e6) for s in usage_s)),))
    warnings = dataset_warnings(found_in(made.save()))
    assert [words[: len(opening)] for words in warnings] == ([opening] if opening else [])


def test_a_sweep_over_threads_tells_a_busy_machine_by_its_one_thread_cases(tmp_path):
    made = MadeUpRun(tmp_path, threads=(1, 2))
    for count in 1, 2:
        made.add("tree", fit_s=(4,), fit_usage=(Usage(count * 2_000_000, 2_000_000, 2_000_000),))
        case = made.records[-1]
        made.records[-1] = replace(case, config=replace(case.config, threads=count))
    assert "The machine was busy" in dataset_warnings(found_in(made.save()))[0]
