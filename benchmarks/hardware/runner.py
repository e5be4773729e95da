"""Running a step in a process of its own, so that a fault or a hang costs only that step."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from time import monotonic

from benchmarks.hardware.requirements import ROOT

RESULTS = "steps.json"
GRACE_S = 5  # for a run to write its partial report
SUMMARY_LIMIT_S = 120


@dataclass(frozen=True)
class Result:
    status: str  # ok, failed, timeout, skipped or cut
    seconds: float = 0
    note: str = ""
    resumed: bool = False  # then `seconds` is not the time of the whole step


def run(step, folder, left_s):
    if step.skip_reason:
        return Result("skipped", note=step.skip_reason)
    if left_s <= GRACE_S:
        return Result("cut", note="the stage's time was up; the same command carries on")
    log = folder / "logs" / f"{step.name}.log"
    log.parent.mkdir(parents=True, exist_ok=True)
    environment = {**os.environ, "PYTHONUNBUFFERED": "1", **step.environment}
    resumed, began = log.exists(), monotonic()
    with log.open("ab") as output:
        process = subprocess.Popen(
            step.command,
            stdout=output,
            stderr=subprocess.STDOUT,
            cwd=ROOT,
            env=environment,
            start_new_session=True,
        )
    try:
        status = "failed" if process.wait(min(step.limit_s, left_s - GRACE_S)) else "ok"
    except subprocess.TimeoutExpired:
        status = "timeout"
    finally:
        _stop(process)
    note = "" if status == "ok" else f"see logs/{log.name}"
    return Result(status, monotonic() - began, note, resumed)


def _stop(process):
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(GRACE_S)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def missing_gpu():
    """Why there is none, if so. Otherwise every step would quietly measure the CPU."""
    from bench.options import Options
    from bench.runner.platform import find_platform
    from bench.runner.pool import worker_pool

    with worker_pool(Options(jobs=1)) as executor:
        return find_platform("gpu", executor).fallback


def summarise(folder):
    command = [sys.executable, "-m", "benchmarks.hardware.summary", folder]
    subprocess.run(command, cwd=ROOT, timeout=SUMMARY_LIMIT_S, check=True)


def load_results(folder):
    path = folder / RESULTS
    stored = json.loads(path.read_text("utf-8")) if path.exists() else {}
    return {name: Result(**result) for name, result in stored.items()}


def save_results(folder, results):
    folder.mkdir(parents=True, exist_ok=True)
    stored = {name: asdict(result) for name, result in results.items()}
    (folder / RESULTS).write_text(json.dumps(stored, indent=1), "utf-8")
