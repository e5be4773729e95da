"""The winner's confusion matrix and, on request, every finalist's with its spread."""

import numpy as np

from bench.report.blocks import Blocks, Bold, Bullets, Cell, Chart, Folded, Table
from bench.report.charts import HeatMap, HeatMaps, IntervalPanel, Intervals
from bench.report.findings import Findings
from bench.report.values import Value
from bench.report.wording import listed, one_line
from bench.stats import confusion as stats
from bench.stats.confusion import DEVIATIONS, Matrices

MAX_OPEN_CLASSES = 8
MAX_MAPS = 16
MAX_ENTRY_CLASSES = 3  # a panel for each entry: nine at most


def confusion(found: Findings) -> Blocks:
    if found.choice is None or not all(case.confusion for case in found.choice.best.cases):
        return
    best, classes = found.choice.best, found.info.classes
    totals = zip(classes, stats.counts_of(best).sum(axis=0), strict=True)
    rows: list[list[Cell]] = [[Bold(k), *(Value("count", n) for n in row)] for k, row in totals]
    table = Table(["True ↓ predicted →", *classes], rows)
    summed = f", summed over {len(best.cases)} splits" if len(best.cases) > 1 else ""
    caption = f"Test rows of {found.label(best)}{summed}"
    if len(classes) > MAX_OPEN_CLASSES:
        yield Folded(caption, [table])
    else:
        yield from (f"{caption}:", table)
    if "confusion" in found.experiment.plots and found.finalists:
        named = {found.label(r): stats.counts_of(r) for r in found.finalists[:MAX_MAPS]}
        yield from _normalised(classes, named)
        if all(len(counts) > 1 for counts in named.values()):
            yield from _against_majority(found, named)


def _normalised(classes: tuple[str, ...], named: dict[str, Matrices]) -> Blocks:
    maps = []
    for name, counts in named.items():
        shares = stats.shares_of_class(counts)
        spreads = shares.std(axis=0, ddof=1).tolist() if len(counts) > 1 else None
        maps.append(HeatMap(shares.mean(axis=0).tolist(), name, spreads))
    decimals = 2 if len(classes) > 4 else 3
    floor = 0.1 if len(classes) > MAX_OPEN_CLASSES else 0
    plot = HeatMaps(maps, classes, classes, "Blues", "Predicted", "True", (0, 1), decimals, floor)
    yield Chart("confusion", "Normalised confusion matrices", plot)
    spread = "Shares are means over the splits, ± one standard deviation where it fits."
    yield (
        "Each row shows where one true class went, and sums to 1.",
        f"Shares under {floor} are not written." if floor else "",
        spread if maps[0].spreads else "",
    )


def _against_majority(found: Findings, named: dict[str, Matrices]) -> Blocks:
    classes, code = found.info.classes, int(np.argmax(found.info.class_counts))
    if len(classes) <= MAX_ENTRY_CLASSES:
        models = list(named.values())
        stacks, panels = [*models, stats.always_predicting(code, models[0])], []
        for true, predicted in np.ndindex(len(classes), len(classes)):
            points = [
                (row, int(row == len(models)), *stats.share_range(counts, (true, predicted)))
                for row, counts in enumerate(stacks)
            ]
            title = f"True {one_line(classes[true])}\npredicted {one_line(classes[predicted])}"
            x_label = f"Share of rows ± {DEVIATIONS} deviations" if true == len(classes) - 1 else ""
            panels.append(IntervalPanel(title, x_label, points))
        plot = Intervals(panels, [*named, "majority baseline"], len(classes))
        yield Chart("entries", "Relative confusion entries beside the majority baseline", plot)
    yield (
        f"The majority baseline always predicts {classes[code]}. A model dominates it if the share "
        f"it gets right, less {DEVIATIONS} deviations, exceeds the baseline's plus {DEVIATIONS}."
    )
    ahead = [name for name, counts in named.items() if stats.dominates(counts, code)]
    sides = {"Dominate it:": ahead, "Do not:": [name for name in named if name not in ahead]}
    yield Bullets([(Bold(k), f"{listed(names, MAX_MAPS)}.") for k, names in sides.items() if names])
