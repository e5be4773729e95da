"""Every configuration that was skipped, failed or timed out, with the reason."""

from bench.report.blocks import Blocks, Cell, Table
from bench.report.findings import Findings
from bench.report.values import Value
from bench.report.warnings import OUTCOMES
from bench.report.wording import joined, listed, shortened
from bench.stats.summary import grouped, results_of

MAX_ROWS = 200
_PHASES = {"search": "", "final": "final hold-out", "curve": "learning curve"}
_PHASES |= {"by_group": "split by group", "by_time": "split by time"}


def unfinished(found: Findings) -> Blocks:
    cases = (case for case in found.run.cases(found.dataset) if case.status != "ok")
    reasons = grouped(cases, lambda c: (c.status, c.fold.phase, "; ".join(c.notes)))
    rows: list[list[Cell]] = []
    for (status, phase, reason), same in sorted(reasons.items())[:MAX_ROWS]:
        names = dict.fromkeys(found.label(r, threads=True) for r in results_of(same))
        outcome = joined(", ", OUTCOMES[status], _PHASES.get(phase, phase))
        rows.append([outcome, listed(names, 4), shortened(reason, 400), Value("count", len(names))])
    yield Table(["Outcome", "Configurations", "Reason", "Count"], rows, f"{len(reasons):,} reasons")
    if len(reasons) > MAX_ROWS:
        yield f"These are the first {MAX_ROWS}; the records have all."
