"""The data before any model: statistics, class balance, box plots, correlations and pairs."""

from bench.report.blocks import Blocks, Cell, Chart, Table
from bench.report.charts import BoxPlots, ClassBalance, HeatMap, HeatMaps, PairPlot
from bench.report.findings import Findings
from bench.report.values import Value

MAX_BOXES = 16
MAX_CLASSES = 50
MAX_FULLY_WRITTEN = 8  # columns of the correlation map


def data_profile(found: Findings) -> Blocks:
    info, profile = found.info, found.info.profile
    if profile is None:
        return
    if profile.numbers:
        header = ["Column", "Mean", "Deviation", "Minimum", "25%", "Median", "75%", "Maximum"]
        rows: list[list[Cell]] = [
            [c.name, *(Value("statistic", v) for v in (c.mean, c.deviation, *c.quartiles))]
            for c in profile.numbers
        ]
        yield Table(header, rows, "Summary statistics")
        yield Chart("boxes", "Box plots", BoxPlots(profile.numbers[-MAX_BOXES:]))
        yield (
            "Whiskers reach the furthest values within 1.5 interquartile ranges; dots are the "
            "minimum and maximum.",
            f"The last {MAX_BOXES} columns are shown." if len(rows) > MAX_BOXES else "",
        )
    if 0 < len(info.classes) <= MAX_CLASSES:
        yield Chart("classes", "Class balance", ClassBalance(info.classes, info.class_counts))
    if len(names := profile.correlated) > 1:
        maps = [HeatMap(profile.correlations, "Correlation")]
        floor = 0.1 if len(names) > MAX_FULLY_WRITTEN else 0
        plot = HeatMaps(maps, names, names, "RdBu_r", limits=(-1, 1), decimals=2, min_written=floor)
        yield Chart("correlations", "Correlations", plot)
        coded = not set(names) <= {column.name for column in profile.numbers}
        yield (
            "A category counts here by its ordinal code." if coded else "",
            f"Values within {floor} of 0 are not written." if floor else "",
        )
    if len(profile.sample) > (2 if info.classes else 1):
        yield Chart("pairs", "Pair plot", PairPlot(profile.sample, info.classes))
        rows_drawn = len(next(iter(profile.sample.values())))
        yield f"The pair plot shows {rows_drawn:,} of the {info.rows:,} rows."
