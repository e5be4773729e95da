"""Every configuration that was skipped, failed or timed out, with the reason."""

from bench.report import markdown, wording
from bench.report.cautions import OUTCOMES
from bench.report.findings import Findings, grouped
from bench.report.pictures import Pictures
from bench.stats import summary

MOST_ROWS = 200
_PHASES = {
    "search": "",
    "final": "final hold-out",
    "curve": "learning curve",
    "diagnostics": "extras",
}


def section(found: Findings, pictures: Pictures) -> list[str]:
    cases = (case for case in found.run.cases(found.dataset) if case.status != "ok")
    reasons = grouped(cases, lambda c: (c.status, c.fold.phase, "; ".join(c.notes)))
    rows = []
    for (status, phase, reason), same in sorted(reasons.items()):
        names = list(dict.fromkeys(map(found.label, summary.group(same))))
        outcome = ", ".join(filter(None, [OUTCOMES[status], _PHASES[phase]]))
        rows.append([outcome, wording.listed(names, 4), wording.shortened(reason, 400), len(names)])
    if not rows:
        return []
    header = ["Outcome", "Configurations", "Reason", "Count"]
    return [
        markdown.long_table(f"{len(rows):,} reasons", header, rows[:MOST_ROWS], left=3),
        f"These are the first {MOST_ROWS}; the records have all." if len(rows) > MOST_ROWS else "",
    ]
