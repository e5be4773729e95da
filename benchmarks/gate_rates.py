"""How often `compare --fail-if-slower 1.3` raises a false alarm, and catches a 2x slow-down.

python benchmarks/gate_rates.py [--pairs 20] [--repeats 5] [--keep DIR]

Plain runs of a small suite alternate with runs in which one model does its work twice. Each plain
run is the baseline for the next run of either kind.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from sklearn.tree import DecisionTreeClassifier

ROOT = Path(__file__).resolve().parents[1]
SWITCH = "FITBENCH_WORK_TWICE"
PLANTED = "benchmarks.gate_rates:PlantedTree"
SUITE = f"""
data = "adult-train"
target = "income"
rows = 5000
models = [
    {{ name = "logistic" }},
    {{ name = "knn", pca = [4] }},
    {{ name = "gaussian_nb" }},
    {{ name = "ridge" }},
    {{ name = "tree", grid = {{ max_depth = [4, 12] }} }},
    {{ name = "random_forest", grid = {{ n_estimators = [10] }} }},
    {{ name = "{PLANTED}" }},
]
"""


class PlantedTree(DecisionTreeClassifier):
    def fit(self, X, y):
        if os.environ.get(SWITCH):
            super().fit(X, y)
        return super().fit(X, y)


def run(folder, name, repeats, *, planted=False):
    command = [sys.executable, "-m", "bench", "run", "--suite", folder / "gate.toml"]
    command += ["--backend", "cpu", "--out", folder / name, "--repeats", str(repeats)]
    environment = {**os.environ, SWITCH: "1" if planted else ""}
    done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return folder / name


def tripped(baseline, later):
    import bench

    return bench.compare(baseline, later, fail_if_slower=1.3).attrs["tripped"]


def measure(folder, pairs, repeats):
    (folder / "gate.toml").write_text(SUITE)
    alarms = caught = 0
    baseline = run(folder, "plain-0", repeats)
    for number in range(1, pairs + 1):
        slow = run(folder, f"slow-{number}", repeats, planted=True)
        plain = run(folder, f"plain-{number}", repeats)
        false = tripped(baseline, plain)
        found = any(line.startswith(PLANTED) for line in tripped(baseline, slow))
        alarms, caught, baseline = alarms + bool(false), caught + found, plain
        print(number, "caught" if found else "MISSED", *false, sep="; ", file=sys.stderr)
    print(f"False alarms: {alarms} of {pairs}. Planted slow-downs caught: {caught} of {pairs}.")


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT))
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--pairs", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="an existing folder to leave the runs in")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        measure((options.keep or Path(scratch)).resolve(), options.pairs, options.repeats)
