"""Values with their intervals, a row for each name."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from bench.report.charts import Intervals
from bench.report.names import short_names
from bench.report.plots import canvas


def intervals(plot: Intervals) -> Figure:
    short = short_names(plot.rows, 64)
    names = [short[name] for name in plot.rows]
    figure, axes = canvas.panels(
        len(plot.panels),
        columns=plot.columns,
        size=(600 // plot.columns, 22 * len(names) + 20),
        left=24,
        above=40,
        indent=canvas.text_px(names),
        legend=[(name, canvas.series(index)) for index, name in enumerate(plot.legend)],
    )
    for index, (ax, panel) in enumerate(zip(axes, plot.panels, strict=True)):
        for row, series, value, low, high in panel.points:
            place = row + 0.32 * (series - (len(plot.legend) - 1) / 2) if plot.legend else row
            look = canvas.series(series)
            ax.plot((low, high), (place, place), color=look["color"])
            ax.plot(value, place, **look)
        if plot.ratios:
            bounds = (bound for each in plot.panels for point in each.points for bound in point[3:])
            canvas.log_axis(ax.xaxis, [0.7, 1.4, *bounds], canvas.ratio_tick)
            ax.axvline(1, color="black", linewidth=1, zorder=1)
        else:
            ax.xaxis.set_major_locator(MaxNLocator(6 - plot.columns))
        ax.set_yticks(range(len(names)), [""] * len(names) if index % plot.columns else names)
        title = "\n".join(map(canvas.text, panel.title.split("\n")))
        ax.set(title=title, xlabel=canvas.text(panel.x_label, 60), ylim=(len(names) - 0.5, -0.5))
    return figure
