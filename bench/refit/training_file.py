"""How train.py gets the training rows: from the user's file with pandas, or else from a copy."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

from bench.dataset.new_rows import locate
from bench.dataset.table import feature_names
from bench.refit.on_cpu import FittedModel
from bench.refit.user_frames import frame_source

# Left to itself, pandas takes the code 1.10 for 1.1, 1.234 for a fraction, and NA for a blank.
_AS_WRITTEN: Mapping[str, Mapping[str, Any]] = {
    "read_csv": {"dtype": str, "keep_default_na": False},
    "read_excel": {"engine": "calamine", "dtype": object, "keep_default_na": False},
    "read_parquet": {},
}
_FURTHER: Sequence[Mapping[str, Any]] = ({}, {"skipinitialspace": True, "index_col": False})


@dataclass(frozen=True)
class TrainingFile:
    function: str  # of pandas
    arguments: Mapping[str, Any]
    outcomes: Sequence[Any]  # pandas' labels of the target and any weight
    path: Path | None = None
    positions: NDArray[Any] | None = None  # of the training rows, unless they are all, in order
    sha256: str = ""  # of the file that the positions are in
    copy: pd.DataFrame | None = None  # of the training rows, in place of a path
    feature_labels: NDArray[Any] | None = None  # pandas' own
    needs_arguments: Sequence[str] = ()  # columns that pandas changes unless it is told not to

    @property
    def least_arguments(self) -> Mapping[str, Any]:
        """Those that new rows of the same form must be read with."""
        return self.arguments if self.needs_arguments else _plain(self.arguments)


def training_file(fitted: FittedModel) -> TrainingFile:
    """The file is used only if pandas is seen to give the very rows that were fitted."""
    data, names = fitted.refit.data, fitted.refit.outcome_columns
    cells, *outcomes = fitted.refit.fit_arguments(fitted.rows)
    if data.path and data.path.is_file() and data.source.pandas_call:
        expected = clone(fitted.model).read(cells, *outcomes)
        for further in _FURTHER:
            # pandas and its engines raise errors of many kinds.
            with suppress(Exception), warnings.catch_warnings(action="ignore"):
                if found := _by_pandas(fitted, expected, further):
                    return found
    return TrainingFile("read_parquet", {}, names, copy=cells)


def _by_pandas(
    fitted: FittedModel, expected: Sequence[Any], further: Mapping[str, Any]
) -> TrainingFile | None:
    data, model = fitted.refit.data, clone(fitted.model)
    assert data.path and data.source.pandas_call
    function, usual = data.source.pandas_call
    arguments = {**usual, **further, **_AS_WRITTEN[function]}
    frame = getattr(pd, function)(data.path, **arguments)
    positions = data.dataset.table.origin[fitted.rows]
    is_whole = np.array_equal(positions, np.arange(len(frame)))
    frame = frame.iloc[positions]
    source, labels = frame_source(frame[:1], model.columns)
    placed = {} if source.has_header else locate(source, model.columns)
    outcomes = [labels[placed.get(n) or source.resolve(n)] for n in fitted.refit.outcome_columns]
    features, *rest = model.read(frame, *(frame[label] for label in outcomes))
    if not features.equals(expected[0]) or not all(map(np.array_equal, rest, expected[1:])):
        return None
    plain, changed = _plain(arguments), []
    if plain != arguments:
        guessed = getattr(pd, function)(data.path, **plain).iloc[positions]
        others = clone(model).read(guessed, frame[outcomes[0]])[0]
        parts = feature_names(model.columns).items()
        changed = [use.name for name, (use, _) in parts if not _alike(features[name], others[name])]
    return TrainingFile(
        function,
        arguments,
        outcomes,
        data.path.resolve(),
        None if is_whole else positions,
        "" if is_whole else data.source.file_hash,
        feature_labels=model.feature_names_in_,
        needs_arguments=list(dict.fromkeys(changed)),
    )


def _plain(arguments: Mapping[str, Any]) -> dict[str, Any]:
    return {k: v for k, v in arguments.items() if k not in ("dtype", "keep_default_na")}


def _alike(first: pd.Series, second: pd.Series) -> bool:
    """pandas may read a number's last digits otherwise."""
    if first.dtype == np.float64:
        return bool(np.allclose(first, second, rtol=1e-12, atol=0, equal_nan=True))
    return bool(first.equals(second))
