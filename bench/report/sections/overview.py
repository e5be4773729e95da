"""The table that opens a page of several problems."""

from collections.abc import Sequence
from operator import itemgetter

from bench.report import markdown, wording
from bench.report.cautions import outcomes
from bench.report.findings import Findings, grouped
from bench.stats.summary import holdout_seeds


def section(datasets: Sequence[Findings]) -> list[str]:
    if not datasets:
        return ["No data was read, so there are no results."]
    header = [
        "Problem",
        "Best",
        "Cheapest nearly as good",
        "Remarks",
        "Metric",
        "Best score",
        "Baseline",
    ]
    warned = grouped(((w, found) for found in datasets for w in found.info.warnings), itemgetter(0))
    warnings = (
        f"{wording.listed(wording.dataset_name(found.dataset) for _, found in same)}: {warning}"
        for warning, same in warned.items()
    )
    return [
        markdown.notice(warnings),
        f"{len(datasets)} problems; {wording.where(datasets[0].run.start)}. Details follow.",
        markdown.table([*header, "Rows"], map(_row, datasets), left=5),
    ]


def _row(found: Findings) -> list[str]:
    choice, info = found.choice, found.info
    name = wording.dataset_name(found.dataset)
    rows = f"{info.rows:,}{' (sample)' if info.sampled_from else ''}"
    remarks = [outcomes(found)]
    if choice is None:
        return [name, "no answer", "", "; ".join(filter(None, remarks)), "", "", "", rows]
    if choice.beats_baseline is False:
        remarks.append("no better than the baseline")
    if found.experiment.select.holdout:
        final = found.final(holdout_seeds(found.run, found.dataset)[0])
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
