"""What this machine can run, and whether its GPU engines agree with scikit-learn."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import Console

from bench.listing import two_columns
from bench.options import Options
from bench.runs import summary
from bench.runs.files import Predictions
from bench.runs.run import Run
from bench.sweep import workplace
from bench.sweep.platform import find_platform
from bench.sweep.session import run_suite

SAMPLE_ROWS = 2_000
# These bin their columns or draw their own random numbers, so only their scores can match.
RANDOMISED = frozenset({"tree", "random_forest", "gradient_boosting", "mlp"})
SAME_PREDICTIONS = 0.99
# On 600 test rows, scikit-learn's own accuracy moves by about this much between seeds.
SAME_ACCURACY = 0.025


@dataclass(frozen=True)
class Check:
    model: str
    finding: str
    agrees: bool


def examine(console: Console) -> bool:
    """Prints the findings. False if an engine that was found disagrees."""
    with workplace.local_workers(1, early=1) as executor:
        platform = find_platform("auto", executor)
    machine = platform.machine
    facts = {
        "CPU": f"{machine.cpu}, {machine.cores} cores, {machine.memory_bytes / 2**30:.0f} GiB",
        "GPU": f"{machine.gpu}, {(machine.gpu_memory_bytes or 0) / 2**30:.0f} GiB"
        if machine.gpu
        else "none usable",
        "libraries": ", ".join(f"{name} {version}" for name, version in platform.versions.items()),
        **{f"engine {engine.name}": "ready" for engine in platform.engines},
        **{f"engine {name}": f"unavailable: {why}" for name, why in platform.unavailable.items()},
    }
    console.print(two_columns(facts))
    checks = {}
    for engine in platform.engines[:-1]:
        console.print(f"\n{engine.name} against scikit-learn on {SAMPLE_ROWS:,} rows of Adult:")
        checks[engine.name] = list(check_engine(engine.name))
        verdicts = {
            c.model: f"{'ok' if c.agrees else 'DISAGREES'}: {c.finding}"
            for c in checks[engine.name]
        }
        console.print(two_columns(verdicts))
    return all(check.agrees for found in checks.values() for check in found)


def check_engine(engine: str, **overrides: object) -> Iterator[Check]:
    quiet = Console(quiet=True)
    with TemporaryDirectory() as folder:
        options = Options(
            backend=["cpu", engine],
            rows=SAMPLE_ROWS,
            pca="none",
            out=Path(folder),
            **overrides,  # type: ignore[arg-type]
        )
        yield from _compare(*run_suite(options, quiet, quiet))


def _compare(cpu: Run, gpu: Run) -> Iterator[Check]:
    (problem,) = cpu.tables
    expected, found = Predictions(cpu.folder), Predictions(gpu.folder)
    first_of_each = {r.config.model: r.cases[0] for r in reversed(summary.results(gpu, problem))}
    for model, case in reversed(first_of_each.items()):
        reference = cpu.case(problem, case.config, case.fold)
        if model == summary.BASELINE or reference is None or reference.status != "ok":
            continue
        if case.status != "ok":
            yield Check(model, f"{case.status}: {'; '.join(case.notes)}", case.status == "skipped")
            continue
        same = float((expected.predicted(reference) == found.predicted(case)).mean())  # type: ignore[union-attr]
        gap = case.scores["accuracy"] - reference.scores["accuracy"]
        agrees = abs(gap) <= SAME_ACCURACY if model in RANDOMISED else same >= SAME_PREDICTIONS
        yield Check(model, f"{same:.1%} the same predictions, accuracy {gap:+.3f}", agrees)
