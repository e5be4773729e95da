"""Where a run's work really ran, as its rows say."""

from dataclasses import dataclass

from bench.records.run import Run
from bench.stats.summary import Result


@dataclass(frozen=True)
class Engine:
    """An engine on a kind of device, since a library such as XGBoost runs on both."""

    name: str
    backend: str

    @classmethod
    def of(cls, result: Result) -> "Engine":
        return cls(result.ran_on("engine"), result.ran_on("backend"))


def missed_gpu(run: Run) -> bool:
    return run.start.requested_backend == "gpu" and run.start.backend != "gpu"


def fell_back(run: Run, result: Result) -> bool:
    """Whether a run that was for the GPU did any of this on the CPU."""
    for_gpu = "gpu" in (run.start.backend, run.start.requested_backend)
    return for_gpu and result.ran_on("backend") != "gpu"
