"""Score against the number of principal components."""

from msgspec.structs import replace

from bench.report.blocks import Blocks, Chart
from bench.report.charts import LinePanel, Lines, score_curve
from bench.report.findings import Findings, short_labels
from bench.stats.elbow import elbow
from bench.stats.summary import Ranking, Result, grouped

MIN_SIZES = 3
MAX_CURVES = 8  # past this, each model's best at each size


def pca_size(found: Findings) -> Blocks:
    families = [same for same in found.first_stage.values() if len(_best_by_size(same)) > 1]
    results = [result for family in families for result in family]
    sizes = sorted({result.config.pca for result in results if result.config.pca})
    if len(sizes) < MIN_SIZES:
        return
    sweeps = list(grouped(results, lambda r: replace(r.config, pca=None).key).values())
    if len(sweeps) <= MAX_CURVES:
        names, caption = short_labels([sweep[0] for sweep in sweeps], pca=False), ""
    else:
        sweeps, names = families, [family[0].config.model for family in families]
        caption = "Each line is a model's best setting at each size. "
    by_mean = Ranking(found.metric)
    best = _best_by_size(by_mean.order(results))
    bend = elbow(sizes, [by_mean.score(best[size]) for size in sizes])
    beyond, curves = sizes[-1] + (sizes[-1] - sizes[0]) / 6, []  # where no PCA is drawn
    for name, sweep in zip(names, sweeps, strict=True):
        points = {size or beyond: result for size, result in _best_by_size(sweep).items()}
        curves.append(score_curve(name, points, found.metric, band=False))
    ticks = {size or beyond: str(size or "none") for size in best}
    mark = (bend, f"elbow: {bend}") if bend else None
    panel = LinePanel(curves, "Principal components", found.metric_title, x_ticks=ticks, mark=mark)
    yield Chart("pca", f"{found.metric_name} against PCA size", Lines([panel]))
    if bend:
        top = next(iter(best.values()))
        caption += (
            f"The best score at each size bends most at {bend} components, where it is "
            f"{found.score(best[bend])}; the best of all is {found.score(top)}, with "
            f"{f'PCA {top.config.pca}' if top.config.pca else 'no PCA'}."
        )
    yield caption


def _best_by_size(ranked: list[Result]) -> dict[int | None, Result]:
    return {size: same[0] for size, same in grouped(ranked, lambda r: r.config.pca).items()}
