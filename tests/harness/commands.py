"""Running the real command, and reading what it wrote."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
from rich.console import Console

from bench.report.progress import TerminalProgress

ROOT = Path(__file__).parents[2]
ENVIRONMENT = {**os.environ, "PYTHONPATH": os.pathsep.join([str(ROOT), *sys.path])}
QUIET = TerminalProgress(Console(quiet=True))
SMALL_ADULT = 'data = "adult-train"\ntarget = "income"\nrows = 600\n'


def start(*arguments, **options):
    command = [sys.executable, "-m", "bench", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command, **{"env": ENVIRONMENT, **pipes, **options})


def command(*arguments, status=0, **options):
    process = start(*arguments, **options)
    out, err = process.communicate(timeout=600)
    assert process.returncode == status, err + out
    assert "Traceback" not in err
    return out, err


def write_suite(text, name="suite.toml", data=SMALL_ADULT):
    Path(name).write_text(data + text, "utf-8")
    return name


def unruly_suite(grid, extra=""):
    return write_suite(f'{extra}\n[[models]]\nname = "unruly:Unruly"\ngrid = {{ {grid} }}\n')


def results(folder):
    return pd.read_csv(Path(folder, "results.csv"), dtype={"pca": str, "note": str}).fillna(
        {"note": ""}
    )


def searched(folder):
    """Every whole record of a searched case, in the order written."""
    path = Path(folder, "records.jsonl")
    lines = path.read_bytes().split(b"\n")[:-1] if path.exists() else []
    records = map(json.loads, lines)
    cases = [record for record in records if record["record"] == "case"]
    return [case for case in cases if case["fold"].get("phase", "search") == "search"]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
