"""What this machine can run, and whether its GPU engines agree with scikit-learn."""

from collections.abc import Iterator, Mapping
from contextlib import closing
from typing import get_args

from rich.console import Console

from backends.models import BASELINE, MODELS, STEPS
from bench.options import Options
from bench.parity.check import Check, TargetKind, Verdict
from bench.parity.sample import ROWS
from bench.report.blocks import Facts, Section
from bench.report.console import print_blocks
from bench.report.progress import TerminalProgress
from bench.runner.parity import cache_of, verdicts_on
from bench.runner.platform import Platform, find_platform
from bench.runner.pool import worker_pool

_LABELS = {"agrees": "ok", "disagrees": "DISAGREES", "failed": "FAILED"}


def examine(console: Console) -> bool:
    """Prints the findings, which replace any cached ones. False if a GPU engine fails a check."""
    with worker_pool(Options()) as executor, closing(TerminalProgress(console)) as progress:
        platform = find_platform("auto", executor, MODELS)
        print_blocks([Facts(_facts(platform))], console)
        for spec in platform.gpu_engines:
            cache_of(platform, spec).clear()
        checks = list(_every_check())
        verdicts = verdicts_on(platform, checks, executor, progress)
    for spec in platform.gpu_engines:
        title = f"{spec.name} against the CPU (models on {ROWS:,} rows of Adult)"
        lines = _lines(
            {check: verdicts[spec, check] for check in checks if (spec, check) in verdicts}
        )
        print_blocks([Section(title, [Facts(lines)])], console)
    return not any(verdict.rejects for verdict in verdicts.values())


def _every_check() -> Iterator[Check]:
    for name, model in MODELS.items():
        for kind in get_args(TargetKind):
            if name != BASELINE and (model.regressor or kind != "regression"):
                yield Check(name, kind)
    yield from map(Check, STEPS)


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
