"""The data profile: a few statistics and rows, from which a report draws the data."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bench.dataset.table import Table, sample_positions
from bench.records.schema import NumberSummary, Profile

# A plot of more columns cannot be read. Those most correlated with the target are kept.
MAX_COLUMNS = 20
PAIR_COLUMNS = 4
PAIR_ROWS = 500
CORRELATION_ROWS = 100_000


def profile(table: Table) -> Profile:
    target = table.info.dataset.target
    rows = sample_positions(len(table.y), CORRELATION_ROWS)
    numeric = [str(name) for name, kind in table.features.dtypes.items() if kind == np.float64]
    coded = table.features.take(rows).reset_index(drop=True).select_dtypes([np.float64, "category"])
    for name, column in coded.select_dtypes("category").items():
        coded[name] = column.cat.codes.replace(-1, np.nan).astype(np.float64)
    y = pd.Series(table.y[rows], dtype=np.float64, name=target)
    with np.errstate(invalid="ignore", divide="ignore"):
        strength = coded.corrwith(y).abs().fillna(0)

    def strongest(names: list[str], count: int) -> list[str]:
        chosen = set(strength[names].nlargest(count).index)
        return [name for name in names if name in chosen]

    shown = coded[strongest(list(coded), MAX_COLUMNS)].join(y)
    paired = coded[strongest(numeric, PAIR_COLUMNS)].join(y)
    paired = paired.iloc[sample_positions(len(rows), PAIR_ROWS)]
    summarised = {name: table.features[name].to_numpy() for name in strongest(numeric, MAX_COLUMNS)}
    if table.info.task == "regression":
        summarised[target] = table.y
    filled = {name: values[~np.isnan(values)] for name, values in summarised.items()}
    return Profile(
        numbers=tuple(_summary(name, values) for name, values in filled.items() if len(values)),
        correlated=tuple(shown),
        correlations=tuple(_rounded(row) for row in shown.corr().round(4).to_numpy()),
        sample={str(name): _rounded(column.to_numpy()) for name, column in paired.items()},
    )


def _summary(name: str, values: NDArray[np.float64]) -> NumberSummary:
    quartiles = np.percentile(values, [0, 25, 50, 75, 100])
    reach = 1.5 * (quartiles[3] - quartiles[1])
    inside = values[(values >= quartiles[1] - reach) & (values <= quartiles[3] + reach)]
    return NumberSummary(
        name=name,
        mean=float(values.mean()),
        deviation=float(values.std()),
        quartiles=tuple(quartiles.tolist()),
        whiskers=(float(inside.min()), float(inside.max())),
    )


def _rounded(values: NDArray[np.float64]) -> tuple[float | None, ...]:
    return tuple(None if np.isnan(value) else float(f"{value:.7g}") for value in values)
