"""The baseline is the best that ignores the features, and noise rarely beats it."""

from itertools import product

import numpy as np
import pytest

from bench.metrics import METRICS, PREDICTION_METRICS, Y_SCORE_METRICS, Outcome, metrics_for
from bench.records.schema import Fold
from bench.splits import Split
from bench.stats.choice import Question, choose
from bench.suite.schema import Select
from tests.stats.made_up_runs import DATASET, TRUTH, MadeUpRun, mistaken

TARGETS = {
    "balanced": (0.5, 0.5),
    "imbalanced": (0.8, 0.2),
    "rare": (0.97, 0.03),
    "six classes": (0.4, 0.25, 0.15, 0.1, 0.07, 0.03),
    "skewed numbers": (),
}
ROWS = 450


def draw(rng, shares, rows):
    return rng.choice(len(shares), rows, p=shares) if shares else rng.lognormal(size=rows)


def fitted(cells, y, train, test, classes, balanced):
    """A tree of one level: each cell's commonest class and probabilities, or its median."""
    if not classes:
        medians = [np.median(y[train][cells[train] == cell]) for cell in range(cells.max() + 1)]
        return np.array(medians)[cells[test]], None
    counts = np.zeros((cells.max() + 1, classes))
    np.add.at(counts, (cells[train], y[train]), 1)
    smoothed = counts + (counts.sum(0) + 1) / len(train)
    probabilities = (smoothed / smoothed.sum(1)[:, None])[cells[test]]
    return (counts / np.maximum(counts.sum(0) * balanced, 1)).argmax(1)[cells[test]], probabilities


def claims(folder, rng, shares, folds, models, signal=0.0):
    """For each metric, whether a search says that it beats the baseline."""
    y, classes = draw(rng, shares, ROWS), len(shares)
    made = MadeUpRun(folder, classes=classes, split=Split(folds=folds), y_scores=True)
    parts = np.array_split(rng.permutation(ROWS), folds or 3)
    for model in range(models):
        cells = rng.integers((6, 60, 300)[model % 3] if classes else 6, size=ROWS)
        if model == 0:
            telling = y if classes else y.argsort().argsort() * 6 // ROWS
            cells = np.where(rng.random(ROWS) < signal, telling, cells)
        for index, test in enumerate(parts[: folds or 1]):
            train = np.setdiff1d(np.arange(ROWS), test)
            predicted, chances = fitted(cells, y, train, test, classes, balanced=model % 2 == 0)
            made.add(
                f"model{model}", predicted, y[test], fold=Fold(index=index), probabilities=chances
            )
    run = made.save()
    metrics = metrics_for("classification" if classes else "regression", classes)
    # Test rows of one class have no ROC AUC, and so no choice.
    choices = {metric: choose(run, DATASET, Question(metric)) for metric in metrics}
    return {metric: bool(choice and choice.beats_baseline) for metric, choice in choices.items()}


def rates(folder, trials, *search):
    rng = np.random.default_rng(0)
    found = [claims(folder / str(trial), rng, *search) for trial in range(trials)]
    shares = {metric: np.mean([each[metric] for each in found]) for metric in found[0]}
    print(", ".join(f"{metric} {share:.1%}" for metric, share in shares.items()))
    return shares


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    ("trials", "folds", "models"),
    [
        (20, None, 6),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [(200, None, 1), (200, None, 30), (100, 5, 6)]
        ),
    ],
)
def test_noise_rarely_beats_the_baseline(tmp_path, target, trials, folds, models):
    assert max(rates(tmp_path, trials, TARGETS[target], folds, models).values()) <= 0.05


@pytest.mark.parametrize("target", ["balanced", "imbalanced", "six classes", "skewed numbers"])
@pytest.mark.parametrize(
    ("trials", "folds"), [(5, 5), pytest.param(100, None, marks=pytest.mark.slow)]
)
def test_a_real_signal_beats_it(tmp_path, target, trials, folds):
    found = rates(tmp_path, trials, TARGETS[target], folds, 6, 0.9)
    for metric in ("f1", "mcc", *Y_SCORE_METRICS) if TARGETS[target] else ["mae"]:
        assert found[metric] >= 0.95, metric


@pytest.mark.parametrize("name", PREDICTION_METRICS)
def test_nothing_that_ignores_the_features_scores_better(tmp_path, name):
    metric, rng = METRICS[name], np.random.default_rng(0)
    if metric.task == "regression":
        classes, truth = 0, rng.lognormal(size=201)
        blind = [Outcome(truth, np.full(201, c), 0) for c in np.linspace(0, 3, 601)]
    else:
        classes, truth = 2, (np.arange(10**4) < 2000).astype(int)
        shares = np.linspace(0, 1, 101)
        blind = [Outcome.of_counts(np.outer([8000, 2000], [1 - q, q]), 1) for q in shares]
    run = MadeUpRun(tmp_path, classes=classes).add("tree", truth, truth).save()
    best = metric.sign * max(metric.sign * metric.value(outcome) for outcome in blind)
    assert choose(run, DATASET, Question(name)).baseline == pytest.approx(best, abs=1e-4)


def test_the_baseline_of_probabilities_is_the_classes_shares(tmp_path):
    truth = (np.arange(200) < 40).astype(int)
    made = MadeUpRun(tmp_path, y_scores=True)
    run = made.add("tree", truth, truth, probabilities=np.eye(2)[truth]).save()
    found = [choose(run, DATASET, Question(name)).baseline for name in Y_SCORE_METRICS]
    assert found == pytest.approx([0.5, 0.2, -0.2 * np.log(0.2) - 0.8 * np.log(0.8), 0.16])


def test_knowing_the_level_of_each_period_is_no_skill(tmp_path):
    def beats(**split):
        made = MadeUpRun(tmp_path / str(len(split)), classes=0, split=Split(folds=5, **split))
        for index, noise in enumerate(np.random.default_rng(0).normal(size=(5, 200))):
            level = np.full(200, 5.0 * (index % 2))
            made.add("tree", level, level + noise, fold=Fold(index=index))
        return choose(made.save(), DATASET, Question("rmse")).beats_baseline

    assert (beats(), beats(time="day")) == (True, False)


def test_finding_the_few_rows_of_a_rare_class_may_be_luck(tmp_path):
    truth, predicted = (np.arange(200) < 3).astype(int), (np.arange(200) < 100).astype(int)
    run = MadeUpRun(tmp_path).add("tree", predicted, truth).save()
    assert choose(run, DATASET, Question("balanced_accuracy")).beats_baseline is False


def test_those_dropped_at_an_earlier_stage_count_as_tries(tmp_path):
    def beats(dropped):
        made = MadeUpRun(tmp_path / str(dropped))
        made.add("svm", mistaken(TRUTH, range(82)), fold=Fold(stage=1))
        for index in range(dropped):
            made.add("tree", mistaken(TRUTH, range(index, index + 100)), params={"n": index})
        return choose(made.save(), DATASET).beats_baseline

    assert (beats(0), beats(20)) == (True, False)


def test_small_folds_share_one_constant(tmp_path):
    made = MadeUpRun(tmp_path, classes=0, split=Split(folds=20))
    for index, value in enumerate(np.arange(20.0)[:, None]):
        made.add("tree", value + 0.5, value, fold=Fold(index=index))
    choice = choose(made.save(), DATASET, Question("mae"))
    assert (choice.baseline, choice.beats_baseline) == (5, True)


@pytest.mark.parametrize(("classes", "real"), list(product([60, 250], [True, False])))
def test_more_classes_than_a_confusion_matrix_keeps(tmp_path, classes, real):
    truth = np.arange(1000) % classes
    guesses = np.random.default_rng(0).permutation(truth)
    predicted = np.where(real & (np.arange(1000) < 300), truth, guesses)
    choice = choose(
        MadeUpRun(tmp_path, classes=classes).add("knn", predicted, truth).save(), DATASET
    )
    assert (choice.baseline, choice.beats_baseline) == (1 / classes, real)


def test_those_that_a_race_left_on_a_sample_count_as_tries(tmp_path):
    def beats(race):
        made = MadeUpRun(tmp_path / str(race), select=Select(race=race))
        made.add("svm", mistaken(TRUTH, range(82)))
        for index in range(20):
            made.add("tree", mistaken(TRUTH, range(100)), params={"n": index}, rows=400)
        return choose(made.save(), DATASET).beats_baseline

    assert (beats(False), beats(True)) == (True, False)


def test_the_same_labels_with_other_probabilities_are_other_tries(tmp_path):
    def beats(others):
        made = MadeUpRun(tmp_path / str(others), y_scores=True)
        for index in range(others + 1):
            chance = 0.2 + 0.1 * mistaken(TRUTH, range(82 + index))
            given = {"params": {"n": index}, "probabilities": np.c_[1 - chance, chance]}
            made.add("tree", 0 * TRUTH, **given)
        return choose(made.save(), DATASET, Question("roc_auc")).beats_baseline

    assert (beats(0), beats(20)) == (True, False)


def test_a_cheaper_model_must_beat_the_baseline_too(tmp_path):
    """With a rare class, finding none of it costs little accuracy."""
    truth = (np.arange(10_000) < 100).astype(int)
    made = MadeUpRun(tmp_path).add("svm", mistaken(truth, range(75)), truth, fit_s=(9.0,))
    # As often wrong as the baseline, nearly, and mostly elsewhere than the best.
    made.add("tree", mistaken(truth, range(100, 195)), truth, fit_s=(0.1,))
    choice = choose(made.save(), DATASET, Question("accuracy"))
    assert choice.beats_baseline and len(choice.tied) == 2
    assert choice.recommended is choice.best
