import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

from bench.metrics import METRICS, PREDICTION_METRICS, Y_SCORE_METRICS, Outcome, metrics_for, score

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


def some_weights(rows):
    weights = np.random.default_rng(rows).lognormal(size=rows)
    return weights / weights.mean()


@st.composite
def labelled(draw):
    classes = draw(st.sampled_from([2, 2, 3, 7, 50, 51, 250]))
    code = st.integers(0, classes - 1)
    rows = draw(st.lists(st.tuples(code, code, st.booleans()), min_size=1, max_size=30))
    truth, other, right = np.array(rows, np.uint8).T
    return truth, np.where(right, truth, other), classes


@quick
@given(labelled(), st.integers(0, 1), st.booleans())
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_class_scores_equal_scikit_learns(case, positive, weighted):
    truth, predicted, classes = case
    weights = some_weights(len(truth)) if weighted else None
    given = {"y_true": truth, "y_pred": predicted, "sample_weight": weights}
    expected = {
        "accuracy": metrics.accuracy_score(**given),
        "balanced_accuracy": metrics.balanced_accuracy_score(**given),
        "mcc": metrics.matthews_corrcoef(**given),
    }
    averages = {"": None, "positive_": [positive]} if classes == 2 else {"": None}
    for prefix, labels in averages.items():
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(
            **given, labels=labels, average="macro", zero_division=0
        )
        expected |= {f"{prefix}precision": precision, f"{prefix}recall": recall, f"{prefix}f1": f1}
    scores, confusion = score(
        truth, predicted, classes, positive if classes == 2 else None, weights=weights
    )
    assert scores == pytest.approx(expected, abs=1e-14)
    assert {*scores} == {*metrics_for("classification", classes)} & {*PREDICTION_METRICS}
    if classes > 50:
        assert confusion is None
    else:
        assert (
            confusion == metrics.confusion_matrix(truth, predicted, labels=range(classes))
        ).all()


@quick
@given(st.lists(st.tuples(*[st.integers(-(10**6), 10**6)] * 2), min_size=2, max_size=30))
def test_regression_scores_equal_scikit_learns(rows):
    truth, predicted = np.array(rows).T / 8
    expected = {
        "r2": metrics.r2_score(truth, predicted),
        "rmse": metrics.root_mean_squared_error(truth, predicted),
        "mae": metrics.mean_absolute_error(truth, predicted),
    }
    scores, confusion = score(truth.astype("f4"), predicted.astype("f4")[:, None], 0, None)
    assert scores == pytest.approx(expected, rel=1e-12, abs=1e-12)
    assert confusion is None


def test_every_metric_of_the_schema_applies_somewhere():
    assert {*metrics_for("classification", 2), *metrics_for("regression", 0)} == set(METRICS)


@pytest.mark.parametrize(
    ("truth", "predicted", "defined"),
    [
        ([], [], set()),
        ([1], [3], {"rmse", "mae"}),
    ],
)
def test_undefined_scores_are_absent(truth, predicted, defined):
    assert set(score(np.array(truth), np.array(predicted), 0, None)[0]) == defined


@pytest.mark.parametrize("wild", [1e300, -1e150, 1e20, np.inf, np.nan])
def test_a_prediction_that_diverged_is_refused(wild):
    with pytest.raises(ValueError, match=r"it diverged: it predicted .* from 1 to 2"):
        score(np.array([1, 2]), np.array([1, wild]), 0, None)


def test_large_numbers_alone_have_not_diverged():
    assert score(np.array([1e30, 3e30]), np.array([1e30, 3e30]), 0, None)[0]["r2"] == 1
    assert score(np.zeros(2), np.full(2, 1e6), 0, None)[0]["mae"] == 1e6


@pytest.mark.parametrize("predicted", [[0, 2], [0, -1], [0, 0.5], [0, np.nan], ["a", "b"], [0]])
def test_predictions_that_are_not_one_code_a_row_are_refused(predicted):
    with pytest.raises(ValueError, match=r"whole numbers|1 predictions for 2 rows"):
        score(np.array([0, 1]), np.array(predicted), 2, 1)


def test_memory_grows_with_the_classes_and_not_their_square():
    truth = np.arange(20_000)
    tracemalloc.start()
    scores, _ = score(truth, truth, 20_000, None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert scores["f1"] == 1
    assert peak < 10**7


@quick
@given(st.integers(0, 2**16), st.integers(2, 5))
def test_roc_auc_is_the_mean_over_the_classes_present(seed, classes):
    rng = np.random.default_rng(seed)
    truth = np.append(rng.integers(classes, size=6), [0, 1])
    scores = rng.integers(-2, 3, size=(8, classes)).astype(float)
    areas = [metrics.roc_auc_score(truth == code, scores[:, code]) for code in set(truth)]
    assert roc_auc(truth, scores) == pytest.approx(np.mean(areas))


def roc_auc(truth, y_score):
    return score(truth, truth, y_score.shape[1], None, y_score=y_score)[0].get("roc_auc")


def test_roc_auc_is_undefined_for_one_class_or_missing_scores():
    assert roc_auc(np.array([1, 1]), np.array([[0.8, 0.2], [0.6, 0.4]])) is None
    assert roc_auc(np.array([0, 1]), np.array([[0.8, 0.2], [np.nan, np.nan]])) is None


@quick
@given(st.integers(0, 2**16), st.integers(2, 5), st.booleans())
def test_scores_of_probabilities_equal_scikit_learns(seed, classes, weighted):
    rng = np.random.default_rng(seed)
    truth = np.append(rng.integers(classes, size=20), np.arange(classes))
    counts = rng.integers(1, 4, size=(len(truth), classes))  # so that many are equal
    y_score, weights = (
        counts / counts.sum(1)[:, None],
        some_weights(len(truth)) if weighted else None,
    )
    given = {"sample_weight": weights}
    theirs = y_score[:, 1] if classes == 2 else y_score
    expected = {
        "roc_auc": metrics.roc_auc_score(truth, theirs, multi_class="ovr", **given),
        "average_precision": metrics.average_precision_score(truth, theirs, **given),
        "log_loss": metrics.log_loss(truth, theirs, **given),
        "brier": np.average(((y_score - np.eye(classes)[truth]) ** 2).sum(1), weights=weights),
    }
    if classes == 2:
        expected["brier"] = metrics.brier_score_loss(truth, theirs, **given)
    rest = {"y_score": y_score, "weights": weights}
    found = score(truth, truth, classes, 1 if classes == 2 else None, is_probability=True, **rest)[
        0
    ]
    assert {name: found[name] for name in Y_SCORE_METRICS} == pytest.approx(expected, abs=1e-14)
    assert not {"log_loss", "brier"} & score(truth, truth, classes, None, **rest)[0].keys()


def test_a_whole_weight_counts_as_that_many_rows():
    rng = np.random.default_rng(0)
    (truth, predicted), times = rng.normal(size=(2, 30)), rng.integers(1, 4, 30)
    repeated = score(truth.repeat(times), predicted.repeat(times), 0, None)[0]
    assert score(truth, predicted, 0, None, weights=times / times.mean())[0] == pytest.approx(
        repeated
    )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", METRICS)
def test_a_row_s_influence_is_what_the_score_loses_without_it(name, weighted):
    metric, rng = METRICS[name], np.random.default_rng(0)
    rows = {"weights": rng.uniform(0.5, 1.5, 400)} if weighted else {}
    if metric.task == "regression":
        truth, kind = rng.normal(size=400), {"classes": 0}
        rows |= {"truth": truth, "predicted": truth + rng.normal(0, 0.5, 400)}
    else:
        truth, kind = rng.integers(2, size=400), {"classes": 2, "positive": 1}
        chance = np.clip(0.35 + 0.3 * truth + rng.normal(0, 0.2, 400), 0.1, 0.9).round(1)
        rows |= {"truth": truth, "predicted": (chance > 0.5).astype(int)}
        rows["y_score"] = np.column_stack([1 - chance, chance])

    def outcome(kept):
        parts = {name: values[kept] for name, values in rows.items()}
        if weighted:
            parts["weights"] /= parts["weights"].mean()
        return Outcome(**parts, **kind, is_probability=True)

    every = np.arange(400)
    without = np.array([metric.value(outcome(np.delete(every, row))) for row in every])
    jackknife = without.mean() - without
    found = metric.influences(outcome(every))
    assert np.abs(found - jackknife).max() < 0.05 * np.abs(jackknife).max()


def test_scoring_and_comparing_import_no_heavy_library(pytestconfig):
    code = (
        "import sys, bench.stats.choice, bench.report.terminal;"
        "print(*{'scipy', 'sklearn', 'pandas', 'matplotlib'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", code]
    assert subprocess.check_output(command, cwd=pytestconfig.rootpath).strip() == b""
