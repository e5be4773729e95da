"""A curve for a model with one swept parameter, and a heat map for a model with more."""

from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import Any

from msgspec.structs import replace

from bench.metrics import METRICS
from bench.report import markdown, wording
from bench.report.findings import Findings
from bench.report.pictures import Pictures
from bench.report.plots.curves import Chart, Curve, charts
from bench.report.plots.heat import HeatMap, heat_maps
from bench.stats.summary import Result

# A table says as much about smaller grids.
LEAST_CURVE_POINTS = 4
LEAST_MAP_CELLS = 6
MOST_OPEN_PICTURES = 3
DEFAULT = "default"


def section(found: Findings, pictures: Pictures) -> list[str]:
    curves: list[Chart] = []
    blocks: list[str] = []
    for model, ranked in found.first_stage.items():
        names, results = _slice(ranked)
        if len(names) == 1 and len(results) >= LEAST_CURVE_POINTS:
            curves.append(_chart(found, names[0], results))
        elif len(names) == 2 and len(results) >= LEAST_MAP_CELLS:
            maps = [_map(found, names, results, train=train) for train in _sides(found, results)]
            description = f"{model}: {found.metric_name} by {' and '.join(names)}"
            blocks.append(pictures.add(f"grid {model}", description, partial(heat_maps, maps)))
    if curves:
        description = f"{found.metric_name} against each swept parameter"
        blocks.insert(0, pictures.add("settings", description, lambda: charts(curves)))
    caption = "A plot marks the model's best mean, and holds any other setting at its value there."
    if found.experiment.select.stages:
        caption += " Scores are those of stage 1, which every configuration ran."
    if len(blocks) > MOST_OPEN_PICTURES + 1:
        blocks[MOST_OPEN_PICTURES:] = [markdown.folded("More models", *blocks[MOST_OPEN_PICTURES:])]
    return [*blocks, caption] if blocks else []


def _setting(result: Result, name: str) -> str:
    params = result.config.params
    return wording.value(params[name]) if name in params else DEFAULT


def _slice(ranked: list[Result]) -> tuple[list[str], list[Result]]:
    """The two parameters with most values, and the results that are otherwise like the best."""
    best = ranked[0].config
    alike = [r for r in ranked if (r.config.pca, r.config.scale) == (best.pca, best.scale)]
    counts = _value_counts(alike)
    for name in list(counts)[2:]:
        alike = [r for r in alike if _setting(r, name) == _setting(ranked[0], name)]
    return list(_value_counts(alike)), alike


def _value_counts(results: list[Result]) -> dict[str, int]:
    """For the parameters that vary, the one with most values first."""
    names = dict.fromkeys(name for result in results for name in result.config.params)
    counts = {name: len({_setting(result, name) for result in results}) for name in names}
    return {n: counts[n] for n in sorted(counts, key=lambda n: -counts[n]) if counts[n] > 1}


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _axis(results: Sequence[Result], name: str) -> list[str]:
    """A parameter's values in order: numbers, then tuples of them, then words."""

    def place(result: Result) -> tuple[int, list[float], str]:
        value: Any = result.config.params.get(name)
        if isinstance(value, list | tuple) and all(map(_is_number, value)):
            return len(value), list(value), ""
        return (0, [value], "") if _is_number(value) else (2**32, [], _setting(result, name))

    return list(dict.fromkeys(_setting(result, name) for result in sorted(results, key=place)))


def _sides(found: Findings, results: list[Result]) -> list[bool]:
    trained = all(result.scores(found.metric, train=True) for result in results)
    return [False, True] if trained else [False]


def _title(result: Result, varied: Sequence[str]) -> str:
    held = {name: value for name, value in result.config.params.items() if name not in varied}
    return wording.label(replace(result.config, params=held))


def _chart(found: Findings, name: str, results: list[Result]) -> Chart:
    values: list[Any] = [result.config.params.get(name) for result in results]
    numeric, ticks = all(map(_is_number, values)), None
    if numeric:
        points = dict(zip(values, results, strict=True))
    else:
        order = _axis(results, name)
        points = {order.index(_setting(result, name)): result for result in results}
        ticks = {float(place): label for place, label in enumerate(order)}
    curves = [
        Curve.of_scores("train" if train else "test", points, found.metric, train=train, band=True)
        for train in _sides(found, results)
    ]
    return Chart(
        curves,
        title=_title(results[0], [name]),
        x_label=name,
        y_label=wording.capital(found.metric_name),
        log_x=numeric and _is_geometric(sorted(points)),
        x_ticks=ticks,
        joined=any(map(_is_number, values)),
        mark=(next(iter(points)), f"best: {_setting(results[0], name)}"),
    )


def _is_geometric(values: list[float]) -> bool:
    """Whether the middle value is nearer the middle of a logarithmic axis than of a linear one."""
    low, high = values[0], values[-1]
    return low > 0 and high / low >= 50 and median(values) < low + (high - low) / 4


def _map(found: Findings, names: list[str], results: list[Result], *, train: bool) -> HeatMap:
    across, down = names
    columns, rows = _axis(results, across), _axis(results, down)
    cells = {(_setting(r, down), _setting(r, across)): r for r in results}
    means = {cell: result.mean(found.metric, train=train) for cell, result in cells.items()}
    best_row, best_column = next(iter(cells))
    return HeatMap(
        [[means.get((row, column)) for column in columns] for row in rows],
        rows,
        columns,
        title=f"{_title(results[0], names)}: {'train' if train else 'test'} {found.metric_name}",
        x_label=across,
        y_label=down,
        colours="viridis_r" if not METRICS[found.metric].higher_is_better else "viridis",
        outlined=(rows.index(best_row), columns.index(best_column)),
    )
