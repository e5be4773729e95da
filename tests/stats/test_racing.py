"""Who stays in a race, on runs whose predictions the test chooses."""

import numpy as np
import pytest

from bench.stats import summary
from bench.stats.racing import MIN_KEPT, MIN_KEPT_GROWING, survivors
from bench.stats.summary import Ranking
from tests.stats.made_up_runs import DATASET, MadeUpRun, mistaken

TRUTH = np.arange(2000) % 2


def staying(folder, wrong, *, grows, favoured=None, truth=TRUTH, metric="accuracy"):
    """`wrong` gives the rows that each model gets wrong."""
    made = MadeUpRun(folder)
    for model, rows in wrong.items():
        made.add(model, mistaken(truth, list(rows)), truth)
    run, ranking = made.save(), Ranking(metric)
    found = summary.results(run, DATASET)
    standing = ranking.order(found) or found
    kept = survivors(run, standing, ranking, lambda c: c.model in (favoured or wrong), grows=grows)
    return [result.config.model for result in kept]


@pytest.mark.parametrize("grows", [False, True])
def test_one_clearly_behind_drops_out_and_one_within_the_noise_stays(tmp_path, grows):
    wrong = {"poor": range(600), "close": range(200, 410), "leader": range(200)}
    assert staying(tmp_path, wrong, grows=grows) == ["leader", "close"]


@pytest.mark.parametrize(("grows", "kept"), [(False, ["leader"]), (True, ["leader", "just"])])
def test_a_sure_but_small_gap_is_forgiven_while_the_rows_grow(tmp_path, grows, kept):
    assert staying(tmp_path, {"leader": range(200), "just": range(220)}, grows=grows) == kept


@pytest.mark.parametrize(
    ("count", "grows", "kept"),
    [(4, False, MIN_KEPT), (10, False, 6), (33, True, MIN_KEPT_GROWING)],
)
def test_of_many_within_the_noise_only_the_best_share_stays(tmp_path, count, grows, kept):
    wrong = {f"m{n:02}": range(45 * n, 45 * n + 400 + n // 4) for n in range(count)}
    assert staying(tmp_path, wrong, grows=grows) == list(wrong)[:kept]


@pytest.mark.parametrize(
    ("other", "grows", "kept"),
    [
        (range(200, 405), False, ["favourite"]),
        (range(200, 395), False, ["other", "favourite"]),
        (range(200, 395), True, ["favourite"]),
        (range(200, 300), True, ["other"]),
    ],
)
def test_one_not_favoured_must_lead_and_clearly_if_the_rows_grow(tmp_path, other, grows, kept):
    wrong = {"favourite": range(200), "other": other}
    assert staying(tmp_path, wrong, grows=grows, favoured=["favourite"]) == kept


def test_a_few_rare_rows_put_nobody_out(tmp_path):
    truth, wrong = (np.arange(2000) < 10).astype(int), {"leader": (), "poor": range(500)}
    assert staying(tmp_path, wrong, grows=False, truth=truth) == ["leader", "poor"]


def test_with_no_scores_the_favoured_stay(tmp_path):
    wrong = {"favourite": range(500), "other": ()}
    kept = staying(tmp_path, wrong, grows=False, favoured=["favourite"], metric="roc_auc")
    assert kept == ["favourite"]


def test_one_huge_value_puts_nobody_out(tmp_path):
    rng = np.random.default_rng(0)
    truth = np.append(rng.normal(size=299), 100)
    made, steady = MadeUpRun(tmp_path, classes=0), np.append(truth[:-1] / 2, 0)
    made.add("steady", steady, truth).add("lucky", np.append(steady[:-1], 15), truth)
    run, ranking = made.save(), Ranking("r2")
    standing = ranking.order(summary.results(run, DATASET))
    assert ranking.score(standing[0]) - ranking.score(standing[1]) > 0.2
    assert survivors(run, standing, ranking, lambda _: True, grows=True) == standing


def test_on_few_rows_a_lucky_other_puts_no_favourite_out(tmp_path):
    wrong = {"lucky": range(10), "favourite": range(20), "second": range(24), "poor": range(60)}
    kept = staying(tmp_path, wrong, grows=False, favoured=list(wrong)[1:], truth=TRUTH[:150])
    assert kept == ["lucky", "favourite", "second"]
