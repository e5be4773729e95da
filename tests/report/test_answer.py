"""The first screen's words."""

import numpy as np

from bench.records.schema import End, Fold, SkippedExperiment
from bench.report.answer import selection_bias
from bench.report.blocks import Bold
from bench.report.csv_tables import result_rows
from bench.report.leaderboard import leaderboard, top_results
from bench.report.sections.grid_tables import grid_tables
from bench.report.sections.selection import holdouts
from bench.report.warnings import dataset_warnings, run_warnings
from bench.splits import Split
from bench.suite.schema import Holdout, Select
from tests.report.made_up import with_baseline, wrong
from tests.report.pages import answer_of, found_in, shown, table_rows
from tests.stats.made_up_runs import TRUTH, MadeUpRun


def three_models(folder):
    made = with_baseline(folder).add("svm", wrong(20), fit_s=(9.0,))
    return made.add("tree", wrong(21, start=5), fit_s=(0.5,)).add("knn", wrong(70), fit_s=(0.01,))


def test_names_the_best_and_one_as_good_but_cheaper(tmp_path):
    run = three_models(tmp_path).add("tree", wrong(20), fit_s=(0.5,)).save()
    words = answer_of(run)
    assert "Best: svm. Expect macro F1 0.9000 on new rows (95% interval" in words
    assert "It scored 0.9000 here, as the best of 3. It fits in 9 s" in words
    assert "Use tree, which is nearly as good and much cheaper: macro F1 0.9000" in words
    assert "not shown to be better" not in words
    verdicts = {row["model"]: row["verdict"] for row in result_rows(run)}
    assert verdicts == {"svm": "best", "tree": "recommended", "knn": None, "dummy": "baseline"}
    found = found_in(run)
    assert leaderboard(found, top_results(found, 9), ["model", "verdict"]).rows == [
        ["svm", "best"],
        [Bold("tree"), "recommended"],
        ["knn", ""],
        ["dummy", "baseline"],
    ]
    assert selection_bias(found) == ""


def test_claims_no_tie_or_lead_that_it_could_not_test(tmp_path):
    words = answer_of(run := three_models(tmp_path).save(predictions=False))
    assert "chosen from 3 configurations on the rows that score it" in selection_bias(found_in(run))
    assert "Ties are unknown" in words
    assert "Use" not in words


def test_a_budget_changes_the_answer(tmp_path):
    run = three_models(tmp_path).save()
    words = answer_of(run, max_fit_s=0.1)
    assert "Best: knn." in words
    assert "Budget: 100 ms to fit. It leaves out 2 configurations." in words
    assert "No configuration meets the budget" in answer_of(run, max_predict_s=1e-9)


def test_says_when_the_winner_is_no_better_than_the_baseline(tmp_path):
    run = with_baseline(tmp_path).add("tree", wrong(98)).save()
    assert "not shown to be better than the baseline" in answer_of(run, rank_by="accuracy")


def test_guessing_is_the_baseline_where_it_beats_the_dummy(tmp_path):
    words = answer_of(with_baseline(tmp_path).add("tree", wrong(98)).save())
    assert "The winner is not shown to be better than the baseline." in words
    assert "0.5000 by guessing each class in proportion; the dummy scores 0.3333." in words


def test_the_hold_out_is_set_against_the_baseline(tmp_path):
    for mistakes, verdict in (20, "better"), (98, "not shown to be better"):
        made = MadeUpRun(tmp_path / verdict, select=Select(holdout=Holdout(seeds=(7,))))
        made.add("svm", wrong(10), fold=Fold(holdout=7))
        made.add("svm", wrong(mistakes), fold=Fold(phase="final", holdout=7))
        assert f"it is {verdict} than the baseline, which scores 0.5000" in answer_of(made.save())


def test_a_wide_interval_is_called_inconclusive(tmp_path):
    truth = np.linspace(0, 1, 200)
    made = MadeUpRun(tmp_path, classes=0).add("tree", truth + 0.1, truth)
    run = made.add("linear", truth + 9 * (truth == 0), truth, fit_s=(0.1,)).save()
    assert "Inconclusive, so not recommended: linear at -3.8" in answer_of(run)
    found = found_in(run)
    assert leaderboard(found, top_results(found, 9), ["verdict"]).rows == [
        ["best"],
        ["inconclusive"],
    ]


def test_a_row_with_no_score_is_still_shown(tmp_path):
    run = MadeUpRun(tmp_path).add("tree").add("mlp", scores={}).save()
    assert "mlp: 1 configuration, best macro F1 n/a" in shown(grid_tables, run)[0]
    assert dataset_warnings(found_in(run)) == ["Not ranked, since macro F1 is undefined: mlp."]


def test_each_hold_out_shows_its_own_winner(tmp_path):
    made = MadeUpRun(tmp_path, select=Select(holdout=Holdout(seeds=(7, 8, 9))))
    for seed, (winner, loser) in {7: ("svm", "knn"), 8: ("knn", "svm"), 9: ("svm", "knn")}.items():
        made.add(winner, wrong(10), fold=Fold(holdout=seed))
        made.add(loser, wrong(50), fold=Fold(holdout=seed))
    made.add("svm", wrong(20), fold=Fold(phase="final", holdout=7))
    made.add("knn", wrong(40), fold=Fold(phase="final", holdout=8))
    # Left from an earlier attempt, whose search had another winner.
    made.add("svm", TRUTH, fold=Fold(phase="final", holdout=8))
    run = made.save()
    assert "Final hold-out: macro F1 0.9000" in answer_of(run)
    assert "from 0.8000 to 0.9000" in answer_of(run)
    assert not selection_bias(found_in(run))
    assert [row[:4] for row in table_rows(shown(holdouts, run)[0])[1:]] == [
        ["7", "svm", "0.9500", "0.9000"],
        ["8", "knn", "0.9500", "0.8000"],
        ["9", "svm", "0.9500", "not scored"],
    ]


def test_the_gpu_note_is_for_gpu_runs_alone(tmp_path):
    fell_back = MadeUpRun(tmp_path / "a", gpu_note="Too small.", start={"fallback": "no driver"})
    (warning,) = run_warnings(fell_back.save())
    assert "every figure is the CPU's: no driver" in warning

    made = MadeUpRun(tmp_path / "b", backend="gpu", gpu_note="Too small.").add("tree")
    run = made.add("mlp", backend="cpu").add("svm", status="timeout").save()
    assert run_warnings(run) == ["Too small."]
    assert dataset_warnings(found_in(run)) == [
        "Of 3 configurations, 1 timed out.",
        "Some or all cases of mlp ran on the CPU; each says so.",
    ]


def test_an_interruption_and_a_skipped_experiment_are_stated(tmp_path):
    run = MadeUpRun(tmp_path).add("tree", np.zeros_like(TRUTH)).save()
    run.add(SkippedExperiment(experiment="news", reason="offline"))
    run.add(End(wall_s=1, reason="interrupted"))
    interrupted, skipped = run_warnings(run)
    assert "interrupted" in interrupted
    assert skipped == "Skipped news: offline"


def test_a_winner_that_did_not_converge_is_flagged(tmp_path):
    made = MadeUpRun(tmp_path).add("mlp", wrong(5), notes=("did not converge",))
    run = made.add("logistic", wrong(80), notes=("did not converge",)).save()
    assert dataset_warnings(found_in(run)) == [
        "mlp did not converge; a suite can raise its max_iter."
    ]


def test_says_what_became_of_the_check_on_another_split(tmp_path):
    def words(errors):
        made = MadeUpRun(tmp_path / str(errors), split=Split(check_time="day"))
        made.add("svm", wrong(20))
        if errors:
            made.add("svm", wrong(errors), fold=Fold(phase="by_time"))
        return answer_of(made.save())

    assert "Tested on later rows by day, it scores 0.6000. If that is how" in words(80)
    assert "Tested on later rows by day, it scores 0.8500, which is not shown to differ" in words(
        30
    )
    assert "It was not tested on later rows by day." in words(0)


def test_a_race_ranked_by_another_metric_may_have_lost_its_best(tmp_path):
    run = MadeUpRun(tmp_path, select=Select(race=True)).add("svm", wrong(20)).save()
    assert "The race was run for macro F1" in answer_of(run, rank_by="mcc")
    assert "The race" not in answer_of(run, rank_by="f1")


def test_the_dummy_is_no_answer_where_no_model_gives_probabilities(tmp_path):
    made = MadeUpRun(tmp_path, y_scores=True).add("svm")
    made.add("dummy", probabilities=np.full((200, 2), 0.5))
    words = answer_of(made.save(), rank_by="log_loss")
    assert words.strip() == "No answer. No model gives the probabilities to rank by log loss."
