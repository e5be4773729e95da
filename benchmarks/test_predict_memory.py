"""The time and peak memory of `predict`, which must not grow with the number of new rows."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from benchmarks.processes import fitbench, size
from tests.harness.commands import ENVIRONMENT

ROWS = size((100_000, 1_000_000), (100, 1_000))
MAX_GROWTH = 1.25
# By model: the levels of each of ten categories, and its options. 100 make 1,008 encoded columns.
CASES = {"logistic": (100, ["--proba"]), "knn": (3, ["--proba"]), "svm": (3, [])}
# A child's peak starts at its parent's size, so a small process starts the command.
MEASURE = """
import resource, subprocess, sys
subprocess.run([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def table(rows, levels):
    rng = np.random.default_rng(rows)
    names = np.array([f"v{level}" for level in range(levels)])
    columns = {f"x{n}": rng.normal(size=rows).round(4) for n in range(8)}
    columns |= {f"c{n}": names[rng.integers(levels, size=rows)] for n in range(10)}
    return pd.DataFrame(columns).assign(y=columns["x0"] + columns["x1"] > 0)


def peak_mb(*arguments):
    command = [sys.executable, "-c", MEASURE, "-m", "bench", *map(str, arguments)]
    peak = int(subprocess.check_output(command, env=ENVIRONMENT))
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


@pytest.mark.skipif(os.name != "posix", reason="needs getrusage")
@pytest.mark.parametrize("model", size(CASES, ["logistic"]))
def test_predict(benchmark, tmp_path, model):
    levels, options = CASES[model]
    table(1_000, levels).to_csv(tmp_path / "train.csv", index=False)
    suite, run = tmp_path / "suite.toml", tmp_path / "run"
    suite.write_text(f'data = "train.csv"\ntarget = "y"\nmodels = [{{ name = "{model}" }}]')
    fitbench("run", "--suite", suite, "--backend", "cpu", "--jobs", 1, "--out", run)
    block = table(ROWS[0], levels).to_csv(index=False).encode()
    (tmp_path / "short.csv").write_bytes(block)
    (tmp_path / "long.csv").write_bytes(
        block + block.partition(b"\n")[2] * (ROWS[1] // ROWS[0] - 1)
    )
    short = peak_mb("predict", run, tmp_path / "short.csv", "--best", *options)
    long = benchmark.pedantic(peak_mb, ["predict", run, tmp_path / "long.csv", "--best", *options])
    benchmark.extra_info["peak_mb"] = dict(zip(ROWS, (short, long), strict=True))
    print(f"{model}: {short:.0f} MB for {ROWS[0]:,} rows, {long:.0f} MB for {ROWS[1]:,}")
    assert long < MAX_GROWTH * short
