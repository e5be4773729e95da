"""The data before any model: statistics, class balance, box plots, correlations and pairs."""

from bench.records.schema import NumberSummary, Profile
from bench.report import markdown
from bench.report.findings import Findings
from bench.report.pictures import Pictures
from bench.report.plots.heat import HeatMap, heat_maps
from bench.report.plots.profile import box_plots, class_balance, pair_plot

MOST_BOXES = 16
MOST_CLASSES = 50
MOST_FULLY_WRITTEN = 8  # columns of the correlation map


def section(found: Findings, pictures: Pictures) -> list[str]:
    info, profile = found.info, found.info.profile
    if profile is None:
        return []
    blocks: list[str] = []
    if profile.numbers:
        header = ["Column", "Mean", "Deviation", "Minimum", "25%", "Median", "75%", "Maximum"]
        rows = list(map(_statistics, profile.numbers))
        blocks.append(markdown.long_table("Summary statistics", header, rows))
        boxed = profile.numbers[-MOST_BOXES:]
        blocks.append(pictures.add("boxes", "Box plots", lambda: box_plots(boxed)))
        blocks.append(
            "Whiskers reach the furthest values within 1.5 interquartile ranges; dots are the "
            "minimum and maximum."
            + (f" The last {MOST_BOXES} columns are shown." if len(rows) > MOST_BOXES else "")
        )
    if 0 < len(info.classes) <= MOST_CLASSES:
        blocks.append(
            pictures.add(
                "classes", "Class balance", lambda: class_balance(info.classes, info.class_counts)
            )
        )
    if len(profile.correlated) > 1:
        faintest = 0.1 if len(profile.correlated) > MOST_FULLY_WRITTEN else 0
        blocks.append(
            pictures.add(
                "correlations", "Correlations", lambda: heat_maps([_map(profile, faintest)])
            )
        )
        coded = not set(profile.correlated) <= {column.name for column in profile.numbers}
        blocks.append(
            markdown.join(
                "A category counts here by its ordinal code." if coded else "",
                f"Values within {faintest} of 0 are not written." if faintest else "",
            )
        )
    if len(profile.sample) > 1 + bool(info.classes):
        blocks.append(
            pictures.add("pairs", "Pair plot", lambda: pair_plot(profile.sample, info.classes))
        )
        rows_drawn = len(next(iter(profile.sample.values())))
        blocks.append(f"The pair plot shows {rows_drawn:,} of the {info.rows:,} rows.")
    return blocks


def _statistics(column: NumberSummary) -> list[str]:
    values = (column.mean, column.deviation, *column.quartiles)
    # Large values keep their cents, and small ones their leading digits.
    cells = (f"{v:,.2f}".removesuffix(".00") if 1 <= abs(v) < 1e15 else f"{v:.3g}" for v in values)
    return [column.name, *cells]


def _map(profile: Profile, faintest: float) -> HeatMap:
    return HeatMap(
        profile.correlations,
        profile.correlated,
        profile.correlated,
        title="Correlation",
        colours="RdBu_r",
        limits=(-1, 1),
        decimals=2,
        faintest=faintest,
    )
