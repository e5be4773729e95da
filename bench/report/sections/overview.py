"""The table that opens a page of several problems."""

from collections.abc import Sequence

from bench.report import markdown, wording
from bench.report.cautions import outcomes
from bench.report.findings import Findings
from bench.runs.summary import holdout_seeds


def section(problems: Sequence[Findings]) -> list[str]:
    if not problems:
        return ["No data was read, so there are no results."]
    header = ["Problem", "Best", "Cheapest of the tied", "Remarks", "Metric", "Score", "Baseline"]
    return [markdown.table([*header, "Rows"], map(_row, problems), left=5)]


def _row(found: Findings) -> list[str]:
    choice, info = found.choice, found.info
    name = wording.problem_name(found.problem)
    rows = f"{info.rows:,}{' (sample)' if info.sampled_from else ''}"
    remarks = [
        outcomes(found),
        wording.counted(len(info.warnings), "warning") * bool(info.warnings),
    ]
    if choice is None:
        return [name, "no answer", "", "; ".join(filter(None, remarks)), "", "", "", rows]
    if choice.beats_baseline is False:
        remarks.append("no better than the baseline")
    if found.experiment.select.holdout:
        final = found.final(holdout_seeds(found.run, found.problem)[0])
        remarks.append(f"final hold-out {found.score(final[1])}" if final and final[1] else "")
    same = choice.recommended.config == choice.best.config
    return [
        name,
        found.label(choice.best),
        ("the best" if same else found.label(choice.recommended)) if choice.tested else "unknown",
        "; ".join(filter(None, remarks)),
        found.metric_name,
        found.score(choice.best),
        found.score(choice.baseline) if choice.baseline else wording.ABSENT,
        rows,
    ]
