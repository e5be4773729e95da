"""The steps of each stage, most valuable first."""

import os
import shutil
import sys
from dataclasses import dataclass, field
from importlib.util import find_spec

from benchmarks.hardware.requirements import FOR_TESTS, missing

# With the summary and the archive, under nine minutes.
STAGE_LIMIT_S = 520
TESTS = ["tests/gpu", "tests/test_engine_contract.py", "tests/harness/test_booster_gpu.py"]
BOOSTING = "benchmarks/boosting"
OUR_BOOSTING = "gradient_boosting"
XGBOOST = "benchmarks.xgboost_peer:XGBoost"
HISTOGRAM_BOOSTING = "sklearn.ensemble:HistGradientBoostingClassifier"


@dataclass(frozen=True)
class Step:
    name: str
    limit_s: float
    command: list
    environment: dict = field(default_factory=dict)
    skip_reason: str = ""


def stages(runs, emulated):
    """`runs` is the folder for the runs."""
    fitbench = [sys.executable, "-m", "tests.emulation" if emulated else "bench"]

    def step(name, limit_s, *command, **more):
        return Step(name, limit_s * (10 if emulated else 1), list(map(str, command)), **more)

    def run(name, backend, limit_s, *options):
        options = ("--suite", name, *options, *(_tiny(name, runs) if emulated else ()))
        where = ("--backend", backend, "--out", runs / name / backend)
        return step(f"{name}-{backend}", limit_s, *fitbench, "run", *where, *options)

    def tests(name, limit_s, *under, skip_reason="", **environment):
        workers = 0 if emulated else min(os.cpu_count(), 12)
        which = ["tests/gpu/test_pca.py"] if emulated else TESTS
        options = ("-q", "-m", "hardware", "-n", workers, *which)
        if absent := missing(FOR_TESTS):
            skip_reason = f"it needs {', '.join(absent)}"
        environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        command = (*under, sys.executable, "-m", "pytest", *options)
        return step(name, limit_s, *command, environment=environment, skip_reason=skip_reason)

    peers = [OUR_BOOSTING, HISTOGRAM_BOOSTING]
    peers += [XGBOOST] if find_spec("xgboost") and not emulated else []
    sanitizer = not emulated and shutil.which("compute-sanitizer")
    first = [
        step("doctor", 120, *fitbench, "doctor"),
        run("quick", "gpu", 60),
        run("speed", "gpu", 120, "--repeats", 5),
        run(
            "boosting", "gpu", 90, "--suite", BOOSTING, "--repeats", 3, "--models", ",".join(peers)
        ),
        run("full", "gpu", 90),
        run("speed", "cpu", 270),
        run("full", "cpu", 240),
        tests("tests", 150),
    ]
    second = [
        run("census", "gpu", 120),
        run("census", "cpu", 300),
        tests(
            "sanitizer",
            300,
            *(sanitizer, "--error-exitcode", 1, "--target-processes", "all"),
            skip_reason="" if sanitizer else "it needs compute-sanitizer and a GPU",
            FITBENCH_UNPOOLED="1",
        ),
    ]
    return first, second


def _tiny(name, runs):
    """Options that shrink a step for the emulator. Of a repeated option, the last counts."""
    from tests.real_rows import adult_frame

    runs.mkdir(parents=True, exist_ok=True)
    sample = runs.with_name("adult-sample.csv")  # outliers are found before --rows applies
    adult_frame().head(200).to_csv(sample, index=False)
    options = {
        "speed": ("--data", sample, "--models", "linear,gaussian_nb,tree"),
        "boosting": ("--suite", f"{BOOSTING}/adult", "--rows", 40),
        "census": ("--suite", "census/grids", "--data", sample, "--models", "linear"),
    }
    return "--repeats", 1, "--rows", 200, *options.get(name, ("--models", "ridge,gaussian_nb"))
