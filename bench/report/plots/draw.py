"""Draws any kind of chart."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from bench.report import charts
from bench.report.plots import canvas, curves, frontier, heat, intervals, profile, tree

DRAW: dict[type, Callable[[Any], Figure]] = {
    charts.Lines: curves.lines,
    charts.HeatMaps: heat.heat_maps,
    charts.Intervals: intervals.intervals,
    charts.Frontier: frontier.frontier,
    charts.ClassBalance: profile.class_balance,
    charts.BoxPlots: profile.box_plots,
    charts.PairPlot: profile.pair_plot,
    charts.TreeBox: tree.boxes,
}


def save_plot(plot: charts.Plot, path: Path) -> None:
    with canvas.style():
        canvas.save(DRAW[type(plot)](plot), path)
