"""Where and with what the run was made."""

from bench.records.run import Run
from bench.report import wording
from bench.report.blocks import Facts, Inline
from bench.report.values import ABSENT, Value, seconds


def hardware(run: Run) -> Facts:
    start = run.start
    resumed = f", in {len(run.starts)} attempts" if len(run.starts) > 1 else ""
    facts: dict[str, Inline] = {
        "Backend": f"{start.backend.upper()} (asked for: {start.requested_backend})",
        "Engines": ", ".join(start.engines),
        "Hardware": "; then ".join(dict.fromkeys(wording.hardware(s.machine) for s in run.starts)),
        "System": start.machine.system,
        "Workers": f"{start.jobs}{', on a Dask cluster' if start.cluster else ''}",
        "Time limit for a case": Value("seconds", start.timeout_s),
        "Started": run.starts[0].started,
        "Wall time": (seconds(run.wall_s) if run.ends else ABSENT) + resumed,
        "Versions": ", ".join(f"{name} {version}" for name, version in start.versions.items()),
    }
    return Facts(facts)
