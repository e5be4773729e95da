"""Seeded simulations: equal models are called different about as often as the stated 5%."""

import numpy as np
import pytest
from scipy.special import softmax

from bench.metrics import METRICS, Y_SCORE_METRICS, score
from bench.records.schema import Fold
from bench.splits import Split
from bench.stats.analysis import Analysis
from bench.stats.choice import Question, choose
from bench.stats.uncertainty import interval
from tests.stats.made_up_runs import DATASET, MadeUpRun

TRIALS = 2000
TWO, FIVE, NUMBERS = (0.75, 0.25), (0.5, 0.3, 0.1, 0.06, 0.04), ()


def equal_models(rng, shares, rows, count):
    """Each errs in its own way, but all find the same rows hard."""
    hard, own = rng.normal(size=rows), rng.normal(size=(count, rows))
    if not shares:
        truth = rng.normal(size=rows) * 3
        return truth, truth + hard + own
    truth, *guesses = rng.choice(len(shares), (count + 1, rows), p=shares).astype(np.uint8)
    return truth, np.where(hard + own < 1, truth, guesses)


def probabilities_of(rng, predicted, shares, metric):
    """Higher for the predicted class, with noise of the model's own."""
    if metric not in Y_SCORE_METRICS:
        return None
    chosen = np.eye(len(shares))[predicted]
    if METRICS[metric].higher_is_better:
        return softmax(1.5 * chosen + rng.normal(0, 0.7, chosen.shape), 1)
    # By a loss those would hardly beat the baseline, and half that lead caps the margin of a tie.
    return softmax(2 * chosen + np.log(shares) / 2 + rng.normal(0, 0.3, chosen.shape), 1)


@pytest.mark.parametrize(
    ("shares", "metric", "count"),
    [
        (TWO, "f1", 2),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                (FIVE, "f1", 6),
                (NUMBERS, "r2", 2),
                (TWO, "accuracy", 2),
                (TWO, "f1", 20),
                (TWO, "positive_precision", 2),
                (FIVE, "balanced_accuracy", 2),
                (NUMBERS, "rmse", 6),
                (NUMBERS, "mae", 2),
                *(
                    (shares, name, 2)
                    for shares in (TWO, FIVE)
                    for name in ("mcc", *Y_SCORE_METRICS)
                ),
            ]
        ),
    ],
)
def test_one_split(tmp_path, shares, metric, count):
    rng = np.random.default_rng(0)
    truth, (predicted,) = equal_models(rng, shares, 500_000, 1)
    y_score = probabilities_of(rng, predicted, shares, metric)
    rest = {"y_score": y_score, "is_probability": y_score is not None}
    true_score = score(truth, predicted, len(shares), 1 if shares == TWO else None, **rest)[0][
        metric
    ]
    different = tied = covered = 0
    for trial in range(TRIALS):
        truth, predictions = equal_models(rng, shares, 500, count)
        made = MadeUpRun(tmp_path / str(trial), classes=len(shares), y_scores=True)
        for index, predicted in enumerate(predictions):
            chances = probabilities_of(rng, predicted, shares, metric)
            made.add(f"model{index}", predicted, truth, probabilities=chances)
        run = made.save()
        choice = choose(run, DATASET, Question(metric))
        different += (count - len(choice.tied) - len(choice.inconclusive)) / (count - 1)
        tied += (len(choice.tied) - 1) / (count - 1)
        first = next(result for result in choice.ranked if result.config.model == "model0")
        low, high = interval(run, first, metric)
        covered += low <= true_score <= high
    print(f"called different {different / TRIALS:.1%}, tied {tied / TRIALS:.1%}")
    print(f"covered {covered / TRIALS:.1%}")
    # The best of many is lucky, so fewer of the rest are shown to be close to it.
    assert tied / TRIALS >= (0.9 if count == 2 else 0.75)
    assert 0.02 <= different / TRIALS <= 0.08
    assert 0.92 <= covered / TRIALS <= 0.98


@pytest.mark.parametrize("kind", ["clusters", "weights"])
@pytest.mark.parametrize("trials", [300, pytest.param(TRIALS, marks=pytest.mark.slow)])
def test_rows_that_count_for_less_than_their_number(tmp_path, kind, trials):
    """Forty subjects whose rows are mostly all right or all wrong; or very unequal weights."""
    rng, subject = np.random.default_rng(0), np.arange(800) // 20
    covered = different = 0
    for trial in range(trials):
        truth, weights = rng.integers(2, size=800), rng.lognormal(size=800)
        given = (
            {"clusters": subject} if kind == "clusters" else {"weights": weights / weights.mean()}
        )
        made = MadeUpRun(tmp_path / str(trial))
        for model in ("a", "b"):
            chance = rng.beta(1.4, 0.6, 40)[subject] if kind == "clusters" else 0.7
            made.add(model, np.where(rng.random(800) < chance, truth, 1 - truth), truth, **given)
        choice = choose(run := made.save(), DATASET, Question("accuracy"))
        low, high = interval(
            run, next(r for r in choice.ranked if r.config.model == "a"), "accuracy"
        )
        covered += low <= 0.7 <= high
        different += len(choice.tied) + len(choice.inconclusive) < 2
    print(f"called different {different / trials:.1%}, covered {covered / trials:.1%}")
    assert 0.02 <= different / trials <= 0.08
    assert 0.92 <= covered / trials <= 0.98


@pytest.mark.parametrize("trials", [100, pytest.param(TRIALS, marks=pytest.mark.slow)])
def test_the_headline_allows_for_the_choice_among_many(tmp_path, trials):
    rng, lucky, left, covered = np.random.default_rng(0), [], [], 0
    for trial in range(trials):
        truth, predictions = equal_models(rng, TWO, 300, 20)
        made = MadeUpRun(tmp_path / str(trial))
        for index, predicted in enumerate(predictions):
            made.add(f"model{index}", predicted, truth)
        found = Analysis(made.save(), DATASET, Question("accuracy"))
        truth, (predicted,) = equal_models(rng, TWO, 300, 1)
        new, (low, high) = np.mean(truth == predicted), found.expected.interval
        lucky.append(found.choice.best.mean("accuracy") - new)
        left.append(found.expected.score - new)
        covered += low <= new <= high
    print(f"too high by {np.mean(lucky):.4f}, then {np.mean(left):.4f}, {covered / trials:.1%} in")
    assert abs(np.mean(left)) < 0.2 * np.mean(lucky)
    assert covered / trials >= 0.92


def nearest_centroid(features, labels, train, test):
    low, high = (features[train][labels[train] == code].mean(0) for code in (0, 1))
    return ((features[test] - (low + high) / 2) @ (high - low) > 0).astype(np.uint8)


@pytest.mark.parametrize(
    ("splits", "predictions"),
    [(3, True), (10, True), (10, False)],
)
@pytest.mark.slow
def test_several_splits(tmp_path, splits, predictions):
    """Two learners on equally telling features, fitted on overlapping rows."""
    rng, different, tied = np.random.default_rng(0), 0, 0
    for trial in range(TRIALS):
        labels = rng.integers(2, size=600)
        views = rng.normal(size=(2, 600, 5)) + labels[:, None] / 2
        made = MadeUpRun(tmp_path / str(trial), split=Split(seeds=tuple(range(splits))))
        for seed in range(splits):
            test, train = np.split(rng.permutation(600), [180])
            for index, features in enumerate(views):
                predicted = nearest_centroid(features, labels, train, test)
                made.add(f"model{index}", predicted, labels[test], fold=Fold(seed=seed))
        choice = choose(made.save(predictions=predictions), DATASET)
        different += len(choice.tied) + len(choice.inconclusive) < 2
        tied += len(choice.tied) == 2
    print(f"called different {different / TRIALS:.1%}, tied {tied / TRIALS:.1%}")
    assert 0.02 <= different / TRIALS <= 0.08
