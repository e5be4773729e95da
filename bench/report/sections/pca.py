"""Score against the number of principal components."""

from collections.abc import Sequence

from msgspec.structs import replace

from bench.report import wording
from bench.report.findings import Findings, grouped
from bench.report.pictures import Pictures
from bench.report.plots.curves import Chart, Curve, charts
from bench.stats.summary import Ranking, Result

LEAST_SIZES = 3
MOST_CURVES = 8  # past this, each model's best at each size


def section(found: Findings, pictures: Pictures) -> list[str]:
    families = [same for same in found.first_stage.values() if len(_best_by_size(same)) > 1]
    results = [result for family in families for result in family]
    sizes = sorted({result.config.pca for result in results if result.config.pca})
    if len(sizes) < LEAST_SIZES:
        return []
    sweeps = list(grouped(results, lambda r: replace(r.config, pca=None).key).values())
    each_setting = len(sweeps) <= MOST_CURVES
    sweeps = sweeps if each_setting else families
    firsts = [sweep[0] for sweep in sweeps]
    names = (
        found.short_labels(firsts, pca=False) if each_setting else [r.config.model for r in firsts]
    )

    by_mean = Ranking(found.metric)
    best = _best_by_size(by_mean.order(results))
    bend = elbow(sizes, [by_mean.merit(best[size]) for size in sizes])
    beyond = sizes[-1] + (sizes[-1] - sizes[0]) / 6  # where no PCA is drawn
    chart = Chart(
        [_curve(found, name, sweep, beyond) for name, sweep in zip(names, sweeps, strict=True)],
        x_label="Principal components",
        y_label=wording.capital(found.metric_name),
        x_ticks={size or beyond: str(size or "none") for size in best},
        mark=(bend, f"elbow: {bend}") if bend else None,
    )
    words = "" if each_setting else "Each line is a model's best setting at each size. "
    if bend:
        top = next(iter(best.values()))
        words += (
            f"The best score at each size bends most at {bend} components, where it is "
            f"{found.score(best[bend])}; the best of all is {found.score(top)}, with "
            f"{f'PCA {top.config.pca}' if top.config.pca else 'no PCA'}."
        )
    return [
        pictures.add("pca", f"{found.metric_name} against PCA size", lambda: charts([chart])),
        words,
    ]


def elbow(sizes: Sequence[int], merits: Sequence[float]) -> int | None:
    """The size furthest above the chord from the first point to the last; None if none is."""
    slope = (merits[-1] - merits[0]) / (sizes[-1] - sizes[0])
    gains = {
        size: merit - merits[0] - slope * (size - sizes[0])
        for size, merit in zip(sizes[1:-1], merits[1:-1], strict=True)
    }
    size = max(gains, key=gains.__getitem__)
    return size if gains[size] > 1e-9 else None


def _best_by_size(ranked: list[Result]) -> dict[int | None, Result]:
    return {size: same[0] for size, same in grouped(ranked, lambda r: r.config.pca).items()}


def _curve(found: Findings, name: str, ranked: list[Result], beyond: float) -> Curve:
    points = {size or beyond: result for size, result in _best_by_size(ranked).items()}
    return Curve.of_scores(name, points, found.metric)
