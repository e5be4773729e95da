"""The evidence behind outlier removal and the mixtures that fill gaps."""

from bench.records.schema import OutlierSearch, Prepared
from bench.report import wording
from bench.report.findings import Findings
from bench.report.pictures import Pictures
from bench.report.plots.curves import Chart, Curve, charts


def section(found: Findings, pictures: Pictures) -> list[str]:
    outliers = found.info.outliers
    mixed = [shared for shared in found.run.prepared(found.dataset) if shared.bic]
    parts = [_outliers(outliers)] if outliers else []
    if mixed:
        parts.append(_mixtures(mixed))
    if not parts:
        return []
    panels = [chart for chart, _ in parts]
    description = " and ".join(chart.title for chart in panels)
    return [
        pictures.add("preparation", description, lambda: charts(panels)),
        *(w for _, w in parts),
    ]


def _outliers(search: OutlierSearch) -> tuple[Chart, str]:
    eps, elbow = wording.number(search.eps, 4), wording.number(search.elbow, 4)
    automatic = search.eps == search.elbow
    levels = {search.elbow: f"elbow {elbow}"}
    levels[search.eps] = f"eps {eps}, the elbow" if automatic else f"eps {eps}"
    chart = Chart(
        [Curve("", search.ranks, search.distances, marked=False)],
        title="Neighbour distances",
        x_label="Rows, by distance",
        y_label=f"Distance to neighbour {search.min_samples}",
        levels=levels,
    )
    return chart, (
        f"DBSCAN (eps {eps}, min_samples {search.min_samples}) found "
        f"{wording.counted(search.clusters, 'cluster')} and "
        f"{wording.counted(search.outliers, 'outlier')}; the distances' elbow is at {elbow}. "
        "Removing the outliers defines the data set: it comes before any split."
    )


def _mixtures(mixed: list[Prepared]) -> tuple[Chart, str]:
    def lowest(shared: Prepared) -> int:
        return 1 + shared.bic.index(min(shared.bic))

    first = min(mixed, key=lambda p: (p.fold.phase != "search", -p.rows, p.fold.seed, p.fold.index))
    chart = Chart(
        [Curve("", range(1, len(first.bic) + 1), first.bic)],
        title="BIC of the Gaussian mixtures",
        x_label="Components",
        y_label="BIC",
        mark=(lowest(first), f"lowest: {lowest(first)}"),
    )
    chosen = sorted(set(map(lowest, mixed)))
    others = f" Over all splits it is from {chosen[0]} to {chosen[-1]}." if len(chosen) > 1 else ""
    return chart, (
        f"A gap in a category takes the commonest value of its cluster, from the mixture with the "
        f"lowest BIC on the training rows: {wording.counted(lowest(first), 'component')}.{others}"
    )
