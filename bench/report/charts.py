"""The data of each kind of chart. `plots/` draws them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import Any, TypeAlias

from bench.records.schema import NumberSummary
from bench.report.values import Kind
from bench.stats.summary import Result, Step


@dataclass(frozen=True)
class Curve:
    name: str
    x: Sequence[float]
    y: Sequence[float]
    band: Sequence[float] = ()  # its half-width at each point
    marked: bool = True


def score_curve(
    name: str, points: Mapping[Any, Result], metric: str, *, train: bool = False, band: bool = True
) -> Curve:
    """The mean score of the result at each x, in a band of one deviation."""
    xs = sorted(points)
    means = (points[x].mean(metric, train=train) for x in xs)
    widths = [points[x].deviation(metric, train=train) for x in xs] if band else []
    return Curve(name, xs, [nan if mean is None else mean for mean in means], widths)


@dataclass(frozen=True)
class LinePanel:
    curves: Sequence[Curve]
    x_label: str
    y_label: str
    title: str = ""
    log_x: bool = False
    log_y: Kind | None = None  # the kind of value on a logarithmic axis
    joined: bool = True  # False where x has no order
    x_ticks: Mapping[float, str] | None = None
    mark: tuple[float, str] | None = None  # a vertical line, and its label
    levels: Mapping[float, str] = field(default_factory=dict)  # horizontal ones
    of_shares: bool = False  # both axes run from 0 to 1, wherever the curves lie


@dataclass(frozen=True)
class Lines:
    """Line charts with one legend. Curves of the same name look the same in every panel."""

    panels: Sequence[LinePanel]
    same_y: bool = False


@dataclass(frozen=True)
class TimelinePanel:
    title: str
    curves: Mapping[str, Sequence[float]]  # a value for each run, or NaN
    is_time: bool
    steps: Sequence[int]  # the first run after each


@dataclass(frozen=True)
class Timeline:
    """Values over a sequence of runs. Every panel has the same curves."""

    panels: Sequence[TimelinePanel]
    runs: Sequence[str]
    x_label: str
    versions: Mapping[int, str]  # by the run from which they hold


@dataclass(frozen=True)
class HeatMap:
    values: Sequence[Sequence[float | None]]  # by row, then column
    title: str
    spreads: Sequence[Sequence[float | None]] | None = None


@dataclass(frozen=True)
class HeatMaps:
    maps: Sequence[HeatMap]
    rows: Sequence[str]
    columns: Sequence[str]
    colours: str
    x_label: str = ""
    y_label: str = ""
    limits: tuple[float, float] | None = None  # of the colours; else each map's range
    decimals: int = 3
    min_written: float = 0  # smaller values are only coloured
    outlined: tuple[int, int] | None = None  # row and column


@dataclass(frozen=True)
class IntervalPanel:
    title: str
    x_label: str
    points: Sequence[tuple[int, int, float, float, float]]  # row, series, value, low, high


@dataclass(frozen=True)
class Intervals:
    """Values with their intervals, a row for each name."""

    panels: Sequence[IntervalPanel]
    rows: Sequence[str]
    columns: int  # of panels
    legend: Sequence[str] = ()  # of the series, if they share rows
    ratios: bool = False  # on a logarithmic axis, with a line at 1


@dataclass(frozen=True)
class Point:
    label: str
    model: str
    score: float
    seconds: Mapping[Step, float]


@dataclass(frozen=True)
class Frontier:
    """Score against each time."""

    points: Sequence[Point]
    frontiers: Mapping[Step, Sequence[Point]]
    ringed: Mapping[str, Point]
    baseline: float | None
    y_label: str
    sign: int  # of the metric: better is upward
    metric: str = "accuracy"  # decides how a score is written
    rows: Mapping[Step, str] = field(default_factory=dict)  # what each time is for: `300 rows`


@dataclass(frozen=True)
class ClassBalance:
    classes: Sequence[str]
    counts: Sequence[int]


@dataclass(frozen=True)
class BoxPlots:
    columns: Sequence[NumberSummary]


@dataclass(frozen=True)
class PairPlot:
    sample: Mapping[str, Sequence[float | None]]  # the target is last: a colour, for classes
    classes: Sequence[str]


@dataclass(frozen=True)
class TreeBox:
    lines: Sequence[str]
    colour: int  # an index into the palette
    children: Sequence["TreeBox"]


@dataclass(frozen=True)
class CriticalDifference:
    """Mean ranks on one axis, with a bar over each run of models that are not shown to differ."""

    ranks: Mapping[str, float]  # best first
    bars: Sequence[tuple[float, float]]
    difference: float | None  # None if nothing is shown to differ
    title: str


Plot: TypeAlias = (
    Lines
    | HeatMaps
    | Intervals
    | Frontier
    | ClassBalance
    | BoxPlots
    | PairPlot
    | TreeBox
    | CriticalDifference
    | Timeline
)


@dataclass(frozen=True)
class Mark:
    """A place in a picture that a page names when it is pointed at."""

    x: float  # in pixels from the left
    y: float  # and from the top
    lines: Sequence[str]  # its name, then its figures
    stands_out: bool = False  # the Tab key stops at it


@dataclass(frozen=True)
class Strip:
    """A picture, or an upright part of one that can be read alone."""

    png: bytes
    size: tuple[int, int]
    marks: Sequence[Mark]
    is_first: bool
