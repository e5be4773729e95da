"""A curve for a model with one swept parameter, and a heat map for a model with more."""

from collections.abc import Sequence
from statistics import median
from typing import Any

from msgspec.structs import replace

from bench.report import wording
from bench.report.blocks import Block, Chart, Folded
from bench.report.charts import HeatMap, HeatMaps, LinePanel, Lines, score_curve
from bench.report.findings import Findings
from bench.report.wording import setting
from bench.stats.summary import Result, grouped

# A table says as much about smaller grids.
MIN_CURVE_POINTS = 4
MIN_MAP_CELLS = 6
MAX_OPEN_PICTURES = 3


def grid_plots(found: Findings) -> list[Block]:
    curves: list[LinePanel] = []
    blocks: list[Block] = []
    for model, ranked in found.first_stage.items():
        names, results = _slice(ranked)
        if len(names) == 1 and len(results) >= MIN_CURVE_POINTS:
            curves.append(_panel(found, names[0], results))
        elif len(names) == 2 and len(results) >= MIN_MAP_CELLS:
            description = f"{model}: {found.metric_name} by {' and '.join(names)}"
            blocks.append(Chart(f"grid {model}", description, _maps(found, names, results)))
    if curves:
        description = f"{found.metric_name} against each swept parameter"
        blocks.insert(0, Chart("settings", description, Lines(curves)))
    caption = "A plot marks the model's best mean, and holds any other setting at its value there."
    if found.experiment.select.stages:
        caption += " Scores are those of stage 1, which every configuration ran."
    elif found.experiment.select.race:
        caption += " Scores are those of the race's first round, which every configuration ran."
    if len(blocks) > MAX_OPEN_PICTURES + 1:
        blocks[MAX_OPEN_PICTURES:] = [Folded("More models", blocks[MAX_OPEN_PICTURES:])]
    return [*blocks, caption] if blocks else []


def _slice(ranked: list[Result]) -> tuple[list[str], list[Result]]:
    """The two parameters with most values, and the results that are otherwise like the best."""
    alike = grouped(ranked, lambda r: r.config.key[2:])
    kept = next(iter(alike.values()))
    for name in _swept(kept)[2:]:
        kept = [r for r in kept if setting(r.config, name) == setting(ranked[0].config, name)]
    return _swept(kept), kept


def _swept(results: list[Result]) -> list[str]:
    """The parameters that vary, the one with most values first."""
    names = dict.fromkeys(name for result in results for name in result.config.params)
    counts = {name: len({setting(result.config, name) for result in results}) for name in names}
    return sorted((name for name in names if counts[name] > 1), key=lambda name: -counts[name])


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _axis(results: Sequence[Result], name: str) -> list[str]:
    """A parameter's values in order: numbers, then tuples of them, then words."""

    def place(result: Result) -> tuple[int, list[float], str]:
        value: Any = result.config.params.get(name)
        if isinstance(value, list | tuple) and all(map(_is_number, value)):
            return len(value), list(value), ""
        return (0, [value], "") if _is_number(value) else (2**32, [], setting(result.config, name))

    return list(grouped(sorted(results, key=place), lambda result: setting(result.config, name)))


def _sides(found: Findings, results: list[Result]) -> list[bool]:
    trained = all(result.scores(found.metric, train=True) for result in results)
    return [False, True] if trained else [False]


def _title(result: Result, varied: Sequence[str]) -> str:
    held = {name: value for name, value in result.config.params.items() if name not in varied}
    return wording.label(replace(result.config, params=held))


def _panel(found: Findings, name: str, results: list[Result]) -> LinePanel:
    values: list[Any] = [result.config.params.get(name) for result in results]
    numeric, ticks = all(map(_is_number, values)), None
    if numeric:
        points = dict(zip(values, results, strict=True))
    else:
        order = _axis(results, name)
        points = {order.index(setting(result.config, name)): result for result in results}
        ticks = {float(place): label for place, label in enumerate(order)}
    curves = [
        score_curve("train" if train else "test", points, found.metric, train=train)
        for train in _sides(found, results)
    ]
    return LinePanel(
        curves,
        title=_title(results[0], [name]),
        x_label=name,
        y_label=found.metric_title,
        log_x=numeric and _is_geometric(sorted(points)),
        x_ticks=ticks,
        joined=any(map(_is_number, values)),
        mark=(next(iter(points)), f"best: {setting(results[0].config, name)}"),
    )


def _is_geometric(values: list[float]) -> bool:
    """Whether the middle value is nearer the middle of a logarithmic axis than of a linear one."""
    low, high = values[0], values[-1]
    return low > 0 and high / low >= 50 and median(values) < low + (high - low) / 4


def _maps(found: Findings, names: list[str], results: list[Result]) -> HeatMaps:
    across, down = names
    columns, rows = _axis(results, across), _axis(results, down)
    cells, maps = {(setting(r.config, down), setting(r.config, across)): r for r in results}, []
    for train in _sides(found, results):
        means = {cell: result.mean(found.metric, train=train) for cell, result in cells.items()}
        title = f"{_title(results[0], names)}: {'train' if train else 'test'} {found.metric_name}"
        maps.append(HeatMap([[means.get((r, c)) for c in columns] for r in rows], title))
    best_row, best_column = next(iter(cells))
    best = rows.index(best_row), columns.index(best_column)
    colours = "viridis" if found.ranking.sign > 0 else "viridis_r"
    return HeatMaps(maps, rows, columns, colours, x_label=across, y_label=down, outlined=best)
