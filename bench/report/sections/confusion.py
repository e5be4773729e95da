"""The winner's confusion matrix and, on request, every finalist's with its spread."""

import numpy as np
from numpy.typing import NDArray

from bench.report import markdown, wording
from bench.report.findings import Findings
from bench.report.pictures import Pictures
from bench.report.plots.entries import entry_bars
from bench.report.plots.heat import HeatMap, heat_maps
from bench.stats.summary import Result

DEVIATIONS = 3
MOST_OPEN_CLASSES = 8
MOST_MAPS = 16
MOST_ENTRY_CLASSES = 3  # a panel for each entry: nine at most

Counts = NDArray[np.float64]  # split, true class, predicted class


def section(found: Findings, pictures: Pictures) -> list[str]:
    if found.choice is None or not all(case.confusion for case in found.choice.best.cases):
        return []
    blocks = _table(found, found.choice.best)
    finalists = found.finalists[:MOST_MAPS]
    if "confusion" in found.experiment.plots and finalists:
        named = dict(zip(map(found.label, finalists), map(_counts, finalists), strict=True))
        blocks += _normalised(found, named, pictures)
        if all(len(counts) > 1 for counts in named.values()):
            blocks += _against_majority(found, named, pictures)
    return blocks


def dominates(counts: Counts, majority: Counts) -> bool:
    """Whether the share predicted rightly stays above the baseline's, DEVIATIONS either way."""
    ours, theirs = (np.trace(_relative(side), axis1=1, axis2=2) for side in (counts, majority))
    margin = DEVIATIONS * (ours.std(ddof=1) + theirs.std(ddof=1))
    return bool(ours.mean() - theirs.mean() > margin)


def always_predicting(code: int, counts: Counts) -> Counts:
    """The matrices of a model that gives one class, on the same test rows."""
    constant = np.zeros_like(counts)
    constant[:, :, code] = counts.sum(axis=2)
    return constant


def _counts(result: Result) -> Counts:
    return np.array([case.confusion for case in result.cases], dtype=np.float64)


def _relative(counts: Counts) -> Counts:
    return counts / counts.sum(axis=(1, 2), keepdims=True)


def _table(found: Findings, best: Result) -> list[str]:
    classes, totals = found.info.classes, _counts(best).sum(axis=0)
    rows = [
        [markdown.bold(name), *(f"{count:,.0f}" for count in row)]
        for name, row in zip(classes, totals, strict=True)
    ]
    summed = f", summed over {len(best.cases)} splits" if len(best.cases) > 1 else ""
    caption = f"Test rows of {found.label(best)}{summed}"
    table = markdown.table(["True ↓ predicted →", *classes], rows)
    many = len(classes) > MOST_OPEN_CLASSES
    return [markdown.folded(caption, table)] if many else [f"{caption}:", table]


def _normalised(found: Findings, named: dict[str, Counts], pictures: Pictures) -> list[str]:
    classes, maps = found.info.classes, []
    for name, counts in named.items():
        # A class with no test rows in a split has no share there.
        shares = np.ma.masked_invalid(np.ma.divide(counts, counts.sum(axis=2, keepdims=True)))
        maps.append(
            HeatMap(
                shares.mean(axis=0).tolist(),
                classes,
                classes,
                title=name,
                x_label="Predicted",
                y_label="True",
                colours="Blues",
                limits=(0, 1),
                decimals=2 if len(classes) > 4 else 3,
                faintest=0.1 if len(classes) > MOST_OPEN_CLASSES else 0,
                spreads=shares.std(axis=0, ddof=1).tolist() if len(counts) > 1 else None,
            )
        )
    caption = "Each row shows where one true class went, and sums to 1."
    if maps[0].faintest:
        caption += f" Shares under {maps[0].faintest} are not written."
    if maps[0].spreads:
        caption += " Shares are means over the splits, ± one standard deviation where it fits."
    picture = pictures.add("confusion", "Normalised confusion matrices", lambda: heat_maps(maps))
    return [picture, caption]


def _against_majority(found: Findings, named: dict[str, Counts], pictures: Pictures) -> list[str]:
    classes, code = found.info.classes, int(np.argmax(found.info.class_counts))
    ahead = [name for name, c in named.items() if dominates(c, always_predicting(code, c))]
    behind = [name for name in named if name not in ahead]
    blocks: list[str] = []
    if len(classes) <= MOST_ENTRY_CLASSES:
        shares = {name: _relative(counts) for name, counts in named.items()}
        majority = _relative(always_predicting(code, next(iter(named.values()))))
        blocks.append(
            pictures.add(
                "entries",
                "Relative confusion entries beside the majority baseline",
                lambda: entry_bars(shares, majority, classes, DEVIATIONS),
            )
        )
    rule = (
        f"The majority baseline always predicts {classes[code]}. A model dominates it if the share "
        f"it gets right, less {DEVIATIONS} deviations, exceeds the baseline's plus {DEVIATIONS}."
    )
    verdicts = [
        markdown.join(markdown.bold(lead), f"{wording.listed(names, MOST_MAPS)}.")
        for lead, names in (("Dominate it:", ahead), ("Do not:", behind))
        if names
    ]
    return [*blocks, rule, markdown.bullets(verdicts)]
