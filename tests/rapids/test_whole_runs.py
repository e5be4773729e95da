"""Each shipped suite, shortened, from its data to its report on the stand-in for cuML."""

import dataclasses

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

import bench
from backends.engines import ENGINES
from backends.rapids import recipes
from bench.records.store import load_run
from bench.stats.steps import preparation_steps
from bench.suite.grids import expand
from bench.suite.load import load_suite, shipped
from tests.rapids.stand_in import SOURCE

pytestmark = pytest.mark.slow

ROWS = 350
MOST = {"n_estimators": 5, "max_iter": 300}
KEY = ["experiment", "target", "model", "params", "pca", "rows", "scale"]


def ends(values):
    return (*values[:1], *values[1:][-1:])


def shortened(experiment, posts):
    def shorter(model):
        tables = [
            {name: [min(v, MOST[name]) if name in MOST else v] for name, v in params.items()}
            for params in ends(expand(model.grid))
        ]
        return replace(model, grid=tuple(tables), pca=model.pca and ends(model.pca))

    return replace(
        experiment,
        data=str(posts) if experiment.data == "news" else experiment.data,
        rows=(ROWS // 2, ROWS) if isinstance(experiment.rows, tuple) else ROWS,
        target=ends(experiment.targets),
        pca=ends(experiment.pca),
        split=replace(experiment.split, seeds=ends(experiment.split.seeds)),
        models=tuple(map(shorter, experiment.models)),
    )


@pytest.fixture
def posts(tmp_path):
    """In place of the news data, which would be downloaded."""
    rng = np.random.default_rng(0)
    groups = rng.integers(4, size=ROWS)
    texts = [" ".join(f"word{n}" for n in 20 * g + rng.integers(120, size=15)) for g in groups]
    split = rng.choice(["train", "test"], ROWS, p=[0.7, 0.3])
    frame = pd.DataFrame({"split": split, "group": [f"g{g}" for g in groups], "text": texts})
    frame.to_csv(tmp_path / "posts.csv", index=False)
    return tmp_path / "posts.csv"


@pytest.mark.parametrize("name", shipped())
def test_a_shipped_suite_runs_and_agrees_with_the_cpu(name, posts, tmp_path, monkeypatch):
    suite = load_suite(name)
    suite = replace(suite, experiments=tuple(shortened(e, posts) for e in suite.experiments))
    monkeypatch.setattr("bench.runner.resolve.load_suite", lambda _: suite)
    monkeypatch.setitem(ENGINES, "cuml", SOURCE)
    monkeypatch.setitem(ENGINES, "cupy", dataclasses.replace(ENGINES["cupy"], package="absent"))
    rows = bench.run(name, backend="cpu,gpu", jobs=1, out=tmp_path, quiet=True)
    assert rows[rows["status"] != "ok"][["model", "note"]].values.tolist() == []
    assert (tmp_path / "gpu" / "report.md").is_file()
    assert (tmp_path / "comparison.md").is_file()

    # A step that fails is handed to the next engine, which no row shows.
    run = load_run(tmp_path / "gpu")
    steps = [timed for dataset in run.datasets for _, timed in preparation_steps(run, dataset)]
    assert {timed.note for timed in steps} == {""}

    cpu, gpu = (bench.load(tmp_path / side) for side in ("cpu", "gpu"))
    declined = gpu["note"].fillna("").str.contains("could miss a column")
    on_cuml = gpu["model"].isin(recipes.RECIPES) & ~declined
    assert gpu["engine"].tolist() == ["cuml" if row else "sklearn" for row in on_cuml]
    both = gpu[on_cuml].merge(cpu, on=KEY, suffixes=("", "_cpu"))
    # A forest bins its columns.
    for row in both[both["model"] != "random_forest"].to_dict("records"):
        tolerance = 0.01 if row["model"] == "knn" else 1e-6  # equal distances fall either way
        # Only the leaders have an AUC, and which they are depends on times.
        has_auc = pd.notna([row["roc_auc"], row["roc_auc_cpu"]]).all()
        for metric in ("accuracy", "r2", "roc_auc") if has_auc else ("accuracy", "r2"):
            expected = pytest.approx(row[f"{metric}_cpu"], abs=tolerance, nan_ok=True)
            assert row[metric] == expected, (row["model"], row["params"], metric)
