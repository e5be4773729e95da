"""Warnings: what a reader must know before trusting the figures."""

from collections import Counter

from bench.records.run import Run
from bench.report.findings import Findings
from bench.report.wording import counted, listed
from bench.stats.comparison.crowding import waiting_share
from bench.stats.steps import preparation_steps
from bench.stats.summary import by_model

OUTCOMES = {"failed": "failed", "timeout": "timed out", "skipped": "skipped"}
# Models that wait for a core this share of their time, or of a second if that is more, have
# doubtful times. On an idle machine, with a worker on every core, they wait under 2% of it.
BUSY_SHARE, MIN_BUSY_S = 0.15, 1.0


def run_warnings(run: Run) -> list[str]:
    start, warnings = run.start, []
    if start.fallback:
        reason = start.fallback.rstrip(".")
        warnings.append(f"This run asked for the GPU, but every figure is the CPU's: {reason}.")
    if not run.finished:
        warnings.append(
            "This run was interrupted. It shows only the cases that had ended, and some "
            "configurations may have fewer splits than others."
        )
    if run.has_cuts:
        warnings.append(
            "The budget ran out, so some cases were cut. A larger --budget with the same --out "
            "carries on."
        )
    ranked = {run.experiment(dataset).table_of for dataset in run.datasets} - {""}
    # The summary of many tables names its own.
    tables = {e.name for suite in run.suites for e in suite.experiments if e.table_of in ranked}
    warnings += [
        f"Skipped {name}: {why}" for name, why in run.skipped.items() if name not in tables
    ]
    if start.backend == "gpu":
        warnings += dict.fromkeys(e.gpu_note for e in run.suite.experiments if e.gpu_note)
    return warnings


def dataset_warnings(found: Findings) -> list[str]:
    warnings = list(found.info.warnings)
    if any(result.status in ("failed", "timeout") for result in found.results):
        warnings.append(f"Of {counted(len(found.results), 'configuration')}, {outcomes(found)}.")
    if found.choice and found.unscored:
        names = listed(map(found.label, found.unscored), 4)
        warnings.append(f"Not ranked, since {found.metric_name} is undefined: {names}.")
    if found.choice:
        named = dict.fromkeys([found.choice.best, found.choice.recommended])
        stopped = [r for r in named if any("did not converge" in note for note in r.notes)]
        warnings += [
            f"{found.label(r)} did not converge; a suite can raise its max_iter." for r in stopped
        ]
    warnings += _waiting(found)
    if found.run.start.backend == "gpu":
        ran = (r for r in found.results if r.status == "ok" and not r.is_baseline)
        if on_cpu := by_model(r for r in ran if r.ran_on("backend") != "gpu"):
            warnings.append(f"Some or all cases of {listed(on_cpu)} ran on the CPU; each says so.")
        notes = (timed.note for _, timed in preparation_steps(found.run, found.dataset))
        warnings += [f"Another engine took over, since {n}." for n in dict.fromkeys(notes) if n]
    return warnings


def _waiting(found: Findings) -> list[str]:
    ran = [
        result for result in (*found.results, *found.other_thread_counts) if result.status == "ok"
    ]
    if waiting_share(ran, min_s=MIN_BUSY_S) <= BUSY_SHARE:
        return []
    cause, cure = "The machine was busy", "when it is idle"
    if any(start.cluster or start.jobs > start.machine.cores for start in found.run.starts):
        cause, cure = "The workers did not each have a core", "with fewer workers"
    return [
        f"{cause}: models spent {waiting_share(ran):.0%} of their time waiting, so the times are "
        f"too long and may be in the wrong order. For sound ones, run again {cure}, with another "
        "--out."
    ]


def outcomes(found: Findings) -> str:
    """`2 failed and 1 skipped`; empty if every configuration is ok."""
    counts = Counter(str(result.status) for result in found.results)
    return listed(f"{counts[key]:,} {words}" for key, words in OUTCOMES.items() if counts[key])
