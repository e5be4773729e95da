"""Where and with what the run was made."""

from bench.records.run import Run
from bench.report import markdown, wording


def section(run: Run) -> list[str]:
    start = run.start
    resumed = f", in {len(run.starts)} sittings" if len(run.starts) > 1 else ""
    facts = {
        "Backend": f"{start.backend.upper()} (asked for: {start.requested_backend})",
        "Engines": ", ".join(start.engines),
        "Hardware": "; then ".join(dict.fromkeys(wording.hardware(s.machine) for s in run.starts)),
        "System": start.machine.system,
        "Workers": f"{start.jobs}{', on a Dask cluster' if start.cluster else ''}",
        "Time limit for a case": wording.seconds(start.timeout_s),
        "Started": run.starts[0].started,
        "Wall time": wording.seconds(run.wall_s if run.ends else None) + resumed,
        "Versions": ", ".join(f"{name} {version}" for name, version in start.versions.items()),
    }
    return [markdown.bullets(markdown.join(markdown.bold(f"{k}:"), v) for k, v in facts.items())]
