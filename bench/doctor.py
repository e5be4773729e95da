"""What this machine can run, and whether its GPU engines agree with scikit-learn."""

from collections.abc import Iterator, Mapping
from typing import get_args

from rich.console import Console

from backends import catalogue
from bench.listing import two_columns
from bench.parity.check import Check, TargetKind, Verdict
from bench.parity.sample import ROWS
from bench.prepare import encoding
from bench.runs import machine
from bench.runs.summary import BASELINE
from bench.sweep import workplace
from bench.sweep.parity import cache_of, verdicts_on
from bench.sweep.platform import Platform, find_platform

_LABELS = {"agrees": "ok", "disagrees": "DISAGREES", "failed": "FAILED"}


def examine(console: Console) -> bool:
    """Prints the findings, which replace any cached ones. False if a GPU engine fails a check."""
    with workplace.local_workers(machine.usable_cores(), early=1) as executor:
        platform = find_platform("auto", executor)
        console.print(two_columns(_facts(platform)))
        for source in platform.engines[:-1]:
            cache_of(platform, source).clear()
        checks = list(_every_check())
        verdicts = verdicts_on(platform, checks, executor, console)
    for source in platform.engines[:-1]:
        console.print(f"\n{source.name} against scikit-learn (models on {ROWS:,} rows of Adult):")
        console.print(two_columns(_lines({check: verdicts[source, check] for check in checks})))
    return not any(verdict.rejects for verdict in verdicts.values())


def _every_check() -> Iterator[Check]:
    for name, model in catalogue.MODELS.items():
        for kind in get_args(TargetKind):
            if name != BASELINE and (model.regressor or kind != "regression"):
                yield Check(name, kind)
    yield from map(Check, (*catalogue.STEPS, encoding.STEP))


def _facts(platform: Platform) -> dict[str, str]:
    found = platform.machine
    gpu = f"{found.gpu}, {(found.gpu_memory_bytes or 0) / 2**30:.0f} GiB"
    return {
        "CPU": f"{found.cpu}, {found.cores} cores, {found.memory_bytes / 2**30:.0f} GiB",
        "GPU": gpu if found.gpu else "none usable",
        "libraries": ", ".join(f"{name} {version}" for name, version in platform.versions.items()),
        **{f"engine {engine.name}": "ready" for engine in platform.engines},
        **{f"engine {name}": f"unavailable: {why}" for name, why in platform.unavailable.items()},
    }


def _lines(verdicts: Mapping[Check, Verdict]) -> dict[str, str]:
    return {
        ", ".join(filter(None, [check.name, check.target])): f"{label}: {verdict.finding}"
        for check, verdict in verdicts.items()
        if (label := _LABELS.get(verdict.outcome))
    }
