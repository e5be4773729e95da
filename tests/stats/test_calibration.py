"""Seeded simulations: equal models are called different about as often as the stated 5%."""

import numpy as np
import pytest

from bench.metrics import score
from bench.records.schema import Fold
from bench.splits import Split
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
            ]
        ),
    ],
)
def test_one_split(tmp_path, shares, metric, count):
    rng = np.random.default_rng(0)
    truth, (predicted,) = equal_models(rng, shares, 500_000, 1)
    true_score = score(truth, predicted, len(shares), 1 if shares == TWO else None)[0][metric]
    different = tied = covered = 0
    for trial in range(TRIALS):
        truth, predictions = equal_models(rng, shares, 500, count)
        made = MadeUpRun(tmp_path / str(trial), classes=len(shares))
        for index, predicted in enumerate(predictions):
            made.add(f"model{index}", predicted, truth)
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


def nearest_centroid(features, labels, train, test):
    low, high = (features[train][labels[train] == code].mean(0) for code in (0, 1))
    return ((features[test] - (low + high) / 2) @ (high - low) > 0).astype(np.uint8)


@pytest.mark.parametrize(
    ("splits", "predictions"),
    [(3, True), *(pytest.param(10, kept, marks=pytest.mark.slow) for kept in (True, False))],
)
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
