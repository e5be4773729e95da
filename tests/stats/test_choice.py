import numpy as np
import pytest
from msgspec.structs import replace
from scipy import stats

from bench.errors import InputError
from bench.records.schema import Fold, Prepared, Timed
from bench.splits import Split
from bench.stats import summary
from bench.stats.choice import Question, choose, frontier
from bench.stats.uncertainty import interval, paired_differences
from tests.stats.made_up_runs import DATASET, TRUTH, MadeUpRun, mistaken


def models(results):
    return [result.config.model for result in results]


@pytest.fixture
def made(tmp_path):
    return (
        MadeUpRun(tmp_path)
        .add("svm", mistaken(TRUTH, range(20)), fit_s=(9.0,))
        .add("tree", mistaken(TRUTH, range(10, 32)), fit_s=(2.0,), predict_s=(0.5,))
        .add("knn", mistaken(TRUTH, range(60)), fit_s=(0.1,))
        .add("mlp", status="failed")
        .add("dummy", TRUTH * 0, fit_s=(0.001,))
    )


def test_a_tie_on_few_rows_does_not_move_the_advice(made):
    run = made.save()
    choice = choose(run, DATASET)
    assert models(choice.ranked) == ["svm", "tree", "knn", "dummy"]
    assert choice.best.config == summary.winner(run, DATASET, None).config
    assert models(choice.tied) == ["svm", "tree"]
    assert models([choice.recommended, choice.dummy]) == ["svm", "dummy"]
    assert choice.beats_baseline is True
    assert choice.tested and not choice.corrected


@pytest.mark.parametrize(
    ("more_errors", "best_s", "other_s", "pca_s", "advised"),
    [
        (2, 9, 1, 0, "tree"),
        (2, 9, 5, 0, "svm"),  # not twice as cheap
        (2, 0.9, 0.01, 0, "svm"),  # nobody would notice
        (2, 9, 1, 4, "svm"),  # its PCA takes up the saving
        (14, 9, 1, 0, "svm"),  # seen to be behind
    ],
)
def test_another_is_recommended_only_if_as_good_and_much_cheaper(
    tmp_path, more_errors, best_s, other_s, pca_s, advised
):
    truth = np.arange(4000) % 2
    made = MadeUpRun(tmp_path).add("svm", mistaken(truth, range(400)), truth, fit_s=(best_s,))
    made.add("tree", mistaken(truth, range(20, 420 + more_errors)), truth, fit_s=(other_s,))
    made.records[-1] = replace(made.records[-1], config=replace(made.records[-1].config, pca=2))
    sizes = {"rows": 1000, "train_rows": 700, "test_rows": 300, "width": 5, "scale": "standard"}
    steps = {
        "prepare": Timed(engine="pandas", seconds=0.01),
        "pca": Timed(engine="sklearn", seconds=pca_s),
    }
    made.records.append(Prepared(dataset=DATASET, fold=Fold(), **sizes, **steps))
    choice = choose(made.save(), DATASET)
    assert (models(choice.tied), choice.recommended.config.model) == (["svm", "tree"], advised)


def test_a_far_worse_model_is_not_recommended_for_want_of_power(tmp_path):
    made = MadeUpRun(tmp_path, classes=0, split=Split(folds=2))
    truth, noise = np.random.default_rng(0).normal(size=(2, 200))
    for index, error in enumerate([0.1, 0.45]):
        made.add("svm", truth + noise / 50, truth, fold=Fold(index=index))
        made.add("tree", truth + noise * error, truth, fold=Fold(index=index), fit_s=(0.1,))
    choice = choose(made.save(), DATASET)
    assert (models(choice.tied), models([choice.recommended])) == (["svm"], ["svm"])
    assert models(choice.inconclusive) == ["tree"]


@pytest.mark.parametrize("metric", ["r2", "rmse", "mae"])
@pytest.mark.parametrize("error", [30, 100, 1e4, 1e12])
def test_one_wild_prediction_makes_no_tie(tmp_path, metric, error):
    truth, noise = np.random.default_rng(0).normal(size=(2, 200))
    close, wild = truth + noise / 3, truth + noise / 3 + error * (np.arange(200) == 7)
    made = MadeUpRun(tmp_path, classes=0).add("tree", close, truth)
    choice = choose(made.add("linear", wild, truth, fit_s=(0.1,)).save(), DATASET, Question(metric))
    assert models([*choice.tied, choice.recommended]) == ["tree", "tree"]


@pytest.mark.parametrize(("rows", "tied"), [(20, False), (2000, True)])
def test_few_test_rows_make_no_tie(tmp_path, rows, tied):
    truth = np.arange(rows) % 2
    made = MadeUpRun(tmp_path).add("svm", mistaken(truth, range(rows // 10)), truth)
    made.add("tree", mistaken(truth, range(rows - rows // 10 - 2, rows)), truth, fit_s=(0.1,))
    choice = choose(made.save(), DATASET)
    assert models(choice.inconclusive) == ([] if tied else ["tree"])


def test_without_predictions_ties_are_unknown(made):
    choice = choose(made.save(predictions=False), DATASET)
    assert (models(choice.tied), choice.tested, choice.beats_baseline) == (["svm"], False, True)


def test_a_budget_sets_models_aside(made):
    run = made.save()
    choice = choose(run, DATASET, Question(max_fit_s=5, max_predict_s=0.2))
    assert (models([choice.best]), models(choice.over_budget)) == (["knn"], ["svm", "tree"])
    only_dummy = choose(run, DATASET, Question(max_fit_s=0.01))
    assert (models(only_dummy.tied), only_dummy.beats_baseline) == (["dummy"], False)
    assert choose(run, DATASET, Question(max_fit_s=1e-6)) is None


@pytest.mark.parametrize(
    ("asked", "message"),
    [
        ({"rank_by": "r2"}, "cannot rank by r2: the target 'label' has 2 classes"),
        ({"rank_by": "acuracy"}, "did you mean 'accuracy'"),
        ({"max_fit_s": 0}, "--max-fit must be more than 0"),
        ({"max_predict_s": float("nan")}, "--max-predict must be more than 0"),
    ],
)
def test_a_bad_question_is_refused(made, asked, message):
    with pytest.raises(InputError, match=message):
        choose(made.save(), DATASET, Question(**asked))


def test_a_lower_error_ranks_higher(tmp_path):
    truth, noise = np.random.default_rng(0).normal(size=(2, 200))
    made = MadeUpRun(tmp_path, classes=0).add("knn", truth + noise, truth)
    choice = choose(made.add("tree", truth + noise / 2, truth).save(), DATASET, Question("rmse"))
    assert (models(choice.ranked), models(choice.tied)) == (["tree", "knn"], ["tree"])


def test_a_lucky_winner_does_not_beat_the_baseline(tmp_path):
    made, rng = MadeUpRun(tmp_path).add("dummy", TRUTH * 0), np.random.default_rng(0)
    for index in range(60):
        made.add("tree", rng.integers(2, size=200), params={"random_state": index})
    run = made.save()
    choice = choose(run, DATASET, Question("accuracy"))
    assert paired_differences(run, choice.best, [choice.dummy], "accuracy")[0].p_value < 0.1
    assert choice.beats_baseline is False
    assert choice.recommended.config.model == "tree"


def test_the_answer_is_on_the_most_rows_that_a_model_finished(tmp_path):
    made = MadeUpRun(tmp_path).add("svm", rows=100).add("svm", rows=500, status="timeout")
    run = made.add("tree", mistaken(TRUTH, range(9)), rows=500).add("dummy", rows=900).save()
    assert models(choose(run, DATASET).ranked) == ["tree"]


def test_a_model_dropped_at_an_earlier_stage_is_not_tied(tmp_path):
    run = MadeUpRun(tmp_path).add("svm").add("tree").add("tree", fold=Fold(stage=1)).save()
    assert models(choose(run, DATASET).tied) == ["tree"]


def test_the_frontier_keeps_what_nothing_beats_on_both_counts(made):
    run = made.add("ridge", mistaken(TRUTH, range(60)), fit_s=(3.0,)).save()
    results, ranking = summary.results(run, DATASET), summary.ranking(run, DATASET)
    assert models(frontier(results, ranking, "fit")) == ["dummy", "knn", "tree", "svm"]
    assert models(frontier(results, ranking, "predict")) == ["svm"]


def test_on_accuracy_the_test_is_mcnemars(made):
    run = made.save()
    best, second, *_ = choose(run, DATASET).ranked
    (difference,) = paired_differences(run, best, [second], "accuracy")
    assert 2 * difference.p_value == pytest.approx(stats.chisquare([10, 12]).pvalue)


def test_several_splits_get_the_corrected_t_test(tmp_path):
    made, extra = MadeUpRun(tmp_path, split=Split(folds=4)), np.array([3, 9, 1, 6])
    for index, count in enumerate(extra):
        made.add("svm", fold=Fold(index=index))
        made.add("tree", mistaken(TRUTH, range(count)), fold=Fold(index=index))
    run = made.save(predictions=False)
    choice = choose(run, DATASET)
    (difference,) = paired_differences(run, choice.best, choice.ranked[1:], "accuracy")
    corrected = extra.mean() / np.sqrt(extra.var(ddof=1) * (1 / 4 + 1 / 3))
    assert difference.p_value == pytest.approx(stats.t.sf(corrected, 3))
    assert choice.corrected


def test_more_seeds_on_the_same_test_rows_are_no_more_evidence(tmp_path):
    def bounds(seeds):
        made = MadeUpRun(tmp_path / str(seeds), split=Split(column="part"))
        for seed in range(seeds):
            made.add("tree", mistaken(TRUTH, range(30)), fold=Fold(seed=seed))
        run = made.save()
        return interval(run, choose(run, DATASET).best, "f1")

    assert bounds(8) == pytest.approx(bounds(1))


@pytest.mark.parametrize("wrong", [0, 1, 40, 200])
def test_the_interval_of_accuracy_is_wilsons(tmp_path, wrong):
    run = MadeUpRun(tmp_path).add("tree", mistaken(TRUTH, range(wrong))).save(predictions=False)
    expected = stats.binomtest(200 - wrong, 200).proportion_ci(method="wilson")
    assert interval(run, choose(run, DATASET).best, "accuracy") == pytest.approx(expected)
