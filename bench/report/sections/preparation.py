"""The evidence behind outlier removal and the mixtures that impute missing values."""

from bench.records.schema import OutlierSearch, Prepared
from bench.report import wording
from bench.report.blocks import Blocks, Chart
from bench.report.charts import Curve, LinePanel, Lines
from bench.report.findings import Findings
from bench.report.values import number


def preparation(found: Findings) -> Blocks:
    parts = [_outliers(found.info.outliers)] if found.info.outliers else []
    if mixed := [shared for shared in found.run.prepared(found.dataset) if shared.bic]:
        parts.append(_mixtures(mixed))
    if parts:
        panels, captions = zip(*parts, strict=True)
        yield Chart("preparation", " and ".join(panel.title for panel in panels), Lines(panels))
        yield from captions


def _outliers(search: OutlierSearch) -> tuple[LinePanel, str]:
    eps, elbow = number(search.eps, 4), number(search.elbow, 4)
    automatic = search.eps == search.elbow
    levels = {search.elbow: f"elbow {elbow}"}
    levels[search.eps] = f"eps {eps}, the elbow" if automatic else f"eps {eps}"
    panel = LinePanel(
        [Curve("", search.ranks, search.distances, marked=False)],
        title="Neighbour distances",
        x_label="Rows, by distance",
        y_label=f"Distance to neighbour {search.min_samples}",
        levels=levels,
    )
    return panel, (
        f"DBSCAN (eps {eps}, min_samples {search.min_samples}) found "
        f"{wording.counted(search.clusters, 'cluster')} and "
        f"{wording.counted(search.outliers, 'outlier')}; the distances' elbow is at {elbow}. "
        "Removing the outliers defines the data set: it comes before any split."
    )


def _mixtures(mixed: list[Prepared]) -> tuple[LinePanel, str]:
    def lowest(shared: Prepared) -> int:
        return 1 + shared.bic.index(min(shared.bic))

    first = min(mixed, key=lambda p: (p.fold.phase != "search", -p.rows, p.fold.seed, p.fold.index))
    panel = LinePanel(
        [Curve("", range(1, len(first.bic) + 1), first.bic)],
        title="BIC of the Gaussian mixtures",
        x_label="Components",
        y_label="BIC",
        mark=(lowest(first), f"lowest: {lowest(first)}"),
    )
    chosen = sorted(set(map(lowest, mixed)))
    others = f" Over all splits it is from {chosen[0]} to {chosen[-1]}." if len(chosen) > 1 else ""
    return panel, (
        "A missing category takes the commonest value of its cluster, from the mixture with the "
        f"lowest BIC on the training rows: {wording.counted(lowest(first), 'component')}.{others}"
    )
