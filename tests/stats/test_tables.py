"""Ranks, wins and scores over many tables."""

from io import StringIO

import numpy as np
import pytest
from rich.console import Console
from scipy import stats

from bench.records.schema import CUT_FOR_TIME, Fold
from bench.report.terminal import show_results
from bench.stats.choice import Question
from bench.stats.summary import ONLY_CLASSIFIES
from bench.stats.tables.friedman import critical_difference, friedman, ranks_of
from bench.suite.schema import Select
from tests.stats.made_up_tables import by_chance, ranked, saved, table, wrong


def tables(folder, count, errors, **experiment):
    made = [table(folder, number, **experiment) for number in range(count)]
    for each in made:
        for model, mistakes in errors.items():
            each.add(model, wrong(mistakes))
    return made


def by_name(ranks):
    return {model.model: model for model in (*ranks.ranked, *ranks.unranked)}


def test_ranks_and_the_test_agree_with_scipy_and_the_difference_with_demsar():
    scores = np.random.default_rng(0).normal([0, 0, 0.3, 0.6], size=(40, 4)).round(1)
    ranks = ranks_of(scores)
    assert (ranks == stats.rankdata(-scores, axis=1)).all()
    assert friedman(ranks) == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue, abs=0.01)
    assert critical_difference(4, 14) == pytest.approx(1.25, abs=0.005)  # his worked example


def test_equal_models_seldom_differ():
    ranks = ranks_of(np.random.default_rng(0).integers(0, 4, (200, 6, 4)).astype(float))
    assert sum(friedman(each) <= 0.05 for each in ranks) <= 15


@pytest.mark.parametrize(("count", "is_shown"), [(5, False), (6, True)])
def test_a_claim_takes_six_tables(tmp_path, count, is_shown):
    ranks = ranked(tables(tmp_path, count, {"a": 10, "b": 50})).overall
    assert ranks.beats(*ranks.ranked) == is_shown
    assert [len(group) for group in ranks.groups()] == ([] if is_shown else [2])


def test_a_win_needs_evidence_and_scores_run_from_the_baseline(tmp_path):
    close, clear = tables(tmp_path, 2, {"a": 20, "c": 60})
    models = by_name(ranked([close.add("b", wrong(21)), clear.add("b", wrong(60))]).overall)
    assert [(m.wins, m.ties, m.mean_rank) for m in models.values()] == [
        (1, 1, 1),
        (0, 1, 2.25),
        (0, 0, 2.75),
    ]
    assert models["a"].normalised == 1
    assert models["c"].normalised == pytest.approx((0.7 - 0.5) / (0.9 - 0.5))


def test_nobody_wins_where_nobody_beats_the_baseline(tmp_path):
    ranks = ranked(tables(tmp_path, 2, {"a": 96, "b": 140})).overall
    assert [(m.wins, m.ties, m.normalised) for m in ranks.ranked] == [(0, 0, None)] * 2


def test_a_failure_ranks_last_an_unsuited_model_nowhere_and_a_cut_is_no_evidence(tmp_path):
    made = tables(tmp_path, 12, {"a": 20, "b": 40})
    for each in made[1:]:
        each.add("broken", status="failed").add("narrow", wrong(5))
        each.add("slow", status="skipped", notes=(CUT_FOR_TIME,))
    made[0].add("broken", wrong(0)).add("slow", status="timeout")
    made[0].add("narrow", status="skipped", notes=(ONLY_CLASSIFIES,))
    ranks = ranked(made).overall
    a, broken, narrow, slow = map(by_name(ranks).get, ("a", "broken", "narrow", "slow"))
    assert broken.mean_rank == pytest.approx((1 + 11 * 3.5) / 12)
    assert broken.normalised == pytest.approx(1 / 12)
    assert (narrow.mean_rank, narrow.wins) == (None, 11)
    assert (slow.outcomes["cut"], slow.outcomes["timeout"]) == (11, 1)
    assert ranks.beats(a, broken) and not ranks.beats(a, slow)


def test_a_large_grid_is_not_flattered(tmp_path):
    made = by_chance(tmp_path, np.random.default_rng(0), 30, {"one": 1, "many": 12})
    ranks = ranked(made).overall
    raw = [[t.models[m].result.mean("f1") for m in ("one", "many")] for t in ranks.tables]
    assert sum(many > one for one, many in raw) >= 25
    assert ranks.difference is None


def test_a_race_is_judged_at_the_last_round_that_every_model_ran(tmp_path):
    made = [table(tmp_path, number, select=Select(race=True)) for number in range(2)]
    for each in made:
        each.add("kept", wrong(40), rows=400, fit_s=(2.0,)).add("kept", wrong(5), fit_s=(50.0,))
        each.add("left", wrong(30), rows=400, fit_s=(1.0,))
        each.add("kept", wrong(5), fold=Fold(index=1))
    made[1].add("left", wrong(30), fit_s=(25.0,))
    ranks = ranked(made).overall
    assert [(t.leader.config.model, t.leader.config.rows) for t in ranks.tables] == [
        ("left", 400),
        ("kept", 1000),
    ]
    assert len(ranks.tables[1].leader.cases) == 1
    assert by_name(ranks)["kept"].relative_time["fit"] == pytest.approx(2)


def test_a_copy_of_a_table_counts_once(tmp_path):
    many = ranked(tables(tmp_path, 6, {"a": 10, "b": 50}, data="the same"))
    assert (len(many.overall.tables), many.overall.p_value) == (1, None)


def test_a_model_over_a_limit_on_time_ranks_last(tmp_path):
    made = [each.add("slow", wrong(1), fit_s=(9.0,)) for each in tables(tmp_path, 2, {"a": 30})]
    first, last = ranked(made, Question(max_fit_s=2)).overall.ranked
    assert (first.model, last.outcomes) == ("a", {"over limit": 2})


@pytest.mark.parametrize("count", [3, 50])
def test_the_summary_fits_one_screen(tmp_path, count):
    made = tables(tmp_path, count, {f"hist_gradient_booster_{n}": 10 + n for n in range(20)})
    made[0].add("narrow", wrong(3))
    for each in made:
        each.add("slow", status="skipped", notes=(CUT_FOR_TIME,))
    show_results(saved(made), Console(file=(text := StringIO()), width=80))
    assert f"over {count} tables: hist_gradient_booster_0," in text.getvalue()
    assert 18 <= len(text.getvalue().splitlines()) <= 22
