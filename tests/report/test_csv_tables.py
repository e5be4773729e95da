import csv

import pytest

from bench.records.schema import End, Fold, SkippedExperiment
from bench.report.csv_tables import result_rows
from bench.splits import Split
from tests.report.made_up import HOSTILE, wrong
from tests.stats.made_up_runs import MadeUpRun

PUBLIC = (
    "experiment,target,model,params,pca,rows,backend,engine,threads,status,note,"
    "accuracy,precision,recall,f1,r2,fit_s,predict_s,"
)


def test_the_file_has_the_public_columns_and_no_formula(full_run):
    text = (full_run.folder / "results.csv").read_text(encoding="utf-8")
    assert text.startswith(PUBLIC)
    rows = list(csv.DictReader(text.splitlines()))
    assert len(rows) == 19
    (failed,) = (row for row in rows if row["status"] == "failed")
    assert failed["model"] == failed["note"] == f"'{HOSTILE}"
    assert failed["f1"] == ""


def test_a_row_has_means_medians_and_the_top_models_diagnostics(tmp_path):
    made = MadeUpRun(tmp_path)
    made.add("tree", wrong(10), params={"max_depth": None}, fit_s=(1.0, 2.0), peak_host_bytes=5)
    made.add("tree", wrong(30), params={"max_depth": None}, fit_s=(9.0,), fold=Fold(seed=1))
    diagnostics = {"scores": {"roc_auc": 0.7}, "train_scores": {"f1": 0.99}, "one_row_s": (1, 2, 6)}
    made.add("tree", params={"max_depth": None}, fold=Fold(phase="diagnostics"), **diagnostics)
    (row,) = result_rows(made.save())
    expected = {
        "params": '{"max_depth": null}',
        "pca": "none",
        "accuracy": pytest.approx(0.9),
        "accuracy_sd": pytest.approx(0.05 * 2**0.5),
        "r2": None,
        "fit_s": 2,
        "splits": 2,
        "fit_samples": 3,
        "roc_auc": 0.7,
        "train_f1": 0.99,
        "one_row_s": 2,
        "peak_host_bytes": 5,
    }
    assert {name: row[name] for name in expected} == expected


def test_a_configuration_that_failed_on_one_split_has_no_score(tmp_path):
    made = (
        MadeUpRun(tmp_path)
        .add("tree")
        .add("tree", fold=Fold(seed=1), status="failed", notes=("boom",))
    )
    (row,) = result_rows(made.save())
    assert (row["status"], row["note"], row["accuracy"], row["fit_s"]) == (
        "failed",
        "boom",
        None,
        None,
    )


def test_a_configuration_that_was_cut_short_says_so(tmp_path):
    run = MadeUpRun(tmp_path, split=Split(folds=3)).add("tree", notes=("slow",)).save()
    run.add(End(wall_s=1, reason="interrupted"))
    (row,) = result_rows(run)
    assert (row["status"], row["note"]) == ("skipped", "slow; stopped after 1 of 3 splits")


def test_a_skipped_experiment_is_a_row(tmp_path):
    made = MadeUpRun(tmp_path)
    made.records[1] = SkippedExperiment(experiment="trial", reason="offline")
    (row,) = result_rows(made.save())
    assert (row["model"], row["status"], row["note"]) == ("tree", "skipped", "offline")
