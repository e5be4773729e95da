"""Permutation importance: its values, its intervals and its share of the time."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import bench
from bench.measure.importance import Permuter, Permuting
from bench.metrics import METRICS, Outcome
from bench.records.schema import Config, DatasetKey, Importances
from bench.records.store import load_run
from bench.stats import summary
from bench.stats.importance import pooled, ranked_columns
from tests.harness.commands import write_suite


def permuted(frame, outcome, answer, metric, *, count=3, seconds=1e6, row_s=1e-9, now=lambda: 0.0):
    features = {name: [name] for name in frame}
    wanted = Permuting(metric, count, seconds)
    found = Permuter(answer, frame, features, outcome, wanted, row_s, now).run()
    return Importances(
        dataset=DatasetKey("", ""),
        config=Config(model="", params={}, pca=None, scale="none", rows=0),
        metric=metric,
        asked=count,
        found=found,
        column_count=len(features),
        available_rows=len(frame),
        test_rows=len(frame),
        seconds=0,
    )


def overfitted(rng, metric, rows=200, noise=4, groups=0):
    """A model that leans on noise columns as well as on the one that matters."""
    clusters = np.arange(rows) % groups if groups else None

    def draw(*shape):
        return rng.normal(size=(groups or rows, *shape))[np.arange(rows) % (groups or rows)]

    frame, classes = (
        pd.DataFrame(draw(1 + noise)).add_prefix("c"),
        2 * (metric not in ("r2", "mae")),
    )
    truth = frame["c0"].to_numpy() + draw()

    def answer(rows, needs=METRICS[metric].needs):
        value = rows.to_numpy() @ [1, *[0.5 / noise**0.5] * noise]
        if needs == "y_score":
            return 1 / (1 + np.exp(np.outer(value, [1, -1])))
        return (value > 0).astype(int) if classes else value

    truth, y_score = (
        ((truth > 0).astype(int), answer(frame, "y_score")) if classes else (truth, None)
    )
    given = answer(frame, "predicted"), classes, 1 if classes else None, y_score, True
    return frame, Outcome(truth, *given, clusters=clusters), answer


@pytest.mark.parametrize(("metric", "groups"), [("f1", 0), ("log_loss", 0), ("mae", 0), ("r2", 25)])
def test_noise_is_seldom_shown_to_matter_and_a_signal_is(metric, groups):
    rng, false, found = np.random.default_rng(0), 0, 0
    for _ in range(20):
        record = permuted(*overfitted(rng, metric, groups=groups), metric, count=2)
        shown = {each.column for each in ranked_columns(record) if each.matters}
        false, found = false + bool(shown - {"c0"}), found + ("c0" in shown)
    assert false <= 2 and found >= (5 if groups else 19)


@pytest.mark.parametrize("rows", [2, 30, 51])
def test_few_test_rows_are_all_used(rows):
    assert permuted(*overfitted(np.random.default_rng(0), "r2", rows), "r2").is_whole


def test_the_standard_error_is_the_spread_over_test_sets():
    rng = np.random.default_rng(0)
    records = (permuted(*overfitted(rng, "mae", noise=1), "mae") for _ in range(200))
    found = [next(c for c in each.found.columns if c.name == "c0") for each in records]
    spread = np.std([each.loss for each in found], ddof=1)
    assert np.mean([each.stderr for each in found]) == pytest.approx(spread, rel=0.2)


@pytest.mark.parametrize(
    ("noise", "seconds", "columns"), [(4, 1, 5), (4, 0.11, 2), (4, 0.01, 0), (499, 4, 10)]
)
def test_it_takes_fewer_rows_or_columns_to_keep_its_time(noise, seconds, columns):
    frame, outcome, answer = overfitted(np.random.default_rng(0), "r2", 1000, noise)
    frame, clock = frame[frame.columns[::-1]], [0.0]

    def slow(rows):
        clock[0] += 1e-3 * len(rows)
        return answer(rows[rows.columns[::-1]])

    timing = {"seconds": seconds, "row_s": 1e-3, "now": lambda: clock[0]}
    record = permuted(frame, outcome, slow, "r2", count=None, **timing)
    assert len(record.found.columns) == columns and not record.is_whole
    assert clock[0] <= seconds and (not columns or clock[0] > 0.7 * seconds)
    assert not columns or record.found.columns[0].name == "c0"


def cross_fitted(rng, rows=150, folds=5):
    """Each fold's model has learnt from the others' rows, chance correlations and all."""
    frame = pd.DataFrame(rng.normal(size=(rows, 5))).add_prefix("c")
    truth, records = 0.6 * frame["c0"].to_numpy() + rng.normal(size=rows), []
    for test in (np.arange(rows) % folds == fold for fold in range(folds)):
        slopes = np.linalg.lstsq(frame[~test], truth[~test])[0]

        def answer(rows, slopes=slopes):
            return rows.to_numpy() @ slopes

        own = frame[test].reset_index(drop=True)
        records.append(permuted(own, Outcome(truth[test], answer(own), 0, None), answer, "r2"))
    return records


def test_folds_together_show_what_one_cannot_and_seldom_noise():
    rng = np.random.default_rng(0)
    trials = [cross_fitted(rng) for _ in range(15)]
    alone, together = (
        [{c.column for c in ranked_columns(pooled(each[:n])) if c.matters} for each in trials]
        for n in (1, 5)
    )
    assert sum("c0" in names for names in alone) <= 11  # about half of the time
    assert all("c0" in names for names in together)
    assert sum(bool(names - {"c0"}) for names in together) <= 2


def test_further_permutations_leave_time_for_other_folds():
    frame, outcome, answer = overfitted(np.random.default_rng(0), "r2", 60)
    clock, features = [0.0], {name: [name] for name in frame}

    def slow(rows):
        clock[0] += 1e-3 * len(rows)
        return answer(rows)

    wanted = Permuting("r2", None, 2, repeat_share=0.1)
    found = Permuter(slow, frame, features, outcome, wanted, 1e-3, lambda: clock[0]).run()
    assert (found.rows, found.permutations) == (60, 1)


@pytest.mark.parametrize("permutations", [2, "auto"])
@pytest.mark.slow
def test_a_small_table_is_permuted_on_every_fold_once(here, monkeypatch, permutations):
    monkeypatch.setattr("bench.stats.importance.MIN_REPORT_S", 1e4)  # so that time is not short
    load_iris(as_frame=True).frame.to_csv("t.csv", index=False)
    suite = write_suite(
        '[[models]]\nname = "logistic"\n', data='data = "t.csv"\ntarget = "target"\n'
    )
    options = {"backend": "cpu", "out": "run", "quiet": True, "jobs": 1, "folds": 3}
    rows = bench.run(suite, permutations=permutations, **options).attrs["importances"]
    assert [(r["column"][:5], r["matters"], r["test_rows"]) for r in rows[:2]] == [
        ("petal", True, 150)
    ] * 2
    assert "among 3 folds' 150 test rows" in (here / "run/report.md").read_text("utf-8")
    lines = (here / "run/records.jsonl").read_text("utf-8")
    bench.run(suite, permutations=permutations, **options)
    added = (here / "run/records.jsonl").read_text("utf-8").removeprefix(lines)
    assert '"record":"case"' not in added


def test_a_run_permutes_whole_columns_and_reuses_its_threshold(here):
    rng = np.random.default_rng(0)
    days, kind = rng.integers(0, 700, 800), rng.choice(list("abcd"), 800)
    when = pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D")
    table = pd.DataFrame({"when": when, "kind": kind, "noise": rng.normal(size=800)})
    table["y"] = np.where(days / 350 + (kind == "a") + rng.normal(0, 0.2, 800) > 1.3, "yes", "no")
    table.to_csv("t.csv", index=False)
    text = 'threshold = true\n[[models]]\nname = "logistic"\n'
    suite = write_suite(text, data='data = "t.csv"\ntarget = "y"\n')
    options = {"backend": "cpu", "out": "run", "quiet": True, "jobs": 1}
    assert not bench.run(suite, permutations=0, **options).attrs["importances"]
    rows = bench.run(suite, permutations=2, **options).attrs["importances"]
    assert {r["column"]: r["matters"] for r in rows} == {"when": True, "kind": True, "noise": False}
    stored = pd.read_csv("run/importances.csv")
    assert list(stored["loss"]) == pytest.approx([row["loss"] for row in rows])
    assert {(row["test_rows"], row["permutations"]) for row in rows} == {(240, 2)}
    page = (here / "run/report.md").read_text("utf-8")
    assert "Shown to matter to logistic: when and kind." in page and "plot-errors.png" in page
    run = load_run(here / "run")
    (dataset,) = run.datasets
    (again,) = summary.diagnostics(run, dataset).values()
    searched = summary.winner(run, dataset, None).cases[0]
    assert (again.threshold, again.threshold_s) == (searched.threshold, 0) and searched.threshold_s
