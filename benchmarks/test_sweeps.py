"""Whole sweeps beside GridSearchCV, and what running side by side does to a case's time."""

from itertools import count
from statistics import median

import pytest

from benchmarks.processes import fitbench, python, size
from tests.harness.commands import results

CHEAP_MODELS = """rows = {all_rows}
        pca = [1, 2, 4, 8, 10, 15, 20, 25, 30]
        split = {{ folds = 5 }}
        [[models]]
        name = "logistic"
        grid = {{ C = [0.1, 1.0, 10.0] }}
        [[models]]
        name = "gaussian_nb"
        [[models]]
        name = "bernoulli_nb"
        """
SWEEPS = {
    "forest": """rows = {rows}
        split = {{ folds = 3 }}
        [[models]]
        name = "random_forest"
        grid = {{ n_estimators = {trees}, criterion = ["gini", "entropy", "log_loss"] }}""",
    "boosting": """rows = {rows}
        split = {{ folds = 3 }}
        [[models]]
        name = "gradient_boosting"
        grid = {{ n_estimators = {trees}, subsample = [0.4, 0.7, 1.0] }}""",
    "pca": CHEAP_MODELS,
    "pca-trees": CHEAP_MODELS
    + """
        [[models]]
        name = "tree"
        grid = {{ max_depth = [2, 4] }}""",
    "svm": """rows = {rows}
        split = {{ folds = 3 }}
        [[models]]
        name = "svm"
        grid = {{ C = [0.1, 1.0, 10.0], gamma = [0.01, 0.03, 0.1] }}""",
}
SIZES = size(
    {"rows": 12_000, "all_rows": 48_842, "trees": [200, 400, 600]},
    {"rows": 300, "all_rows": 300, "trees": [2, 4]},
)


def suite_file(folder, sweep):
    path = folder / f"{sweep}.toml"
    path.write_text('data = "adult"\ntarget = "income"\n' + SWEEPS[sweep].format(**SIZES))
    return path


def sweep_into(folders, suite, *options):
    folder = next(folders)
    fitbench("run", "--backend", "cpu", "--suite", suite, "--out", folder, *options)
    return results(folder).query("model != 'dummy'")


@pytest.mark.parametrize("tool", ["fitbench", "GridSearchCV"])
@pytest.mark.parametrize("sweep", SWEEPS)
def test_sweep(benchmark, tmp_path, sweep, tool):
    benchmark.group = sweep
    suite, folders = suite_file(tmp_path, sweep), (tmp_path / str(n) for n in count())

    def best_f1():
        if tool == "fitbench":
            return sweep_into(folders, suite)["f1"].max()
        return float(python("-m", "benchmarks.grid_search", suite))

    benchmark.extra_info["best_f1"] = best = benchmark.pedantic(best_f1)
    print(f"\n{sweep}, {tool}: best macro F1 {best:.4f}")
    assert best > 0.4


@pytest.mark.parametrize("sweep", ["pca-trees", "svm"])
def test_side_by_side_against_one_job(benchmark, tmp_path, sweep):
    benchmark.group = "one job"
    suite, folders = suite_file(tmp_path, sweep), (tmp_path / str(n) for n in count())
    alone = benchmark.pedantic(sweep_into, (folders, suite, "--jobs", 1))
    beside = sweep_into(folders, suite)
    ratios = beside["fit_s"] / alone["fit_s"]
    benchmark.extra_info["fit_time_ratio"] = median(ratios)
    print(f"\n{sweep}: side by side, a fit takes {median(ratios):.3f} of its time alone", end=" ")
    print(f"({ratios.min():.2f} to {ratios.max():.2f})")
    assert beside["f1"].tolist() == pytest.approx(alone["f1"].tolist())
