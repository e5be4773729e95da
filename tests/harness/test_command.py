"""The command, whatever its working folder, streams and environment."""

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests.harness.commands import (
    ENVIRONMENT,
    ROOT,
    command,
    results,
    start,
    unruly_suite,
    write_suite,
)

FITBENCH = Path(sysconfig.get_path("scripts"), "fitbench")
SHADOWS = ("bench", "backends", "random", "numpy", "sklearn", "cupy", "numexpr", "sitecustomize")
TRAP = "open('imported', 'a').write(__name__); raise SystemExit(9)"
STORED = ROOT / "tests/stored_runs"
posix = pytest.mark.skipif(os.name != "posix", reason="uses POSIX descriptors and signals")


@pytest.mark.skipif(not FITBENCH.exists(), reason="fitbench is not installed")
def test_no_file_in_the_working_folder_takes_the_place_of_a_library(here):
    for name in SHADOWS:
        Path(f"{name}.py").write_text(TRAP)
    for folder in ("suites", "data", "quick"):
        Path(folder).mkdir()
    words = [FITBENCH, "run", "--suite", unruly_suite("depth = 2"), "--out", "run", "--jobs", "1"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert results("run")["status"].tolist() == ["ok", "ok"]
    assert not Path("imported").exists()
    usage = subprocess.run([FITBENCH, "--help"], capture_output=True, text=True).stdout
    assert usage.startswith("Usage: fitbench")


def starting_with(code, **variables):
    """An environment in which Python runs `code` as it starts."""
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(code)
    path = os.pathsep.join([str(Path("site").resolve()), ENVIRONMENT["PYTHONPATH"]])
    return {**ENVIRONMENT, "PYTHONPATH": path, **variables}


@pytest.mark.slow
def test_python_m_works_beside_a_user_s_files_and_a_noisy_start(here):
    Path("backends").mkdir()
    for name in ("backends/__init__", "random", "typing", "dataclasses", "numpy", "typer"):
        Path(f"{name}.py").write_text(TRAP)
    noisy = starting_with("import os; print('Welcome'); os.write(1, b'no newline')")
    command("run", "--suite", unruly_suite("depth = 2"), "--out", "run", "--jobs", 1, env=noisy)
    assert results("run")["status"].tolist() == ["ok", "ok"]
    assert not Path("imported").exists()


@pytest.mark.slow
def test_a_checkout_s_own_model_comes_before_an_installed_copy(here):
    environment = starting_with("")
    Path("site/unruly.py").write_text(TRAP)
    Path("random.py").write_text(TRAP)
    Path("pyproject.toml").touch()
    command("run", "--suite", unruly_suite("depth = 2"), "--jobs", 1, env=environment)
    assert not Path("imported").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
@pytest.mark.slow
def test_names_that_are_not_utf_8(here):
    name = os.fsdecode(b"caf\xe9")
    Path(name).mkdir()
    shutil.copy(STORED / "houses.csv", name)
    data = 'data = "houses.csv"\ntarget = "price"\n'
    suite = write_suite('[[models]]\nname = "tree"', f"{name}/{name}.toml", data)
    out, _ = command("run", "--suite", suite, "--out", f"{name}-run", "--jobs", 1)
    assert r"caf\udce9-run" in out
    shutil.copytree(f"{name}-run", f"{name}-again")
    command("compare", f"{name}-run", f"{name}-again", "--out", name)


@posix
@pytest.mark.slow
def test_output_that_nobody_reads_costs_nothing(here):
    reader, writer = os.pipe()
    os.close(reader)
    arguments = "run", "--suite", unruly_suite("depth = 2"), "--out", "run", "--jobs", 1
    closed = {"stdout": None, "preexec_fn": lambda: os.close(1)}
    assert start(*arguments, stderr=writer, **closed).wait() == 0
    os.close(writer)
    assert results("run")["status"].tolist() == ["ok", "ok"]


@posix
@pytest.mark.parametrize("module", ["typer", "psutil"])
def test_ctrl_c_during_start_up(here, module):
    environment = starting_with(f"""
import os, signal, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == {module!r}:
        try:
            os.kill(os.getpid(), signal.SIGINT)
        except KeyboardInterrupt:
            if {module!r} == "typer":
                raise
            raise ImportError("initialization failed")  # as a compiled library does
sys.addaudithook(watch)
""")
    default = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    assert command("run", status=130, env=environment, **default) == ("", "")


@posix
@pytest.mark.slow
def test_an_accelerator_in_the_environment_does_not_reach_predict(here):
    environment = starting_with(
        """
import os, sys, types
if os.environ["CUML_ACCEL_ENABLED"] == "1":
    sys.modules["cuml.accel"] = types.SimpleNamespace(enabled=lambda: True)
""",
        CUML_ACCEL_ENABLED="1",
    )
    options = "--experiment", "houses", "--target", "price"
    out, _ = command("predict", STORED / "2", STORED / "houses.csv", *options, env=environment)
    assert out.startswith("price\n")
