"""The installed `fitbench` command."""

import subprocess
import sysconfig
from pathlib import Path

import pytest

from tests.harness.commands import results, unruly_suite

FITBENCH = Path(sysconfig.get_path("scripts"), "fitbench")
SHADOWS = ("bench", "backends", "random", "numpy", "sklearn", "cupy", "numexpr", "sitecustomize")


@pytest.mark.skipif(not FITBENCH.exists(), reason="fitbench is not installed")
def test_no_file_in_the_working_folder_takes_the_place_of_a_library(here):
    for name in SHADOWS:
        Path(f"{name}.py").write_text("open('imported', 'a').write(__name__); raise SystemExit(9)")
    for folder in ("suites", "data", "quick"):
        Path(folder).mkdir()
    command = [FITBENCH, "run", "--suite", unruly_suite("depth = 2"), "--out", "run", "--jobs", "1"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert results("run")["status"].tolist() == ["ok", "ok"]
    assert not Path("imported").exists()
    usage = subprocess.run([FITBENCH, "--help"], capture_output=True, text=True).stdout
    assert usage.startswith("Usage: fitbench")
