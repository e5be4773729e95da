"""The CuPy engine against its speed targets: python -m pytest benchmarks/test_gpu_targets.py

    -k "forest and adult"     some jobs only
    --table=FILE              also write the table there (or set FITBENCH_BENCHMARK_TABLE)
    --no-cpu-baselines        for tuning
    --uncut                   whole jobs, where some are otherwise cut to keep scikit-learn short
    FITBENCH_BENCHMARK=tiny   check that it runs, on the emulator if there is no GPU

A missed target is a row of the table; only an error fails. pytest-benchmark's own figures are for
a whole round of ours: transfer, fit, predict and score.
"""

import os
import sys
import traceback

import pytest

from backends import registry
from backends.interface import EngineUnavailableError
from bench.timing.clock import WANTED_SAMPLES
from benchmarks.conftest import TARGETS_TABLE
from benchmarks.gpu_jobs import CORES, JOBS, SKLEARN, XGBOOST
from benchmarks.gpu_sides import OURS, sides
from benchmarks.gpu_table import HEADER, Table
from benchmarks.gpu_timing import Outcome, Round, measure

TINY = os.environ.get("FITBENCH_BENCHMARK") == "tiny"
TINY_ROWS, TINY_TEST_ROWS = 200, 40


@pytest.fixture(scope="module")
def gpu():
    """Our engine, and its GPU's name if the GPU is real."""
    try:
        engine = registry.load(registry.SOURCES["cupy"])
    except EngineUnavailableError as error:
        if error.__cause__:  # it is broken, not absent
            raise
        if not TINY:
            pytest.skip(f"{error}; FITBENCH_BENCHMARK=tiny checks the benchmark with no GPU")
    else:
        yield engine, engine.describe().name
        return
    from tests.emulation.engine import EmulatedEngine

    engine = EmulatedEngine()
    with engine._stack:  # ends the emulation
        yield engine, None


@pytest.fixture(scope="module")
def field(gpu, pytestconfig):
    engine, name = gpu
    cpu_baselines = not pytestconfig.getoption("--no-cpu-baselines")
    return sides(engine, on_gpu=bool(name), cpu_baselines=cpu_baselines)


@pytest.fixture(scope="module")
def table(gpu, field, pytestconfig):
    processor = registry.load(registry.SOURCES["sklearn"]).describe().name
    libraries = (sys.modules.get(name) for name in ("cupy", "sklearn", "xgboost", "cuml"))
    versions = ", ".join(f"{each.__name__} {each.__version__}" for each in libraries if each)
    hardware = (
        f"{gpu[1] or 'No GPU: all ran on the CPU'}; {CORES} cores of {processor}; {versions}."
    )
    return pytestconfig.stash.setdefault(TARGETS_TABLE, Table(TINY, hardware))


def outcome_of(side, job, benchmark):
    """One side's failure must not lose the others."""
    try:
        most = 1 if TINY else WANTED_SAMPLES
        return measure(side, job, most=most, benchmark=benchmark if side.name == OURS else None)
    except Exception as error:
        traceback.print_exc()
        return Outcome(failure=f"{type(error).__name__}: {error}")


@pytest.mark.parametrize("whole", JOBS, ids=lambda job: job.id)
def test_target(whole, field, table, benchmark, pytestconfig, capsys):
    job = whole if pytestconfig.getoption("--uncut") else whole.resized(whole.cuts)
    if TINY:
        job = job.brief(TINY_ROWS, TINY_TEST_ROWS)
    outcomes = {side.name: outcome_of(side, job, benchmark) for side in field if side.takes(job)}
    rows = table.add(whole, job, outcomes)
    benchmark.extra_info["rows"] = [dict(zip(HEADER, row, strict=True)) for row in rows]
    with capsys.disabled():
        print("", *(" | ".join(row) for row in rows), sep="\n", flush=True)
    if path := pytestconfig.getoption("--table"):
        path.write_text(table.markdown(), "utf-8")
    assert not {name: each.failure for name, each in outcomes.items() if each.failure}


@pytest.mark.parametrize(
    ("seconds", "with_transfer", "score", "shown"),
    [
        (0.125, 0.2, 0.846, ["met", "80x", "50x"]),
        (0.125, 0.5, 0.85, ["met without transfer", "80x", "20x"]),
        (0.25, 0.5, 0.85, ["missed", "40x", "20x"]),
        (0.125, 0.2, 0.844, ["missed: score", "80x", "50x"]),
    ],
)
def test_the_table_judges_speed_and_score(seconds, with_transfer, score, shown):
    def outcome(bare, moved, score):
        return Outcome((Round({"fit": bare}, {"fit": moved}, score),))

    job = next(job for job in JOBS if job.id == "boosting-adult")
    outcomes = {OURS: outcome(seconds, with_transfer, score), SKLEARN: outcome(10, 10, 0.85)}
    outcomes["peer"] = outcome(2 * seconds, 3 * with_transfer, 0.8)
    against_sklearn, against_xgboost = Table(tiny=False).add(job, job, outcomes)
    assert against_sklearn[2:6] == ["50x", *shown]
    assert against_sklearn[-1].endswith("80.00%, 2x (3x with transfer)")
    assert against_xgboost[2:6] == [f"2x {XGBOOST}", "not measured", "n/a", "n/a"]
    assert Table(tiny=True).add(job, job, outcomes)[0][3:6] == ["not judged", "n/a", "n/a"]
