"""What is said of runs that a race, a budget or the user cut short."""

from pathlib import Path

import numpy as np
import pytest

import bench
from bench.records.schema import CUT_FOR_TIME, Fold
from bench.report.publish import write_report
from bench.splits import Split
from bench.stats import summary
from bench.suite.schema import Select
from tests.stats.made_up_runs import DATASET, TRUTH, MadeUpRun, mistaken

CUT = {"status": "skipped", "notes": (CUT_FOR_TIME,)}


def raced(folder, **select):
    return MadeUpRun(folder, split=Split(folds=3), select=Select(race=True, **select))


@pytest.mark.parametrize("finished", [True, False])
def test_only_a_model_that_fell_behind_is_out_of_the_race(tmp_path, finished):
    made = raced(tmp_path)
    for model, splits in {"dummy": 3, "knn": 2, "tree": 1}.items():
        for index in range(splits):
            made.add(model, fold=Fold(index=index))
    run = made.save()
    run.finished = finished
    dropped = [r.config.model for r in summary.results(run, DATASET) if summary.DROPPED in r.notes]
    assert dropped == (["tree"] if finished else [])


def test_a_race_whose_first_split_has_no_score_is_reported(tmp_path):
    made = raced(tmp_path, metric="roc_auc")
    for index, truth in enumerate([0 * TRUTH, TRUTH]):
        chances = np.column_stack([1 - truth, truth]).astype(float)
        made.add("knn", truth, truth, fold=Fold(index=index), probabilities=chances)
    assert "## The race" in write_report(made.save()).read_text("utf-8")


def test_a_comparison_says_which_run_was_cut(tmp_path):
    old = MadeUpRun(tmp_path / "old").add("knn").add("svm").save()
    new = MadeUpRun(tmp_path / "new").add("knn").add("svm", **CUT).save()
    compared = bench.compare(old.folder, new.folder, fail_if_worse=0, out=tmp_path / "both")
    page = Path(tmp_path, "both", "comparison.md").read_text("utf-8")
    assert compared.attrs["tripped"] == []
    assert "new ran out of its budget" in page and "1 cut for time in new." in page


def test_a_size_that_was_cut_does_not_give_the_answer(tmp_path):
    made, poor = MadeUpRun(tmp_path, rows=(100, 1000)), mistaken(TRUTH, slice(60))
    made.add("knn", poor, rows=100).add("svm", rows=100).add("knn", poor).add("svm", **CUT)
    run = made.save()
    assert summary.winner(run, DATASET, None).config.model == "svm"
    assert bench.load(run.folder).dropna(subset="verdict")["model"].tolist() == ["svm"]
