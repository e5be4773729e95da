"""Files through the whole command."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import csv

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="Linux only")]

COMMAND = [sys.executable, "-m", "bench"]
RUN = ["run", "--target", "y", "--models", "tree", "--pca", "none", "--backend", "cpu"]
FRAME = pd.DataFrame({"x": np.arange(60) / 7, "kind": ["a", "b"] * 30, "y": ["p", "q"] * 30})


def output(*arguments):
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", [b"parts", b"d\xe9j\xe0/caf\xe9.csv"])
def test_a_folder_or_a_latin_1_name_runs_resumes_and_predicts(tmp_path, name):
    data, out = tmp_path / os.fsdecode(name), tmp_path / "run"
    if data.suffix:
        data.parent.mkdir()
        data.write_text(FRAME.to_csv(index=False))
    else:
        FRAME.to_parquet(data, partition_cols=["kind"])
    for _ in range(2):
        output(*RUN, "--data", data, "--out", out)
    assert output("predict", out, data).split()[1:].count("p") == 30


NARROW = {
    "digits": lambda rng: {name: rng.integers(0, 9, 15_000_000, np.int8) for name in "xy"},
    "decimals": lambda rng: {name: rng.normal(size=3_000_000).round(7) for name in "xy"},
    "words": lambda rng: {
        name: pa.array(["up", "down", "left"]).take(rng.integers(0, 3, 5_000_000)) for name in "xzy"
    },
}


@pytest.mark.parametrize("kind", NARROW)
def test_a_narrow_file_adds_less_than_eight_times_its_size(tmp_path, kind):
    # A process starts with its parent's peak, so a small one stands between.
    report = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )

    def peak(table, path):
        csv.write_csv(table, path, csv.WriteOptions(quoting_style="none"))
        options = ["--data", path, "--rows", "1000", "--out", path.with_suffix("")]
        printed = subprocess.check_output([sys.executable, "-c", report, *COMMAND, *RUN, *options])
        return 1024 * int(printed.split()[-1])

    table, path = pa.table(NARROW[kind](np.random.default_rng(0))), tmp_path / "large.csv"
    assert peak(table, path) - peak(table[:1000], tmp_path / "small.csv") < 8 * path.stat().st_size
