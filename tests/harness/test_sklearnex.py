"""The sklearnex engine's rows are oneDAL's own, and the CPU backend's are scikit-learn's."""

from importlib.util import find_spec

import numpy as np
import pytest

import bench
from backends.engines import ENGINES, UnsupportedError, load_engine
from backends.interface import Request, Shape
from backends.models import MODELS
from tests.harness.commands import write_suite

pytestmark = pytest.mark.skipif(not find_spec("sklearnex"), reason="it needs the intel extra")
SUITE = """
[[models]]
name = "svm"
grid = { kernel = ["rbf", "poly"] }
[[models]]
name = "random_forest"
grid = [{ n_estimators = [10, 20] }, { n_estimators = 10, ccp_alpha = 0.01 }]
[[models]]
name = "logistic"
grid = { solver = ["lbfgs", "liblinear"] }
[[models]]
name = "knn"
[[models]]
name = "ridge"
[[models]]
name = "tree"
"""


@pytest.fixture(scope="module")
def rows(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sklearnex")
    suite = write_suite(SUITE, folder / "suite.toml")
    # The plain engine comes second, in workers that have imported the other.
    found = bench.run(suite, backend="sklearnex,cpu", jobs=1, out=folder / "run", quiet=True)
    found = found[found["model"] != "dummy"].set_index(["model", "params"])
    return found[found["engine"] == "sklearnex"], found[found["engine"] == "sklearn"]


def test_it_declines_what_it_would_hand_to_scikit_learn(rows):
    declined = rows[0].query("status != 'ok'")
    assert (declined["status"] == "skipped").all()
    notes = declined["note"].droplevel("params").to_dict()
    assert len(declined) == 3 and notes["tree"] == "sklearnex has no tree"
    assert "would hand this logistic to scikit-learn" in notes["logistic"]
    assert "liblinear" in notes["logistic"] and "ccp_alpha" in notes["random_forest"]


def test_the_rest_score_as_scikit_learn_does(rows):
    ours, plain = rows[0].query("status == 'ok'"), rows[1]
    assert len(plain) == 10 and (plain["status"] == "ok").all()
    assert len(ours) == 7 and (ours["backend"] == "cpu").all()
    difference = (ours["accuracy"] - plain["accuracy"]).dropna().abs()
    assert difference.drop("random_forest").max() < 0.012  # two rows of 180


@pytest.mark.slow
def test_a_forest_scores_as_scikit_learns_does_given_enough_trees_and_rows(tmp_path):
    """Its random numbers are its own."""
    options = {"models": "random_forest", "rows": 6000, "pca": "none", "quiet": True}
    found = bench.run(backend="cpu,sklearnex", out=tmp_path, **options)
    accuracy = found.query("model == 'random_forest'").groupby("engine")["accuracy"].mean()
    assert accuracy["sklearnex"] == pytest.approx(accuracy["sklearn"], abs=0.01)


def test_with_several_threads_a_logistic_fit_stays_where_its_log_is_seen():
    x = np.random.default_rng(0).normal(size=(60, 2))
    params, shape = {"class_weight": "balanced"}, Shape(*x.shape, 2)
    request = Request(MODELS["logistic"], "classification", params, shape, threads=2)
    with pytest.raises(UnsupportedError, match="weights are not supported"):
        load_engine(ENGINES["sklearnex"]).estimator(request).fit(x, np.arange(60) % 2)
