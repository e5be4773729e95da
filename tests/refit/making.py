"""A table with every kind of column, runs on it, and a Python that has no fitbench."""

import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import bench

ODD_NAME = 'it\'s """odd"""); import os #\\'
ODD_LABEL = 'no "\n\\ {x}'
CSV = {"sep": ";", "encoding": "cp1252"}
_WITHOUT_FITBENCH = """
import pickle, runpy, sys, warnings
sys.modules.update(dict.fromkeys("bench backends msgspec typer rich chardet".split()))
import joblib, numpy as np, pandas as pd

def train(folder, *arguments):
    '''Runs train.py as a script, saving the time of another start.'''
    sys.path.insert(0, folder)
    sys.argv = ["train.py", *arguments]
    runpy.run_path(f"{folder}/train.py", run_name="__main__")
    del sys.path[0], sys.modules["columns"], sys.modules["table_model"]

warnings.simplefilter("ignore")
exec(sys.argv[1])
pickle.dump(answer, open("answer.pkl", "wb"))
"""


def elsewhere(code, folder):
    """The `answer` of code that runs in `folder`, where none of our packages can be imported."""
    command = [sys.executable, "-I", "-c", _WITHOUT_FITBENCH, code]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return pickle.loads(Path(folder, "answer.pkl").read_bytes())


def messy(rows=240, seed=0, text=False):
    """As a German spreadsheet would hold it. `churn` and `bill` are targets."""
    rng = np.random.default_rng(seed)
    size, mass = rng.normal(0, 3, rows), rng.integers(5, 60, rows)
    city = rng.choice(["Köln", "KÖLN", "Bonn", "?", "Ulm"], rows, p=[0.3, 0.1, 0.3, 0.1, 0.2])
    days = pd.Timestamp("2019") + pd.to_timedelta(rng.integers(900, size=rows), "D")
    signal = size / 2 + (city == "Bonn") + mass / 30 + rng.normal(0, 0.5, rows)
    table = {
        "id": np.arange(rows) + 1,
        "size": [f"{each:.2f}".replace(".", ",") for each in size],
        "mass": [f"{each} kg" if each % 4 else f"{each * 1000} g" for each in mass],
        "price": [f"€{each}" for each in rng.integers(1, 900, rows)],
        "rate": [f"{each}%" for each in rng.integers(0, 40, rows)],
        "age": np.where(rng.random(rows) < 0.1, -9999, rng.integers(18, 80, rows)),
        "gaps": np.where(rng.random(rows) < 0.2, "n/a", rng.integers(0, 50, rows).astype(str)),
        "joined": days.strftime("%d/%m/%y"),
        "member": rng.choice(["Yes", "no", ""], rows),
        "city": city,
        "region": rng.choice(["NA", "EU", "AS"], rows),
        "zip": rng.choice(["05580", "01067", "94110"], rows),
        ODD_NAME: [f"shop {each}" for each in rng.geometric(0.02, rows)],
        "weight": rng.choice(["0", "1", "2,5"], rows, p=[0.05, 0.6, 0.35]),
        "churn": np.where(rng.random(rows) < 0.03, "", np.where(signal > 2, "yes", ODD_LABEL)),
        "bill": [f"€{each:.2f}".replace(".", ",") for each in 50 * np.exp(signal / 2)],
    }
    if text:
        words = rng.choice(["good", "bad", "slow", "fast", "cheap", "dear", "late"], (rows, 6))
        table["review"] = list(map(" ".join, words))
    return pd.DataFrame(table)


def run(folder, suite="", **options):
    """`suite` is a suite's text, but for its data and target."""
    models = "" if "models" in suite else 'models = [{ name = "tree" }]\n'
    path = Path(folder, "suite.toml")
    path.write_text(f'data = "boston"\ntarget = "y"\ndiagnostics = false\n{models}{suite}', "utf-8")
    settings = {"backend": "cpu", "jobs": 1, "quiet": True, "out": Path(folder, "run")}
    return bench.run(path, **settings | options)
