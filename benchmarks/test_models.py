"""Each model's reported fit time and score, beside a plain script's on the same input."""

import json
from importlib.util import find_spec
from statistics import median

import pytest

from backends.models import MODELS
from benchmarks.processes import fitbench, python, size
from tests.harness.commands import results

ROWS, RUNS = size((48_842, 3), (400, 1))
GRIDS = {
    "hist_gradient_boosting": {},
    "extra_trees": {"n_estimators": size(100, 5)},
    "xgboost": {},
    "lightgbm": {},
    "catboost": {"iterations": size(200, 5)},
}


@pytest.mark.parametrize("model", GRIDS)
def test_beside_a_plain_script(benchmark, tmp_path, model):
    if MODELS[model].extra and not find_spec(model):
        pytest.skip("it needs the boosters extra")
    grid = ", ".join(f"{name} = {value}" for name, value in GRIDS[model].items())
    suite = tmp_path / "suite.toml"
    suite.write_text(
        f'data = "adult"\ntarget = "income"\nrows = {ROWS}\ndiagnostics = false\n'
        f'[[models]]\nname = "{model}"\ngrid = {{ {grid} }}\n'
    )

    def alternate():
        for run in range(RUNS):
            out = tmp_path / str(run)
            fitbench("run", "--backend", "cpu", "--suite", suite, "--out", out, "--repeats", 3)
            ours = results(out).set_index("model").loc[model]
            given = (model, json.dumps(GRIDS[model]), ROWS, ours["threads"])
            yield ours, json.loads(python("-m", "benchmarks.plain_script", *given))

    pairs = benchmark.pedantic(lambda: list(alternate()))
    ours, plain = (median(pair[side]["fit_s"] for pair in pairs) for side in (0, 1))
    benchmark.extra_info["fit_time_ratio"] = ours / plain
    scores = [side["f1"] for side in pairs[0]]
    print(f"\n{model}: fit {ours:.3f} s, plain {plain:.3f} s, {ours / plain:.2f}; F1 {scores}")
    assert scores[0] == pytest.approx(scores[1])
