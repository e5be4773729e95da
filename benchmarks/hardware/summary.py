"""Compare each suite's two backends, and write summary.md: python -m ...summary DIR."""

import sys
from pathlib import Path

from bench.errors import InputError
from bench.records.store import RECORDS, load_run
from bench.report.blocks import Bullets, Section, Table
from bench.report.files import replacing
from bench.report.publish import write_comparison
from bench.stats.comparison.compare import compare_runs
from bench.stats.comparison.gates import Gates
from benchmarks.hardware import targets
from benchmarks.hardware.runner import load_results


def summarise(folder):
    runs = {
        (path.parent.parent.name, path.parent.name): load_run(path.parent)
        for path in folder.glob(f"runs/*/*/{RECORDS}")
    }
    contrasts, refusals = {}, []
    for suite in sorted(name for name, side in runs if side == "cpu" and (name, "gpu") in runs):
        try:
            comparison = compare_runs([runs[suite, "cpu"], runs[suite, "gpu"]], Gates())
        except InputError as error:
            refusals.append(f"{suite}: {error}")
            continue
        write_comparison(comparison, folder / "runs" / suite)
        (contrasts[suite],) = comparison.contrasts
    results = load_results(folder)
    on_gpu = next((run for (_, side), run in runs.items() if side == "gpu"), None)
    steps = [[name, r.status, f"{r.seconds:.0f} s", r.note] for name, r in results.items()]
    rows = targets.table(contrasts.get("speed"), runs.get(("boosting", "gpu")), results)
    blocks = [
        _hardware(on_gpu) if on_gpu else "",
        Table(["Step", "Status", "Time", "Note"], steps),
        Bullets(refusals),
        Section("Speed targets", [Table(targets.HEADER, rows)]),
    ]
    with replacing(folder) as files:
        files.add_page("summary.md", Section("Results on a GPU", blocks), prefix="plot")


def _hardware(run):
    machine = run.start.machine
    versions = ", ".join(f"{name} {v}" for name, v in run.versions.items() if ":" not in name)
    return f"{machine.gpu or 'No GPU'}; {machine.cores} cores of {machine.cpu}; {versions}."


if __name__ == "__main__":
    summarise(Path(sys.argv[1]))
